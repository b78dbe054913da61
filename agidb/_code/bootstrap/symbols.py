"""For each source file, a list of what it offers, with the first line of each one's comment."""

import re
from collections.abc import Callable

from agidb._base.secrets import masked
from agidb._code import source_files
from agidb._code.bootstrap.seed import OVERVIEW, Seed
from agidb._code.graph import Graph, Key, is_test
from agidb._code.memories import OUTLINE
from agidb._code.outline import VARIABLES, Definition

_DOCSTRING = re.compile(r'\s*[rR]?(?:"""|\'\'\')\s*([^\n]*?)(?:"""|\'\'\'|\n)')
_HEADER_END = re.compile(r":[ \t]*(?:#.*)?\n")
_COMMENT = re.compile(r"\s*(?://[/!]?|/\*\*?|\*(?!/)|(?=\*/))\s*(.*?)\s*(?:\*/)?")
_ANNOTATION = re.compile(r"\s*(?:@|#\[)")
_MAX_LISTED, _LONGEST_SUMMARY, _MAX_COMMENT_LINES = 40, 160, 200
_LAYOUT_DEPTH = 2
_LEAD = "This source file is where these are defined and implemented:"


def outlines(graph: Graph, is_wanted: Callable[[str], bool]) -> list[Seed]:
    paths = [path for path in sorted(graph.indexed) if not is_test(path) and is_wanted(path)]
    return [seed for seed in (*(_outline(graph, path) for path in paths), _layout(graph)) if seed]


def _layout(graph: Graph) -> Seed | None:
    """Say which folders hold the code and the tests. It has no counts, which would soon change."""
    folders: dict[bool, set[str]] = {False: set(), True: set()}
    for path in graph.indexed:
        top = "".join(f"{name}/" for name in path.split("/")[:-1][:_LAYOUT_DEPTH])
        folders[is_test(path)].add(top or "the top folder")
    lines = [
        f"{lead} {', '.join(sorted(folders[are_tests])[:_MAX_LISTED])}."
        for are_tests, lead in ((False, "The source code is in"), (True, "The tests live in"))
        if folders[are_tests]
    ]
    text = "\n".join(["Layout of the repository: where things are", "", *lines])
    return Seed(OVERVIEW, "", "layout", masked(text), facts=()) if lines else None


def _outline(graph: Graph, path: str) -> Seed | None:
    outline = graph.outline(path)
    offered = [
        (at, one)
        for at, one in enumerate(outline.definitions)
        if one.kind not in VARIABLES
        and not outline.is_local(one)
        and not re.search(r"(?:^|\.)(?:[_#]|tests\b)", one.qualified)
    ]
    if not offered:
        return None
    kept = sorted(sorted(offered, key=lambda entry: entry[1].qualified.count("."))[:_MAX_LISTED])
    try:
        text = source_files.decoded(source_files.read(graph.root / path))
    except source_files.UnreadableError:  # it has gone since the refresh
        text = ""
    lines, about = text.split("\n"), _DOCSTRING.match(text)
    listed = [f"{path}: {about[1][:_LONGEST_SUMMARY]}" if about else path, _LEAD]
    for _, one in kept:
        owner, summary = one.qualified.rpartition(".")[0], _summary(lines, one)
        listed.append(
            f"- {owner}{': ' * bool(owner)}{one.signature}{' - ' * bool(summary)}{summary}"
        )
    facts = tuple(
        (graph.symbol(Key(path, at)).full_name, "is defined in", path)
        for at, one in kept
        if "." not in one.qualified and len(one.name) < _LONGEST_SUMMARY
    )
    return Seed(OUTLINE, path, "", masked("\n".join(listed)), facts=facts)


def _summary(lines: list[str], definition: Definition) -> str:
    """Return a symbol's summary, from a docstring under it or else the comment above it."""
    line = definition.line - 1
    below = "\n".join(lines[line : min(definition.end_line, line + _MAX_COMMENT_LINES)])
    if (header := _HEADER_END.search(below)) and (found := _DOCSTRING.match(below, header.end())):
        return found[1][:_LONGEST_SUMMARY]
    first = ""
    for above in reversed(lines[max(line - _MAX_COMMENT_LINES, 0) : line]):
        if comment := _COMMENT.fullmatch(above[: 2 * _LONGEST_SUMMARY]):
            first = comment[1] or first
        elif not _ANNOTATION.match(above):
            break
    return first[:_LONGEST_SUMMARY]
