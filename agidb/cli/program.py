"""The top-level group: it loads commands on demand, and turns every failure into one line."""

import importlib
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import click

import agidb
from agidb.cli import output

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141  # the last two as shells report those signals

# The engine's calls whose commands are shorter. Each runs under the call's name too.
CALLS = {
    "what-about": "facts:about",
    "between": "log:between",
    "get": "log:inspect",
    "observe-multimodal": "observe:observe",
    "import-from": "import_export:import_",
    "set-goal": "goals:set_",
    "revise-goal": "goals:revise",
    "assert-belief": "beliefs:assert_",
    "revise-belief": "beliefs:revise",
    "what-do-i-believe": "beliefs:list_",
    "what-did-i-learn": "consolidate:learned",
    "self-model": "consolidate:self_model",
}


class Program(click.Group):
    def __init__(
        self, *args: Any, sections: Mapping[str, Mapping[str, tuple[str, str]]], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._sections = sections
        self._listed = {
            name: place for one in sections.values() for name, (place, _) in one.items()
        }
        self._places = CALLS | self._listed

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._listed)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._places:
            return None
        module, _, name = self._places[cmd_name].partition(":")
        command: click.Command = getattr(
            importlib.import_module(f"agidb.cli.commands.{module}"), name
        )
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0].replace("_", "-")  # as Python and MCP spell it
        if name in self._places:
            return name, self.get_command(ctx, name), args[1:]
        if not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(name, self._places, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return None, None, args[1:]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands above the options, which click would put first."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands from the table, so that asking for help imports nothing."""
        width = max(map(len, self._listed))
        for heading, section in self._sections.items():
            with formatter.section(heading):
                rows = [(name.ljust(width), line) for name, (_, line) in section.items()]
                formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text("A call's name in Python works too, as in what-about, between or get.")

    def invoke(self, ctx: click.Context) -> Any:
        """Catch Ctrl-C and a closed pipe before click, which would print or exit with 1."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:  # Python flushes once more at exit, so give it somewhere to go
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(PIPE_CLOSED)

    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> NoReturn:
        output.tolerate_any_console()
        # Click would expand "~", "%NAME%" and "*" on Windows, in texts and cues too.
        options |= {"standalone_mode": False, "windows_expand_args": False}
        with warnings.catch_warnings():
            warnings.simplefilter("always", agidb.ExtractionWarning)
            warnings.simplefilter("always", agidb.MediaWarning)
            warnings.simplefilter("always", agidb.SecretWarning)
            warnings.showwarning = lambda message, *_, **__: output.warn(str(message))
            try:
                status = super().main(args, *rest, **options)
            except (click.Abort, click.ClickException, agidb.Error, OSError) as error:
                status = _report(error)
        sys.exit(status if isinstance(status, int) else 0)


def _report(error: Exception) -> int:
    match error:
        case click.Abort():
            return INTERRUPTED
        case click.exceptions.NoArgsIsHelpError():
            click.echo(error.format_message())
            return 0
        case click.UsageError(ctx=click.Context() as context):
            output.fail(f"{error.format_message()} See `{context.command_path} --help`.")
            return error.exit_code
        case click.ClickException():
            output.fail(error.format_message())
            return error.exit_code
    output.fail(str(error))
    return FAILED
