"""Open the store that the options name, or a scratch one to validate input on."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import agidb
from agidb.cli.options import given, namespaces, project_folder, secrets_choice, store_path

T = TypeVar("T")

_MAX_HINTED = 5


def open_store(path: str | None = None, **overrides: Any) -> "agidb.Engine":
    """For writing. The store must exist unless `create=True`."""
    chosen = {name: given(name) for name in ("encoder", "media", "timezone", "user")}
    chosen["secrets"] = secrets_choice()
    chosen["namespace"], chosen["read_namespaces"] = namespaces()
    keywords = {name: value for name, value in chosen.items() if value is not None}
    return agidb.open(path or store_path(), **{"create": False, **keywords, **overrides})


def read_store() -> "agidb.Engine":
    return open_store(readonly=True)


def writable_or_read_store(**overrides: Any) -> "agidb.Engine":
    """For a command that reads, and notes that in the store if its disk allows."""
    with suppress(agidb.StoreError):  # any other fault will stop the reader too
        return open_store(**overrides)
    return open_store(readonly=True, **overrides)


def without_model(
    work: Callable[["agidb.Engine"], T],
    opener: Callable[..., "agidb.Engine"] = open_store,
    **overrides: Any,
) -> T:
    """Loads the model only if the work is refused without it, which changes nothing."""
    if given("encoder") is None:
        with suppress(agidb.EncoderError), opener(encoder="none", **overrides) as db:
            return work(db)
    with opener(**overrides) as db:
        return work(db)


def open_or_create(
    rehearsal: Callable[["agidb.Engine"], object], media: "agidb.MediaEncoders | None" = None
) -> "agidb.Engine":
    """Before a store is created, `rehearsal` tries the write on a scratch one with `media`.

    So refused input leaves no empty store behind. Deleting the new store afterwards would be
    unsafe, since another process may have opened it.
    """
    path = store_path()
    if not os.path.isdir(path) or not os.listdir(path):
        with (
            warnings.catch_warnings(action="ignore"),  # the real write gives them again
            scratch_store(encoder="lexical", extractor=None, media=media) as scratch,
        ):
            rehearsal(scratch)
    return open_store(create=True)


@contextmanager
def scratch_store(**overrides: Any) -> Iterator["agidb.Engine"]:
    import tempfile  # here, because `--help` should not pay for it

    with (
        tempfile.TemporaryDirectory(prefix="agidb-") as folder,
        open_store(folder, create=True, **overrides) as db,
    ):
        yield db


def blank_encoders() -> "agidb.MediaEncoders":
    """With these, a scratch store decodes the files and runs no model."""
    import numpy as np

    class Blank:
        name, dimensions, intake = "blank", 1, agidb.Intake(frames=1)

        def encode(self, stimulus: object) -> agidb.Latents:
            return agidb.Latents(np.ones((1, 1), np.float32))

    return agidb.MediaEncoders(Blank(), Blank(), Blank())


def store_exists() -> bool:
    """Also true of whatever else is in its place, so that opening it says what is wrong."""
    folder = Path(store_path())
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


def check_only(work: Callable[..., object], *arguments: object, **keywords: object) -> None:
    """Run `work` up to its first report of progress, which comes after its checks."""

    def stop(done: int, total: int) -> None:
        raise _AcceptedError

    with suppress(_AcceptedError):
        work(*arguments, **keywords, progress=stop)


class _AcceptedError(Exception):
    """Ends a rehearsal."""


def namespace_hint() -> str:
    """It is "" if the command has read all that the store holds."""
    from agidb.integrations.project import namespace_of

    with read_store() as db:
        read = db.namespaces
        others = [name for name in db.stats().other_namespaces if name not in read]
    if not others:
        return ""
    lead = f"only the namespace{'s' * (len(read) > 1)} {' and '.join(map(repr, read))} "
    lead += f"{'were' if len(read) > 1 else 'was'} read"
    try:
        project = namespace_of(project_folder(), keep=False)
    except (agidb.InputError, OSError):  # the current folder has been deleted
        project = None
    if project in others:
        return f"{lead}; --project reads this project's, {project!r}"
    more = f" and {len(others) - _MAX_HINTED:,} more" * (len(others) > _MAX_HINTED)
    return f"{lead}; --namespace reads another: {', '.join(map(repr, others[:_MAX_HINTED]))}{more}"


@contextmanager
def hint_if_not_found() -> Iterator[None]:
    """Another namespace's id is simply not found, so the error gets the hint."""
    try:
        yield
    except agidb.NotFoundError as error:
        if not (text := namespace_hint()):
            raise
        raise agidb.NotFoundError(f"{error} ({text})") from error
