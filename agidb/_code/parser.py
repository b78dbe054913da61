"""From a file's text to its outline. The package `languages` says what each capture means."""

import functools
import importlib
from collections import defaultdict
from collections.abc import Mapping
from importlib import resources
from typing import TYPE_CHECKING

from agidb._base.extras import needs_extra
from agidb._code import mentions
from agidb._code.binder import Binder
from agidb._code.expressions import SHAPES, Expressions
from agidb._code.languages.base import Captures, Language
from agidb._code.outline import Exemptions, Outline
from agidb._code.scope_builder import DEFINITIONS, NAMELESS, Scoping

if TYPE_CHECKING:
    import tree_sitter

MAX_DEPTH = 500
"""In syntax nodes. A query takes time by the square of the depth."""

_ROLES = frozenset(
    {*SHAPES, *DEFINITIONS, *NAMELESS, "getter", "decorated", "base", "returns", "result"}
    | {"label", "export", "bind", "assign", "field", "import", "callee", "reference"}
    | {"dynamic", "unlisted", "guarded", "planted"}
)


def outline_of(source: bytes, language: Language) -> tuple[Outline, bool]:
    """Parse a file. Return its outline, and whether all of it could be read."""
    grammar, query = _compiled(language)
    from tree_sitter import Parser, QueryCursor

    root = Parser(grammar).parse(source).root_node
    by_pattern: dict[int, list[Captures]] = defaultdict(list)
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(MAX_DEPTH)
    for pattern, captures in cursor.matches(root):
        by_pattern[pattern].append(captures)
    matches: dict[str, list[Captures]] = defaultdict(list)
    for _, found in sorted(by_pattern.items()):
        for role in _ROLES.intersection(found[0]):
            matches[role] += found

    expressions = Expressions(source, language, matches)
    scoping = Scoping(source, language, expressions, matches)
    Binder(source, language, expressions, matches, scoping).bind_all()
    mentions.add(scoping, expressions, matches)
    scoping.outline.exemptions = _exemptions(expressions, matches)
    return scoping.outline, not root.has_error and not _is_too_deep(root)


def _is_too_deep(root: "tree_sitter.Node") -> bool:
    level = [root]
    for room in range(MAX_DEPTH, -1, -1):
        level = [
            child for node in level for child in node.children if child.descendant_count > room
        ]
    return bool(level)


@functools.cache
def _compiled(language: Language) -> "tuple[tree_sitter.Language, tree_sitter.Query]":
    module, _, function = language.grammar.partition(":")
    with needs_extra("code"):
        import tree_sitter

        grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    folder = resources.files("agidb._code.languages")
    text = "".join((folder / f"{name}.scm").read_text("utf-8") for name in language.queries)
    return grammar, tree_sitter.Query(grammar, text)


def _exemptions(expressions: Expressions, matches: Mapping[str, list[Captures]]) -> Exemptions:
    """Collect the reasons why a name that the graph cannot find may exist all the same."""
    planted = []
    for captures in matches["planted"]:
        node = captures["planted"][0]
        owner = expressions.of(captures["of"][0]) if "of" in captures else ""
        planted.append((expressions.text(node), node.start_byte, owner))
    return Exemptions(
        is_dynamic=bool(matches["dynamic"]),
        unlisted=sorted({expressions.text(one["unlisted"][0]) for one in matches["unlisted"]}),
        guarded=sorted({one["guarded"][0].byte_range for one in matches["guarded"]}),
        planted=planted,
    )
