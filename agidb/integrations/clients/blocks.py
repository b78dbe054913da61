"""A block of ours in a file of prose or shell, between two marks."""

from typing import NamedTuple

import agidb
from agidb.integrations.clients.files import PlannedFile


class Marks(NamedTuple):
    start: str
    end: str


MARKDOWN = Marks("<!-- agidb:start -->", "<!-- agidb:end -->")
SHELL = Marks("# agidb:start", "# agidb:end")


def marked(body: str, marks: Marks) -> str:
    return f"{marks.start}\n{body.strip()}\n{marks.end}\n"


def append(file: PlannedFile, body: str, marks: Marks) -> None:
    """Add the block. One that is there stays as it is, since the user may have edited it."""
    text = file.text or ""
    if marks.start not in text:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        file.text = text + gap + marked(body, marks)


def remove(file: PlannedFile, marks: Marks, empty: str) -> None:
    """Remove the block. `empty` is what a file that agidb made holds without it."""
    before, found, rest = (file.text or "").partition(marks.start)
    if not found:
        return
    _, closed, after = rest.partition(marks.end)
    if not closed:
        raise agidb.InputError(f"{file.path} has lost its {marks.end}; remove the block by hand")
    after = after.removeprefix("\n")
    file.text = before[:-1] if not after and before.endswith("\n\n") else before + after
    if file.text == empty:
        file.discard()
