"""The last failure of each hook. It is kept outside the store, which may be what failed."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import agidb
from agidb.integrations import private
from agidb.types._frozen import frozen

UNNAMED = "NAME"
"""Stands for the hook in a command line that names none."""

_MAX_CHARACTERS = 600


@frozen
class Failure:
    hook: str
    at: datetime
    message: str
    """With secrets masked."""
    recovered: bool = False
    """Whether that hook has worked since."""

    def __str__(self) -> str:
        when = f"{self.at.astimezone():%Y-%m-%d %H:%M}"
        return f"`agidb hook {self.hook}` failed on {when}: {self.message}"


def last_error() -> Failure | None:
    """Return the latest failure of any hook of this user."""
    return max(_all(), key=lambda failure: failure.at, default=None)


def finding() -> "agidb.Finding":
    """Return the finding for `agidb doctor`. A failure counts until that hook works again."""
    last = last_error()
    problems = tuple(
        f"{failure}; once that is put right, run it again or delete {_path(failure.hook)}"
        for failure in standing()
    )
    if last is None:
        return agidb.Finding("hooks", "no hook has failed")
    summary = "the last run of each hook" if problems else f"working again since {last}"
    return agidb.Finding("hooks", summary, problems)


def standing() -> list[Failure]:
    return [failure for failure in _all() if not failure.recovered]


def note_failure(hook: str, cause: BaseException | str, kept: str | None = None) -> Failure:
    """Save and return a failure. `kept` is saved in place of its message."""
    from agidb._base.secrets import masked  # a hook that works should not pay for the patterns

    explained = isinstance(cause, agidb.Error | OSError | str)
    message = masked(str(cause) if explained else f"{type(cause).__name__}: {cause}")
    failure = Failure(hook, datetime.now(UTC), " ".join(message.split())[:_MAX_CHARACTERS])
    with suppress(OSError, RuntimeError):  # with no home to write to, stderr alone tells
        _save(replace(failure, message=kept or failure.message))
    return failure


def note_success(hook: str) -> None:
    for failure in standing():
        if failure.hook in (hook, UNNAMED):
            _save(replace(failure, recovered=True))


def _path(hook: str) -> Path:
    return private.place("hooks", "failures", f"{hook}.json")


def _all() -> list[Failure]:
    return [*filter(None, map(_load, sorted(_path("any").parent.glob("*.json"))))]


def _save(failure: Failure) -> None:
    record = [failure.at.isoformat(), failure.message, failure.recovered]
    private.save(_path(failure.hook), json.dumps(record).encode())


def _load(path: Path) -> Failure | None:
    try:
        at, message, recovered = json.loads(path.read_bytes())
        return Failure(path.stem, datetime.fromisoformat(at).astimezone(UTC), message, recovered)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, TypeError):
        return Failure(path.stem, datetime.now(UTC), "the record of the cause cannot be read")
