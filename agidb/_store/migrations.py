"""The store format's version, and the steps from each version to the next.

To change the format, append a step. Never edit one that has been released.
"""

from collections.abc import Callable
from pathlib import Path

import apsw

from agidb.errors import StoreError

APPLICATION_ID = int.from_bytes(b"AGID")

EMULATED = 1
"""The earlier format that a reader can open without migrating it."""

_SCHEMA = Path(__file__).with_name("schema")


def _create_tables(connection: apsw.Connection) -> None:
    for part in sorted(_SCHEMA.glob("[1-7]_*.sql")):
        connection.execute(part.read_text("utf-8")).fetchall()
    connection.execute("INSERT INTO state VALUES (1, 0, 1, ?)", (-(2**63),))
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _add_format_2(connection: apsw.Connection, database: str = "main") -> None:
    script = (_SCHEMA / "format_2.sql").read_text("utf-8")
    if database == "temp":
        script = script.partition("-- A reader of format 1 stops here")[0]
    connection.execute(script.replace(" main.", f" {database}.")).fetchall()


STEPS: list[Callable[[apsw.Connection], None]] = [_create_tables, _add_format_2]


def current_format() -> int:
    return len(STEPS)


def refuse_newer(path: Path, found: int) -> None:
    if found > current_format():
        raise StoreError(
            f"{path} has format {found}, which is newer than this agidb's {current_format()}; "
            "upgrade agidb to open it"
        )


def emulate_current(connection: apsw.Connection) -> bool:
    """Let a reader see a format 1 store as if it were migrated. Returns whether it is one."""
    if is_format_1 := connection.pragma("user_version") == EMULATED:
        _add_format_2(connection, "temp")
    return bool(is_format_1)


def stored_format(connection: apsw.Connection, path: Path) -> int:
    """Return the database's format, or 0 if it is still empty."""
    owner, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
        " FROM pragma_application_id, pragma_user_version"
    ).get
    if owner != APPLICATION_ID and (owner or version or tables):
        raise StoreError(f"{path} holds another program's database; name another folder")
    refuse_newer(path, version)
    return int(version)


def migrate(connection: apsw.Connection, found: int) -> None:
    """Upgrade inside the caller's transaction, so that a store takes every step or none."""
    for step in STEPS[found:]:
        step(connection)
    connection.execute(f"PRAGMA user_version = {current_format()}")
