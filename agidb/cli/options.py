"""The options that commands share, and the store that they name.

They may stand before or after a command's name, so their values go to `Context.meta`, which all
levels share, and not to the command's function. The last one given wins.
"""

import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import click

import agidb

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

DEFAULT_STORE = "~/.agidb/memory.agidb"

_STORE_OPTIONS = (
    ("--db", "PATH", f"The store's folder. Default: $AGIDB_PATH, else {DEFAULT_STORE}."),
    ("--namespace", "NAME", "The namespace to read and write. Default: default."),
    ("--encoder", "NAME", "A new store's encoder: minilm (the default) or lexical (no model)."),
    ("--media", "PRESET", "The encoders of media: light or full. Default: the store's, or light."),
    ("--timezone", "ZONE", "The zone of times, such as Europe/Lisbon. Default: the store's."),
    ("--user", "NAME", 'Whom "I" stands for. Default: the store\'s user.'),
    ("--secrets", "mask|keep", "What to do with API keys. Default: $AGIDB_SECRETS, else mask."),
)


def store_options(command: F) -> F:
    for flag, metavar, help in reversed(_STORE_OPTIONS):
        command = click.option(
            flag, metavar=metavar, help=help, expose_value=False, callback=_remember
        )(command)
    return command


def json_option(command: F) -> F:
    """`output.report` obeys it."""
    return click.option(
        "--json", is_flag=True, help="Print JSON.", expose_value=False, callback=_remember
    )(command)


def project_option(command: F) -> F:
    help = "Use the namespace of the repository that you are in, and read default too."
    return click.option(
        "--project", is_flag=True, help=help, expose_value=False, callback=_remember
    )(command)


def plain_options(command: F) -> F:
    """For a command that has no use for --project, or its own."""
    return store_options(json_option(command))


def shared_options(command: F) -> F:
    return store_options(project_option(json_option(command)))


def use_project_at(folder: Path) -> None:
    click.get_current_context().meta.update({"agidb.project": True, "agidb.project_folder": folder})


def namespaces() -> tuple[str, tuple[str, ...]]:
    """The one to write, and the others to read."""
    named: str | None = given("namespace")
    if not given("project"):
        return "default" if named is None else named, ()
    if named is not None:
        raise click.UsageError("--project chooses the namespace; drop it or --namespace.")
    from agidb.integrations.project import namespace_of

    return namespace_of(project_folder()), ("default",)


def project_folder() -> Path:
    return Path(given("project_folder") or os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())


def origin_options(command: F) -> F:
    """Where what is written came from."""
    for option in (
        click.option("--trace-id", metavar="ID", help="The request that produced it."),
        click.option("--source", metavar="NAME", help="Where it came from."),
        click.option(
            "--session-id", "--session", metavar="ID", help="The conversation it is from."
        ),
    ):
        command = option(command)
    return command


def given(name: str) -> Any:
    """The value of a shared option, or None."""
    return click.get_current_context().meta.get(f"agidb.{name}")


def store_path() -> str:
    path: str | None = given("db")
    if path is not None and not path.strip():  # an unset shell variable must not pick a store
        raise click.UsageError("--db is blank; name the store's folder.")
    return os.path.expanduser(path or os.environ.get("AGIDB_PATH") or DEFAULT_STORE)


def secrets_choice() -> str:
    named: str | None = given("secrets")
    choice = os.environ.get("AGIDB_SECRETS") or "mask" if named is None else named
    if choice not in ("mask", "keep"):
        raise click.UsageError("--secrets and $AGIDB_SECRETS take mask or keep.")
    return choice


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


def time_option(flag: str, help: str) -> Callable[[F], F]:
    return click.option(flag, metavar="TIME", help=help)


def pairs_option(flag: str, help: str) -> Callable[[F], F]:
    """A repeatable KEY=VALUE or JSON object. The command gets one dict, or None."""
    return click.option(flag, metavar="KEY=VALUE", multiple=True, help=help, callback=_as_dict)


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        context.meta[f"agidb.{option.name}"] = value


def _as_dict(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> object:
    merged: dict[str, object] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if isinstance(whole := _json_or_text(text), dict):
            merged |= whole
        elif key and equals and not key.startswith("{"):
            merged[key] = _json_or_text(value)
        else:
            raise click.BadParameter(f"{text!r:.60} is neither KEY=VALUE nor a JSON object.")
    return merged if texts else None


def _json_or_text(text: str) -> object:
    """A number counts only if it prints back the same, so version=3.10 stays text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, float) and repr(value) != text else value
