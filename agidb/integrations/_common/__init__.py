"""What the framework adapters share: JSON values kept in episodes, and ranked lists of them."""

import agidb


def reading_others() -> agidb.InputError:
    return agidb.InputError(
        "an adapter could show the items of read_namespaces but not change them; "
        "open the store without read_namespaces"
    )


def checked_engine(db: object) -> "agidb.Engine":
    if not isinstance(db, agidb.Engine):
        raise agidb.InputError(f"db must be what agidb.open returns, not {db!r:.80}")
    if len(db.namespaces) > 1:
        raise reading_others()
    return db


def checked_count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise agidb.InputError(f"{name} must be a whole number, 0 or more, not {value!r:.60}")
    return value
