"""The regular expressions must mean the same on every supported Python."""

from pathlib import Path

import regex

import agidb

# A group that is not atomic, under a possessive quantifier.
REPEATED_GROUP = regex.compile(
    r"""\(\?:(?P<inside>(?:[^()\\\[]|\\.|\[(?:[^\]\\]|\\.)*\]|\((?&inside)\))*+)\)
    (?:[*+?]|\{+[\d,]+\}+)\+""",
    regex.VERBOSE | regex.DOTALL,
)


def test_a_group_that_repeats_possessively_is_atomic():
    """Before 3.11.5, as on Debian 12, a failed round of `(?:...)*+` leaves the position astray."""
    assert REPEATED_GROUP.search(r"a(?:[(]|(?:b)\))*+")
    assert not REPEATED_GROUP.search(r"a(?>[(]|(?:b)\))*+")
    sources = Path(agidb.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if REPEATED_GROUP.search(path.read_text("utf-8"))] == []
