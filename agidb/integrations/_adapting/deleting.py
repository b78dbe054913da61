"""Unlearning while other writers may be doing the same."""

from collections.abc import Callable

import agidb


def unlearn_listed(db: "agidb.Engine", listing: Callable[[], list[str]], reason: str) -> bool:
    """Whether there was any to unlearn. They are listed again if another took the first."""
    while ids := listing():
        try:
            if ids[0] in db.unlearn(ids=ids, reason=reason, repeats=False).episodes:
                return True
        except agidb.NotFoundError:  # erased meanwhile
            if listing() == ids:
                raise
    return False
