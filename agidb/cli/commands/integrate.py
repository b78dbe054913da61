"""`integrate` and `init`."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

import agidb
from agidb._base.extras import import_extra
from agidb.cli import output
from agidb.cli.options import F, given, key_file, plain_options, store_path
from agidb.cli.output import Styled, bold, dim, say
from agidb.cli.program import FAILED
from agidb.cli.stores import open_store, scratch_store, store_exists
from agidb.integrations.clients import installer, projects
from agidb.integrations.clients.files import FileChange, InstallPlan
from agidb.integrations.clients.installer import InstallOptions, InstallTarget
from agidb.integrations.clients.launch import STORE_OPTIONS, Launch
from agidb.integrations.clients.table import CLIENTS, client_named
from agidb.integrations.project import namespace_of

_COLOURS = {"installed": "green", "broken": "red", "disabled": "yellow", "+": "green", "-": "red"}


@dataclass(frozen=True, slots=True)
class ClientOutcome:
    name: str
    changes: tuple[FileChange, ...] = ()
    notes: tuple[str, ...] = ()
    error: str | None = None


def _flag(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, help=help)


_clients = click.argument("clients", metavar="[CLIENT]...", nargs=-1)
_dry_run = _flag("--dry-run", "Show the differences, and change nothing.")


def _target_options(command: F) -> F:
    file = click.option("--file", type=click.Path(path_type=Path), help="Its settings are here.")
    project = _flag("--project", "This project's settings, not the user's.")
    return _clients(project(file(plain_options(command))))


def _install_options(command: F) -> F:
    no_hooks = _flag("--no-hooks", "Add no hooks, so that nothing is captured.")
    recall = _flag("--recall", "Also recall confident matches beside each prompt.")
    absolute = _flag("--absolute", "Write this installation's path in a project's files.")
    no_guidance = _flag("--no-guidance", "Leave AGENTS.md, CLAUDE.md and their like alone.")
    all_tools = _flag("--all-tools", "List every tool, and not just the everyday ones.")
    approve = click.option(
        "--approve-reads/--no-approve-reads",
        default=None,
        help="Let the tools that only read run unasked. Default: ask in a terminal, or else no.",
    )
    return no_hooks(recall(no_guidance(all_tools(approve(absolute(_dry_run(command)))))))


@click.group(epilog=f"Clients: {', '.join(client.name for client in CLIENTS)}.")
def integrate() -> None:
    """Install agidb into an assistant's settings."""


@integrate.command()
@_install_options
@_target_options
def install(
    clients: tuple[str, ...], project: bool, file: Path | None, dry_run: bool, **flags: Any
) -> None:
    """Add agidb to these clients, or to every one that is found. Their other settings stay.

    It refuses a file that does not parse, is read-only or is over 64 MiB, or that has another
    server named agidb. It also refuses a path that the client would take for a variable. The other
    clients still go ahead, and the status is 1. A file's first version and its latest nine are
    backed up.

    The user's settings also get $AGIDB_PATH, $AGIDB_MODELS, $AGIDB_AUDIT_KEY_FILE and the model
    cache's variables, where they are set. Of a key, only the file's path is written.

    Codex waits for a server only if it is `required`, and then cannot start without it. So that is
    set only in the user's settings, or with --absolute.
    """
    targets = _targets(clients, [project], file)
    if not clients:
        targets = [one for one in targets if one.client.is_present(one.project)]
    if not targets:
        raise click.ClickException("no client was found; name one, as `agidb integrate -h` lists")
    flags["approve_reads"] = _approves(flags["approve_reads"], targets, dry_run)
    install_options = _install_settings(any(one.project for one in targets), update=True, **flags)
    outcomes = [
        _outcome(
            one.client.name,
            partial(installer.install, target=one, options=install_options),
            dry_run,
        )
        for one in targets
    ]
    _report(outcomes, dry_run, "Restart the client. `agidb integrate test` tries the server.")


@integrate.command()
@_dry_run
@_target_options
def uninstall(clients: tuple[str, ...], project: bool, file: Path | None, dry_run: bool) -> None:
    """Remove agidb from these clients, or from all. Memories stay."""
    outcomes = [
        _outcome(one.client.name, partial(installer.uninstall, target=one), dry_run)
        for one in _targets(clients, [project], file)
    ]
    told = [one for one in outcomes if clients or one.changes or one.error]
    _report(told or [ClientOutcome("every client")], dry_run)


@integrate.command()
@_target_options
def status(clients: tuple[str, ...], project: bool, file: Path | None) -> None:
    """Show where agidb is installed, for the user and in this project."""
    found = [installer.status(one) for one in _targets(clients, _scopes(project, file), file)]
    shown = [one for one in found if one.scope == "user" or one.state != "not found" or project]

    def show() -> None:
        for one in shown:
            state = Styled(one.state.ljust(15), _COLOURS.get(one.state))
            say(one.client.ljust(16), one.scope.ljust(9), state, dim(_short(one.path)))
            hooks = f"hooks: {', '.join(one.hooks)}" if one.hooks else None
            for line in filter(None, [hooks, one.problem]):
                say(" " * 25, line)

    output.report(shown, show)


@integrate.command()
@_target_options
def test(clients: tuple[str, ...], project: bool, file: Path | None) -> None:
    """Start the configured server, and write and recall in a scratch store."""
    every = _targets(clients, _scopes(project, file), file)
    states = [(one, installer.status(one)) for one in every]
    targets = [one for one, state in states if state.command or state.problem]
    tried = {one.client.name for one in targets}
    if missing := [name for name in clients if client_named(name).name not in tried]:
        raise click.ClickException(
            f"{missing[0]} has no agidb server; see `agidb integrate status`"
        )
    if not targets:
        raise click.ClickException("agidb is in no client yet; run `agidb integrate install`")
    results = [_tested(one) for one in targets]

    def show() -> None:
        for one in results:
            verdict = Styled("ok      ", "green") if one["ok"] else Styled("FAILED  ", "red")
            say(verdict, f"{one['client']:16}{one['scope']:9}", str(one["detail"]))

    output.report(results, show)
    if not all(one["ok"] for one in results):
        raise click.exceptions.Exit(FAILED)


@click.command()
@_clients
@_install_options
@_flag("--undo", "Take it all out again. Memories stay.")
@plain_options
def init(clients: tuple[str, ...], undo: bool, dry_run: bool, **flags: Any) -> None:
    """Set this project up for Claude Code, the clients that it uses, and any that are named.

    It adds the MCP server, hooks, commands, rules, and a block in AGENTS.md and CLAUDE.md.
    Nothing that is there is overwritten.
    """
    root, named = projects.root_of(Path.cwd()), [client_named(name) for name in clients]
    if undo and named:
        raise click.UsageError("--undo takes no client; use `agidb integrate uninstall --project`.")
    if undo:
        _report([_outcome(str(root), partial(projects.take_down, root=root), dry_run)], dry_run)
        return
    claude = InstallTarget(client_named("claude-code"), root)
    flags["approve_reads"] = _approves(flags["approve_reads"], [claude], dry_run)
    install_options = _install_settings(True, update=False, **flags)
    work = partial(projects.set_up, root=root, named=named, options=install_options)
    outcome = _outcome(str(root), work, dry_run)
    # Naming the project also switches on a Git hook that other repositories share.
    own = None if dry_run or outcome.error else namespace_of(root)
    namespace = given("namespace") or own
    _report([outcome], dry_run, f"Restart the assistant. The project's namespace is {namespace}.")


def _scopes(project: bool, file: Path | None) -> list[bool]:
    at_home = Path.cwd().resolve() == Path.home().resolve()
    return [project] if project or file or at_home else [False, True]


def _targets(names: Sequence[str], scopes: list[bool], file: Path | None) -> list[InstallTarget]:
    """List the settings files to act on. A named client that lacks the scope is refused later."""
    if file and len(names) != 1:
        raise click.UsageError("--file needs one client, whose format it has.")
    root = projects.root_of(Path.cwd()) if any(scopes) else None
    targets = [
        InstallTarget(client, root if in_project else None, file and file.expanduser().absolute())
        for client in ([*map(client_named, names)] or CLIENTS)
        for in_project in scopes
    ]
    insisting = bool(names) and len(scopes) == 1
    return [
        one for one in targets if (insisting and one.path) or one.client.settings_file(one.project)
    ]


def _approves(chosen: bool | None, targets: Sequence[InstallTarget], dry_run: bool) -> bool:
    """Return whether to pre-approve the tools that read. Only a flag or a person's yes does."""
    if chosen is not None or dry_run or given("json") or not _has_terminal():
        return bool(chosen)
    question = "Let agidb's tools that only read, such as recall, run without asking you?"
    return any(map(installer.lacks_approvals, targets)) and click.confirm(question, err=True)


def _has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _install_settings(
    in_project: bool,
    update: bool,
    no_hooks: bool,
    recall: bool,
    absolute: bool,
    no_guidance: bool,
    all_tools: bool,
    approve_reads: bool,
) -> InstallOptions:
    if no_hooks and recall:
        raise click.UsageError("--recall is a hook, so it cannot go with --no-hooks.")
    store = store_path()
    options = {name: given(name) for name in STORE_OPTIONS}
    options["key-file"] = (key := key_file()) and str(key)
    options = {name: value for name, value in options.items() if value is not None}
    if options.get("encoder", "lexical") not in ("lexical", *agidb.models.NAMES):
        raise click.UsageError(f"There is no encoder {options['encoder']!r}.")
    if options.keys() - {"db", "encoder"}:  # refuse now what would fail unseen inside a client
        with scratch_store(encoder="lexical"):
            pass
    if key and store_exists():
        open_store(readonly=True, encoder="none").close()
    if not find_spec("mcp"):
        output.warn("the server cannot start yet; run `pip install 'agidb[mcp]'`")
    if any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents):
        output.warn(
            "this agidb runs from a cache, so clients will lose it when that is cleared; "
            "install it with `uv tool install` or `pipx install`, and run this again"
        )
    portable = in_project and not absolute
    found, environment = shutil.which("agidb"), os.environ.get("VIRTUAL_ENV")
    if portable and (not found or (environment and Path(found).is_relative_to(environment))):
        where = "only in a virtual environment" if found else "not on the PATH"
        output.warn(f"`agidb` is {where}, so clients may not find it; see --absolute")
    return InstallOptions(
        Launch(portable, options, ("--all-tools",) * all_tools),
        store,
        not no_hooks,
        recall,
        update,
        not no_guidance,
        approve_reads,
    )


def _outcome(name: str, work: Callable[[InstallPlan], None], dry_run: bool) -> ClientOutcome:
    """Run one client's changes, and catch its failure so that the others go on."""
    plan = InstallPlan()
    try:
        work(plan)
        return ClientOutcome(name, plan.commit(dry_run), tuple(plan.notes))
    except (agidb.Error, OSError) as error:
        return ClientOutcome(name, error=str(error))


def _tested(target: InstallTarget) -> dict[str, object]:
    probing = import_extra("agidb.integrations.clients.server_check", "mcp")
    place = {"client": target.client.name, "scope": "project" if target.project else "user"}
    try:
        done = probing.probe(target)
    except (agidb.Error, OSError) as error:
        return {**place, "ok": False, "detail": str(error)}
    detail = f"{done.tools} tools; a write was recalled, in {done.seconds:.1f} s"
    return {**place, "ok": True, "detail": detail}


def _report(outcomes: list[ClientOutcome], dry_run: bool, next_step: str | None = None) -> None:
    def show() -> None:
        for outcome in outcomes:
            if outcome.error:
                output.fail(outcome.error)
                continue
            say(bold(outcome.name), "" if outcome.changes else ": nothing to change")
            for change in outcome.changes:
                _show_change(change, dry_run)
            for note in outcome.notes:
                say("  note: ", note)
        if next_step and not dry_run and any(outcome.changes for outcome in outcomes):
            say(next_step)

    output.report(outcomes, show)
    if any(outcome.error for outcome in outcomes):
        raise click.exceptions.Exit(FAILED)


def _show_change(change: FileChange, dry_run: bool) -> None:
    verb = f"would {change.action}" if dry_run else f"{change.action}d"
    backup = f"  (backup: {_short(change.backup)})" if change.backup else ""
    say(f"  {verb} ", _short(change.path), dim(backup))
    for line in change.diff.splitlines()[2:] * dry_run:
        say("    ", Styled(line.expandtabs(4), _COLOURS.get(line[:1])))


def _short(path: Path) -> str:
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)
