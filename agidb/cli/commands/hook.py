"""`hook`. Whatever happens its status is 0, since 2 would block the assistant."""

import os
import sys
import warnings
from contextlib import nullcontext
from pathlib import Path

import click

import agidb
from agidb.cli import output
from agidb.cli.options import given, key_file, shared_options, store_path
from agidb.integrations.hooks import failures, process, vaults
from agidb.integrations.hooks.clients import CLAUDE_CODE, GEMINI, HOOK_CLIENTS, OPENCODE, HookClient
from agidb.integrations.hooks.events import Event, ProjectMemory

_TIME_LIMITS_S = {"start": 5, "prompt": 10, "failure": 5, "capture": 10, "commit": 10, "sync": 10}
_TELLING = ("start", "prompt", "failure")
_STORE_SETTINGS = ("namespace", "encoder", "timezone", "user")


class _NeverFailingCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = next((word for word in args if word in _TIME_LIMITS_S), failures.UNNAMED)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _fail(named, error.format_message())
            ctx.exit(0)


@click.command(cls=_NeverFailingCommand)
@click.argument("name", type=click.Choice(list(_TIME_LIMITS_S)))
@click.option(
    "--client",
    type=click.Choice(list(HOOK_CLIENTS)),
    default=CLAUDE_CODE.name,
    help="The assistant that runs it. Default: claude-code.",
)
@click.option("--commit", metavar="REVISION", help="The commit to store. Default: HEAD.")
@click.option("--wait", is_flag=True, help="Store in this process, and not in the background.")
@click.option("--fallback", is_flag=True, help="Do nothing if the project has this hook too.")
@shared_options
def hook(name: str, client: str, commit: str | None, wait: bool, fallback: bool) -> None:
    """Run a hook on an assistant's event, read from standard input. The status is always 0.

    `start` prints pins, goals and a recap, `prompt` confident matches, and `failure` the earlier
    fix of a command's error. `capture` stores the transcript's new turns, and `commit` Git's HEAD.
    `sync` uses the vault of `agidb sync --auto`. `agidb doctor` shows what failed.

    A hook uses the project's namespace unless it is given --namespace. With --json, the first three
    print `hookSpecificOutput`. `start` prints under 10,000 characters, and neither it nor `failure`
    loads a model. `commit` skips a rebase. An amended commit is superseded, unless a branch or a
    tag still has it.
    """
    if os.environ.get("AGIDB_NO_HOOKS"):
        return
    is_long = wait and name not in _TELLING
    try:
        with (
            nullcontext() if is_long else process.time_limit(name, _TIME_LIMITS_S[name]),
            warnings.catch_warnings(record=True) as warned,
        ):
            worked = _run(name, HOOK_CLIENTS[client], commit, wait, fallback)
        # In the background, nobody would see a warning. To mask is a hook's job, and no failure.
        warned = [one for one in warned if one.category is not agidb.SecretWarning]
        if ours := [one for one in warned if one.category.__module__ == "agidb.errors"]:
            _fail(name, str(ours[0].message), kept=_discreet(ours[0].message))
        elif worked:
            failures.note_success(name)
    except Exception as error:
        _fail(name, error, kept=_discreet(error))


def _run(name: str, client: HookClient, commit: str | None, wait: bool, fallback: bool) -> bool:
    """Run the hook. Return True if it did its work here, which clears an earlier failure."""
    if given("project") and given("namespace") is not None:  # alone, it is a hook's default
        raise agidb.InputError("--project chooses the namespace; drop it or --namespace")
    event = _event(name, client, commit)
    if event is None:
        return False
    folder = Path.cwd() if name == "commit" else event.folder()
    if fallback and client.has_own_hook(folder, name):
        return False
    settings = {key: given(key) for key in _STORE_SETTINGS if given(key) is not None}
    memory = ProjectMemory.of(folder, store_path(), encryption_key=key_file(), **settings)
    if name in _TELLING:
        process.speed_up_process()
        _print_context(name, event, _context(name, memory, event))
        return True
    if not wait:
        _go_on_in_background(name, memory, event)
        return False
    try:
        return _store(name, memory, event)
    finally:  # a process of its own, so that each failure is known by its own hook
        if name == "capture" and event.is_end and vaults.vault_of(memory.store, memory.namespace):
            _go_on_in_background("sync", memory, Event({"cwd": str(folder)}, client))


def _context(name: str, memory: ProjectMemory, event: Event) -> str:
    if name == "failure":
        from agidb.integrations.hooks import fixes

        return fixes.on_failure(memory, event)
    from agidb.integrations.hooks import briefing

    return (briefing.at_start if name == "start" else briefing.on_prompt)(memory, event)


def _go_on_in_background(name: str, memory: ProjectMemory, event: Event) -> None:
    passed = {key: given(key) for key in _STORE_SETTINGS}
    passed |= {"db": memory.store, "client": event.client.name, "commit": event.text("commit")}
    passed["key-file"] = key_file()
    flags = [f"--{key}={value}" for key, value in passed.items() if value is not None]
    process.run_detached(["hook", name, "--wait", *flags], event)


def _event(name: str, client: HookClient, commit: str | None) -> Event | None:
    if name == "commit":
        from agidb.integrations.hooks import commits

        return commits.just_made(commit)
    typing = sys.stdin is None or sys.stdin.isatty()
    return Event.parse(b"" if typing else sys.stdin.buffer.read(), client)


def _store(name: str, memory: ProjectMemory, event: Event) -> bool:
    from agidb.integrations.hooks import capture, commits, context_file

    if name == "commit":
        commits.record(memory, event)
    elif name == "sync":
        vaults.sync(memory)
    elif not capture.capture(memory, event):
        return False
    context_file.refresh(memory)
    return True


def _print_context(name: str, event: Event, context: str) -> None:
    """Print the context in UTF-8, which assistants read whatever the console's code page."""
    client = event.client
    needs_json = client is GEMINI or (name == "failure" and client is not OPENCODE)
    if context and (needs_json or given("json")):
        answered = event.text("hook_event_name") or client.event_of(name)
        specific = {"hookEventName": answered, "additionalContext": context}
        output.say_json({"hookSpecificOutput": specific})
    elif context:
        click.echo(context.encode(errors="replace"))


def _discreet(cause: Exception | str) -> str | None:
    """Return what to keep in place of a message that might quote an encrypted store's text."""
    is_keyed = given("key_file") or os.environ.get("AGIDB_KEY_FILE")
    if not is_keyed or isinstance(cause, agidb.StoreError | agidb.EncoderError | OSError):
        return None
    return (
        f"{type(cause).__name__}, whose words are not kept since the store is encrypted; "
        "run the hook with --wait to see them"
    )


def _fail(name: str, cause: Exception | str, kept: str | None = None) -> None:
    output.fail(str(failures.note_failure(name, cause, kept)))
