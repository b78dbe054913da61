"""`mcp` and `serve`."""

import gc
import json
import logging
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from agidb._base.extras import import_extra
from agidb.cli import output
from agidb.cli.commands.token import hide_options, open_tokens, read_option, team_options
from agidb.cli.options import (
    given,
    key_file,
    namespaces,
    secrets_choice,
    shared_options,
    store_path,
)
from agidb.cli.output import dim, say
from agidb.cli.stores import scratch_store
from agidb.mcp.access import Access, Right, Scope

_ANY_ADDRESS = ("0.0.0.0", "::")
_MAX_FILES = 10_240  # macOS allows no more


@click.command()
@read_option
@click.option("--all-tools", is_flag=True, help="List every tool, and not just the everyday ones.")
@click.option("--read-only", is_flag=True, help="Offer no tool that changes anything.")
@click.option("--allow-erase", is_flag=True, help="Offer `erase`, which cannot be undone.")
@click.option("--allow-paths", is_flag=True, help="Offer the tools that read any file by its path.")
@shared_options
def mcp(
    reads: tuple[str, ...], all_tools: bool, read_only: bool, allow_erase: bool, allow_paths: bool
) -> None:
    """Serve the store over MCP, on standard input and output. An assistant starts this itself.

    The store is created if need be, except with --read-only. With --project, the repository is the
    one around $CLAUDE_PROJECT_DIR or the working directory, and the tools that read its code are
    offered too.

    It speaks protocol 2026-07-28, and the earlier versions that have a handshake. An unknown
    argument is refused, and a null or empty one counts as not given. A list may come as JSON text,
    or as its only entry.
    """
    if read_only and allow_erase:
        raise click.UsageError("--read-only and --allow-erase contradict each other; drop one.")
    namespace, also_read = namespaces()
    rights = Right.READ if read_only else Right.READ | Right.WRITE | Right.UNLEARN
    if given("project"):
        rights |= Right.PROJECT
    if allow_erase:
        rights |= Right.ERASE
    if allow_paths:
        rights |= Right.PATHS | Right.PROJECT
    scope = Scope(Path(store_path()), namespace, (*reads, *also_read), given("user"), read_only)
    _prepare()
    gc.disable()  # importing makes many objects, and no garbage
    stdio = import_extra("agidb.mcp.stdio", "mcp")
    gc.freeze()
    gc.enable()

    if sys.stdin.isatty():
        say(dim("Waiting for an assistant; `agidb integrate install` connects one."), err=True)
    # Python's handler would wait for one more line of input. A store is safe against any kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    stdio.serve(Access(scope, rights, lists_all=all_tools), **_store_settings())


@hide_options("db", "namespace", "user")
@click.command()
@click.option("--host", default="127.0.0.1", help="The address to bind. Default: 127.0.0.1.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, help="0 picks a free one. Default: 8765."
)
@click.option(
    "--allow-host",
    "hosts",
    metavar="NAME",
    multiple=True,
    help="A name that clients call the server by. Repeatable.",
)
@click.option(
    "--allow-origin",
    "origins",
    metavar="URL",
    multiple=True,
    help="A web origin that may call the server. Repeatable.",
)
@click.option(
    "--rate-limit",
    "requests_per_minute",
    type=click.IntRange(1, 10**9),
    help="Requests a minute for each token. Default: 6000.",
)
@click.option(
    "--max-request-bytes", "request_bytes", type=click.IntRange(1024), help="Default: 4 MiB."
)
@click.option(
    "--max-engines",
    "open_engines",
    type=click.IntRange(1),
    help="How many engines stay open. Tokens with the same grants share one. To make room, the "
    "one that has been idle longest is closed. Default: 64.",
)
@click.option(
    "--key-dir",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Encrypt each tenant's store with its own key, TENANT.key in this folder.",
)
@team_options
def serve(
    host: str,
    port: int,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    key_dir: Path | None,
    **limits: int | None,
) -> None:
    """Serve each tenant's store over MCP on HTTP, to those who hold a token.

    It lists every tool, except those that erase or read files. Each store runs up to eight reads
    and eight writes at once, so a slow tenant delays no other. A request has 30 seconds for its
    headers, and 30 for its body.

    On SIGINT or SIGTERM, running calls get ten seconds to finish. With --json, the first line of
    output gives the `url`.
    """
    if given("namespace") is not None or given("user") is not None:
        raise click.UsageError("Each token has its own --namespace and --user; see `agidb token`.")
    if key_dir and given("key_file") is not None:
        raise click.UsageError("--key-dir has a key for each tenant; drop it or --key-file.")
    tokens, host = open_tokens(), host.strip("[]")
    named = f"[{host}]" if ":" in host else host
    allowed: dict[str, Any] = {
        "hosts": [named, *map(_checked_host, hosts)],
        "origins": [*map(_checked_origin, origins)],
    }
    has_tokens = bool(tokens.all())
    _prepare()
    from agidb.mcp import http
    from agidb.mcp.gate import Limits

    gc.freeze()  # or a call now and then would wait while the SDK's many objects are searched
    if given("timezone") is not None:  # so that the operator hears of a misspelling, not a client
        with scratch_store(encoder="lexical"):
            pass
    _allow_many_files()
    chosen = Limits(**{name: value for name, value in limits.items() if value})
    app = http.team_app(tokens, limits=chosen, key_dir=key_dir, **allowed, **_store_settings())
    with http.listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if not has_tokens:
            output.warn(f"{tokens.root} has no token yet; make one with `agidb token create NAME`")
        if not address.startswith("127.") and address != "::1":
            output.warn("this is plain HTTP beyond the machine; put a proxy with TLS in front")
        if address in _ANY_ADDRESS and not hosts:
            output.warn("only loopback names are answered; add the server's with --allow-host")
        url = f"http://{named}:{port}/mcp"
        ready = json.dumps({"url": url, "root": str(tokens.root)})  # one line, for a supervisor
        say(ready if given("json") else f"Serving {tokens.root} at {url}")
        with suppress(KeyboardInterrupt):  # the usual way to stop it
            http.runner(app).run([listener])


def _prepare() -> None:
    """Check for the MCP SDK, and send the log to standard error."""
    for module in ("mcp", "mcp_types"):  # only version 2 has the second
        if not find_spec(module):  # importing it would take a second
            import_extra(module, "mcp")
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")


def _allow_many_files() -> None:
    """Raise the limit on open files, which may be 256: each engine and client holds some."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _MAX_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_FILES)
        if 0 < soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _store_settings() -> dict[str, Any]:
    chosen = {name: given(name) for name in ("encoder", "timezone") if given(name) is not None}
    return {**chosen, "secrets": secrets_choice(), "encryption_key": key_file()}


def _checked_host(name: str) -> str:
    if not name.strip() or "/" in name or "*" in name:
        raise click.UsageError(f"--allow-host takes one name, like mem.example.com, not {name!r}.")
    return f"[{name}]" if name.count(":") > 1 and "[" not in name else name


def _checked_origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme and parts.netloc and "*" not in parts.netloc:
            return f"{parts.scheme}://{parts.netloc}"
    raise click.UsageError(f"--allow-origin takes one like https://app.example.com, not {url!r}.")
