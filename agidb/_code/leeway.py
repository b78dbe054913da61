"""Collecting the reasons why a name that the graph cannot find may be there all the same."""

from collections.abc import Mapping

from agidb._code.expressions import Expressions
from agidb._code.languages.base import Captures
from agidb._code.outline import Leeway

ROLES = ("dynamic", "unlisted", "guarded", "planted")


def leeway_of(expressions: Expressions, matches: Mapping[str, list[Captures]]) -> Leeway:
    planted = []
    for captures in matches["planted"]:
        node = captures["planted"][0]
        owner = expressions.of(captures["of"][0]) if "of" in captures else ""
        planted.append((expressions.text(node), node.start_byte, owner))
    return Leeway(
        is_dynamic=bool(matches["dynamic"]),
        unlisted=sorted({expressions.text(one["unlisted"][0]) for one in matches["unlisted"]}),
        guarded=sorted({one["guarded"][0].byte_range for one in matches["guarded"]}),
        planted=planted,
    )
