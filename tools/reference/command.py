"""The reference of the `agidb` command, from its click definitions."""

import inspect
from collections.abc import Iterator

import click

from agidb.cli import SECTIONS, main
from agidb.cli.program import CALLS
from tools.reference.page import Page, escaped, link

INTRODUCTION = """\
Every command and option of `agidb`, as `agidb COMMAND --help` gives them.
[Using the command line](../cli.md) explains times, output and exit statuses."""


def build() -> Page:
    page = Page("Command reference", INTRODUCTION)
    root = click.Context(main, info_name="agidb")
    page.add("## Shared options", "They may stand before or after the command's name.")
    page.add_list(_option(page, root, one) for one in main.params)
    for heading, section in SECTIONS.items():
        page.add(f"## {heading}")
        page.add_list(
            f"{link(f'`{name}`', f'agidb {name}')}: {line}" for name, (_, line) in section.items()
        )
        for name in section:
            _command(page, root, name)
    _other_names(page, root)
    return page


def _other_names(page: Page, root: click.Context) -> None:
    page.add("## Other names", "The name of a call in Python works as a command too.")
    paths = {
        one.command: one.command_path
        for name in main.list_commands(root)
        for one in _contexts(root, name)
    }
    known = {name: paths.get(main.get_command(root, name)) for name in CALLS}
    page.add_list(
        f"`agidb {name}` is {link(f'`{path}`', path)}." for name, path in known.items() if path
    )
    for name, path in known.items():
        if not path:
            _command(page, root, name)


def _contexts(parent: click.Context, name: str) -> Iterator[click.Context]:
    """Yield the context of a command, and those of all its subcommands."""
    command = parent.command.get_command(parent, name)
    context = click.Context(command, parent, info_name=name)
    yield context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from _contexts(context, child)


def _command(page: Page, root: click.Context, name: str) -> None:
    shared = {(one.name, one.help) for one in main.params}
    for context in _contexts(root, name):
        command, path = context.command, context.command_path
        usage = " ".join([path, *command.collect_usage_pieces(context)])
        page.add(
            f"{'###' if context.parent is root else '####'} `{path}`",
            f"```text\n{usage}\n```",
            *map(_paragraph, inspect.cleandoc(page.described(path, command.help)).split("\n\n")),
        )
        options = [one for one in command.params if isinstance(one, click.Option)]
        page.add_list(
            _option(page, context, one)
            for one in options
            if not one.hidden and (one.name, one.help) not in shared
        )
        own = {one.opts[0] for one in options if not one.hidden} | {"--version"}
        lacking = [f"`{one.opts[0]}`" for one in main.params if one.opts[0] not in own]
        if lacking and not isinstance(command, click.Group):
            page.add(f"These shared options do not apply: {', '.join(lacking)}.")


def _paragraph(text: str) -> str:
    """Render a paragraph of help. Click keeps the layout of one that starts with a backspace."""
    if text.lstrip().startswith("\b"):
        return f"```text\n{inspect.cleandoc(text.lstrip()[1:])}\n```"
    return escaped(" ".join(text.split()))


def _option(page: Page, context: click.Context, option: click.Option) -> str:
    page.described(f"{context.command_path} {option.opts[0]}", option.help)
    flags, help = option.get_help_record(context)
    return f"`{flags}`: {escaped(help)}"
