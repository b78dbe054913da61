"""`token`, and the options that it shares with the servers."""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

import click

from agidb.cli import output
from agidb.cli.options import F, given, plain_options
from agidb.cli.output import bold, dim, say

if TYPE_CHECKING:
    from agidb.mcp.tokens import BearerToken, Tokens

DEFAULT_ROOT = "~/.agidb/teams"


_STORE_OPTIONS = ("db", "key_file", "namespace", "encoder", "timezone", "user", "secrets")

C = TypeVar("C", bound=click.Command)


def hide_options(*names: str) -> Callable[[C], C]:
    """Hide shared options from a command's help, where their usual lines would mislead."""

    def hide(command: C) -> C:
        for option in command.params:
            if isinstance(option, click.Option) and option.name in names:
                option.hidden = True
        return command

    return hide


def read_option(command: F) -> F:
    def checked(_: object, __: object, names: tuple[str, ...]) -> tuple[str, ...]:
        if any("," in name for name in names):  # it would read nothing, and nobody would know
            raise click.BadParameter("it takes one name; repeat --read-namespace for each.")
        return names

    return click.option(
        "--read-namespace",
        "reads",
        metavar="NAME",
        multiple=True,
        help="Read this namespace too. Repeatable.",
        callback=checked,
    )(command)


def team_options(command: F) -> F:
    """Add --root, which like the shared options may stand before or after a subcommand."""

    def remember(context: click.Context, _: object, root: str | None) -> None:
        if root is not None:
            context.meta["agidb.root"] = root

    return click.option(
        "--root",
        metavar="PATH",
        help=f"The folder of the tokens and stores. Default: $AGIDB_ROOT, else {DEFAULT_ROOT}.",
        expose_value=False,
        callback=remember,
    )(plain_options(command))


def open_tokens() -> "Tokens":
    from agidb.mcp.tokens import Tokens

    root: str | None = given("root")
    if given("db") is not None:
        raise click.UsageError("A team has a store for each tenant; use --root, not --db.")
    if root is not None and not root.strip():
        raise click.UsageError("--root is blank; name the team's folder.")
    return Tokens(root or os.environ.get("AGIDB_ROOT") or DEFAULT_ROOT)


@hide_options(*_STORE_OPTIONS)
@click.group()
@team_options
def token() -> None:
    """Create, list and revoke the tokens of `agidb serve`. A running server follows at once."""


@hide_options("db", "key_file", "namespace", "encoder", "timezone", "secrets")
@token.command()
@click.argument("name")
@click.option(
    "--tenant",
    default="default",
    help="Whose store it opens: up to 63 of a-z, 0-9, - and _. Default: default.",
)
@read_option
@click.option("--read-only", is_flag=True, help="It changes nothing.")
@click.option("--allow-unlearn", is_flag=True, help="It may unlearn in the namespace it writes.")
@click.option("--days", type=click.IntRange(1, 36500), help="It expires then. Default: never.")
@team_options
def create(
    name: str,
    tenant: str,
    reads: tuple[str, ...],
    read_only: bool,
    allow_unlearn: bool,
    days: int | None,
) -> None:
    """Make a token, and print it once.

    It writes to a namespace of its own, called NAME, or to the one that --namespace names.
    """
    secret, made = open_tokens().create(
        name,
        tenant=tenant,
        namespace=given("namespace"),
        read_namespaces=reads,
        user=given("user"),
        read_only=read_only,
        may_unlearn=allow_unlearn,
        lifetime=timedelta(days) if days else None,
    )

    def show() -> None:
        say(secret)  # alone on standard output, for TOKEN=$(agidb token create ...)
        say(dim(f"{made.id} in {tenant}: {_grants(made)}. It is not shown again."), err=True)

    output.report({"token": secret, **output.fields_of(made)}, show)


@hide_options(*_STORE_OPTIONS)
@token.command("list")
@team_options
def list_() -> None:
    """List the tokens, and what each may do."""
    tokens = open_tokens()
    found = tokens.all()

    def show() -> None:
        output.say_table(
            (one.id, one.name, one.tenant, "expired" if tokens.has_expired(one) else _grants(one))
            for one in found
        )
        if not found:
            say(dim(f"No tokens in {tokens.root}."))

    output.report(found, show)


@hide_options(*_STORE_OPTIONS)
@token.command()
@click.argument("which", metavar="ID_OR_NAME")
@team_options
def revoke(which: str) -> None:
    """End a token, given its id, its name or the token itself. What it wrote stays."""
    gone = open_tokens().revoke(which)
    output.report(gone, lambda: say("Revoked ", bold(gone.name), f" ({gone.id})."))


def _grants(one: "BearerToken") -> str:
    grants = [] if one.read_only else [f"writes {one.namespace}"]
    grants.append(f"reads {', '.join((one.namespace, *one.read_namespaces))}")
    grants += ["may unlearn"] * one.may_unlearn
    grants += [f"expires {one.expires_at:%Y-%m-%d}"] if one.expires_at else []
    return "; ".join(grants)
