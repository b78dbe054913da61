"""The options that commands share.

They may stand before or after a command's name, so their values go to `Context.meta`, which all
levels share, and not to the command's function. The last one given wins.
"""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

DEFAULT_STORE = "~/.agidb/memory.agidb"

_STORE_OPTIONS = (
    ("--db", "PATH", f"The store's folder. Default: $AGIDB_PATH, else {DEFAULT_STORE}."),
    ("--key-file", "FILE", "The key of an encrypted store. Default: $AGIDB_KEY_FILE."),
    ("--namespace", "NAME", "The namespace to read and write. Default: default."),
    ("--encoder", "NAME", "A new store's encoder: minilm (the default) or lexical (no model)."),
    ("--media", "PRESET", "The encoders of media: light or full. Default: the store's, or light."),
    ("--timezone", "ZONE", "The zone of times, such as Europe/Lisbon. Default: the store's."),
    ("--user", "NAME", 'Whom "I" stands for. Default: the store\'s user.'),
    ("--secrets", "mask|keep", "What to do with API keys. Default: $AGIDB_SECRETS, else mask."),
)


def option_group(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Combine options into one decorator. The help lists them in this order."""

    def add_all(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return add_all


def store_options(command: F) -> F:
    for flag, metavar, help in reversed(_STORE_OPTIONS):
        command = click.option(
            flag, metavar=metavar, help=help, expose_value=False, callback=_remember
        )(command)
    return command


def json_option(command: F) -> F:
    """Add --json, which `output.report` obeys."""
    return click.option(
        "--json", is_flag=True, help="Print JSON.", expose_value=False, callback=_remember
    )(command)


def project_option(command: F) -> F:
    help = "Use the namespace of the repository that you are in, and read default too."
    return click.option(
        "--project", is_flag=True, help=help, expose_value=False, callback=_remember
    )(command)


def plain_options(command: F) -> F:
    """Add the shared options but --project, for a command that needs none or has its own."""
    return store_options(json_option(command))


def shared_options(command: F) -> F:
    return store_options(project_option(json_option(command)))


def use_project_at(folder: Path) -> None:
    click.get_current_context().meta.update({"agidb.project": True, "agidb.project_folder": folder})


def namespaces() -> tuple[str, tuple[str, ...]]:
    """Return the namespace to write, and the others to read."""
    named: str | None = given("namespace")
    if not given("project"):
        return "default" if named is None else named, ()
    if named is not None:
        raise click.UsageError("--project chooses the namespace; drop it or --namespace.")
    from agidb.integrations.project import namespace_of

    return namespace_of(project_folder()), ("default",)


def project_folder() -> Path:
    return Path(given("project_folder") or os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())


origin_options = option_group(
    click.option("--session-id", "--session", metavar="ID", help="The conversation it is from."),
    click.option("--source", metavar="NAME", help="Where it came from."),
    click.option("--trace-id", metavar="ID", help="The request that produced it."),
)


def given(name: str) -> Any:
    """Return the value of a shared option, or None."""
    return click.get_current_context().meta.get(f"agidb.{name}")


def store_path() -> str:
    path: str | None = given("db")
    if path is not None and not path.strip():  # an unset shell variable must not pick a store
        raise click.UsageError("--db is blank; name the store's folder.")
    return os.path.expanduser(path or os.environ.get("AGIDB_PATH") or DEFAULT_STORE)


def key_file() -> Path | None:
    named: str | None = given("key_file")
    if named is not None and not named.strip():  # an unset shell variable must not mean "plain"
        raise click.UsageError("--key-file is blank; name the key's file.")
    named = named or os.environ.get("AGIDB_KEY_FILE")
    return Path(os.path.abspath(os.path.expanduser(named))) if named else None


def secrets_choice() -> str:
    named: str | None = given("secrets")
    choice = os.environ.get("AGIDB_SECRETS") or "mask" if named is None else named
    if choice not in ("mask", "keep"):
        raise click.UsageError("--secrets and $AGIDB_SECRETS take mask or keep.")
    return choice


def time_option(flag: str, help: str) -> Callable[[F], F]:
    return click.option(flag, metavar="TIME", help=help)


def pairs_option(flag: str, help: str) -> Callable[[F], F]:
    """Add a repeatable KEY=VALUE or JSON object. The command gets one dict, or None."""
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
    """Parse JSON, else keep the text. A number must print back the same, so 3.10 stays text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, float) and repr(value) != text else value


def media_options(command: F) -> F:
    for kind in ("video", "audio", "image"):
        help = f"An {kind} file." if kind != "video" else "A video file."
        command = click.option(
            f"--{kind}", metavar="FILE", multiple=True, callback=_single_file, help=help
        )(command)
    return command


def _single_file(_: click.Context, __: click.Parameter, files: tuple[str, ...]) -> str | None:
    """Refuse a repeated option, of which click would silently keep the last."""
    if len(files) > 1:
        raise click.BadParameter("it takes one file; run the command once for each.")
    return files[0] if files else None


def has_media(keywords: Mapping[str, Any]) -> bool:
    return any(keywords[kind] is not None for kind in ("image", "audio", "video"))
