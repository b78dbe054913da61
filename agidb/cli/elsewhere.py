"""When a read finds nothing, saying which other namespaces hold something."""

from collections.abc import Iterator
from contextlib import contextmanager

import agidb
from agidb.cli import options

_MAX_NAMED = 5


def hint() -> str:
    """It is "" if the command has read all that the store holds."""
    from agidb.integrations.project import namespace_of

    with options.read_store() as db:
        read = db.namespaces
        others = [name for name in db.stats().other_namespaces if name not in read]
    if not others:
        return ""
    lead = f"only the namespace{'s' * (len(read) > 1)} {' and '.join(map(repr, read))} "
    lead += f"{'were' if len(read) > 1 else 'was'} read"
    try:
        project = namespace_of(options.project_folder(), keep=False)
    except (agidb.InputError, OSError):  # the current folder has been deleted
        project = None
    if project in others:
        return f"{lead}; --project reads this project's, {project!r}"
    more = f" and {len(others) - _MAX_NAMED:,} more" * (len(others) > _MAX_NAMED)
    return f"{lead}; --namespace reads another: {', '.join(map(repr, others[:_MAX_NAMED]))}{more}"


@contextmanager
def if_not_found() -> Iterator[None]:
    """Another namespace's id is simply not found, so the error gets the hint."""
    try:
        yield
    except agidb.NotFoundError as error:
        if not (text := hint()):
            raise
        raise agidb.NotFoundError(f"{error} ({text})") from error
