"""Printing. All output goes through here, so stored text cannot control the terminal."""

import dataclasses
import errno
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import NamedTuple, TypeVar

import click

from agidb._base.patterns import lazy_pattern
from agidb.cli.options import given
from agidb.cli.stores import namespace_hint

T = TypeVar("T")

# Control characters, line separators and direction overrides could redraw or reorder the screen.
_UNPRINTABLE = lazy_pattern("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Styled(NamedTuple):
    text: str
    colour: str | None = None
    bold: bool | None = None
    dim: bool | None = None


def bold(text: str) -> Styled:
    return Styled(text, bold=True)


def dim(text: str) -> Styled:
    return Styled(text, dim=True)


def say(*parts: str | Styled, err: bool = False) -> None:
    """Print one line. It is styled only on a terminal, and never under NO_COLOR."""
    line = "".join(_rendered(part) for part in parts)
    colour = False if os.environ.get("NO_COLOR") else None
    _echo(line, err, colour)


def say_text(text: str, indent: int) -> None:
    """Print a text of several lines, indented so that none can pose as the command's own."""
    for line in re.split(r"\r?\n", text):
        say(" " * indent, line.expandtabs(4))


def say_table(rows: Iterable[Sequence[str]], indent: int = 0) -> None:
    """Print aligned columns, the first of them dim."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        first, *rest = (cell.ljust(width + 2) for cell, width in zip(row, widths, strict=True))
        say(" " * indent, dim(first), "".join(rest).rstrip())


def warn(message: str) -> None:
    say(Styled("warning: ", "yellow"), " ".join(message.splitlines()), err=True)


def fail(message: str) -> None:
    say(Styled("error: ", "red"), re.sub(r"\s*\n\s*", " ", message), err=True)


def report(result: object, show: Callable[[], None], *, empty: bool = False) -> None:
    """Print `result` under --json, and otherwise call `show`. `empty` marks a fruitless read."""
    if given("json"):
        say_json(result)
    else:
        show()
    if empty and (hint := namespace_hint()):
        say(dim("note: "), hint, err=True)


def report_each(results: Sequence[T], show: Callable[[T], None], if_none: str) -> None:
    def show_all() -> None:
        for result in results:
            show(result)
        if not results:
            say(if_none)

    report(results, show_all, empty=not results)


def report_line(result: T, show: Callable[[T], None]) -> None:
    """Print one result of a stream, whose JSON is one object a line."""
    if given("json"):
        _echo(json.dumps(result, default=_plain))
    else:
        show(result)


def say_json(result: object) -> None:
    """Print JSON in ASCII, which every console carries exactly."""
    _echo(json.dumps(result, default=_plain, indent=2))


def fields_of(record: object) -> dict[str, object]:
    """Return a result's fields and its properties, such as `Recall.tier_used`."""
    if not dataclasses.is_dataclass(record):
        raise TypeError(f"{type(record).__name__} has no JSON form")
    names = [field.name for field in dataclasses.fields(record)]
    names += [name for name, member in vars(type(record)).items() if isinstance(member, property)]
    return {name: getattr(record, name) for name in names}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda hit: ascii(hit[0])[1:-1], text)


def can_show(characters: str) -> bool:
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"
    return characters.encode(encoding, "replace").decode(encoding) == characters


def tolerate_any_console() -> None:
    """Print a character that the console lacks as its escape, instead of raising."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that draws a bar on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _echo(line: str, err: bool = False, colour: bool | None = None) -> None:
    try:
        click.echo(line, file=sys.stderr if err else sys.stdout, color=colour)
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its name for a closed pipe
            raise BrokenPipeError from error
        raise


def _rendered(part: str | Styled) -> str:
    if isinstance(part, str):
        return printable(part)
    return click.style(printable(part.text), fg=part.colour, bold=part.bold, dim=part.dim)


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return dict(value) if isinstance(value, Mapping) else fields_of(value)
