"""Open the store that the options name, or a scratch one to validate input on."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import click

import agidb
from agidb.cli.options import (
    given,
    key_file,
    namespaces,
    project_folder,
    secrets_choice,
    store_path,
)

T = TypeVar("T")

_MAX_HINTED = 5


def open_store(path: str | None = None, **overrides: Any) -> "agidb.Engine":
    """Open the store for writing. It must exist unless `create=True`."""
    chosen = {name: given(name) for name in ("encoder", "media", "timezone", "user")}
    chosen["encryption_key"] = store_key(path)
    chosen["secrets"] = secrets_choice()
    chosen["namespace"], chosen["read_namespaces"] = namespaces()
    keywords = {name: value for name, value in chosen.items() if value is not None}
    return agidb.open(path or store_path(), **{"create": False, **keywords, **overrides})


def store_key(path: str | None = None) -> Path | str | None:
    """Return the key file. Without one, ask at a terminal for the store's passphrase, once."""
    if (file := key_file()) or path or not (sys.stdin and sys.stdin.isatty()):
        return file
    if given("passphrase") is None:
        with suppress(agidb.Error):  # opening the store says what is wrong
            if agidb.encryption.status(store_path()).opened_by == "passphrase":
                typed = click.prompt("Passphrase", hide_input=True, err=True)
                click.get_current_context().meta["agidb.passphrase"] = typed
    passphrase: str | None = given("passphrase")
    return passphrase


def read_store() -> "agidb.Engine":
    return open_store(readonly=True)


def writable_or_read_store(**overrides: Any) -> "agidb.Engine":
    """Open the store for writing if its disk allows, so that a read can be recorded."""
    with suppress(agidb.StoreError):  # any other fault will stop the reader too
        return open_store(**overrides)
    return open_store(readonly=True, **overrides)


def without_model(
    work: Callable[["agidb.Engine"], T],
    opener: Callable[..., "agidb.Engine"] = open_store,
    **overrides: Any,
) -> T:
    """Run `work` with no model, and again with it if that is refused, which changes nothing."""
    if given("encoder") is None:
        with suppress(agidb.EncoderError), opener(encoder="none", **overrides) as db:
            return work(db)
    with opener(**overrides) as db:
        return work(db)


def open_or_create(
    validate: Callable[["agidb.Engine"], object], media: "agidb.MediaEncoders | None" = None
) -> "agidb.Engine":
    """Open the store. Before creating one, `validate` tries the write on a scratch store.

    Refused input thus leaves no empty store behind. Deleting the new store afterwards would be
    unsafe, since another process may have opened it.
    """
    path = store_path()
    if not os.path.isdir(path) or not os.listdir(path):
        with (
            warnings.catch_warnings(action="ignore"),  # the real write gives them again
            scratch_store(encoder="lexical", extractor=None, media=media) as scratch,
        ):
            validate(scratch)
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
    """Return encoders with which a scratch store decodes the files and runs no model."""
    import numpy as np

    class Blank:
        name, dimensions, intake = "blank", 1, agidb.Intake(frames=1)

        def encode(self, stimulus: object) -> agidb.Latents:
            return agidb.Latents(np.ones((1, 1), np.float32))

    return agidb.MediaEncoders(Blank(), Blank(), Blank())


def store_exists() -> bool:
    """Say whether anything is at the store's path, so that opening it can say what is wrong."""
    folder = Path(store_path())
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


def check_only(work: Callable[..., object], *arguments: object, **keywords: object) -> None:
    """Run `work` up to its first report of progress, which comes after its checks."""

    def stop(done: int, total: int) -> None:
        raise _AcceptedError

    with suppress(_AcceptedError):
        work(*arguments, **keywords, progress=stop)


class _AcceptedError(Exception):
    """Ends `check_only` once the input has passed its checks."""


def namespace_hint() -> str:
    """Name the namespaces that the command did not read, or return "" if there are none."""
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
    """Add `namespace_hint` to a `NotFoundError`, since the id may be another namespace's."""
    try:
        yield
    except agidb.NotFoundError as error:
        if not (text := namespace_hint()):
            raise
        raise agidb.NotFoundError(f"{error} ({text})") from error
