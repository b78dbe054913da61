"""A small bottom-up parser, which lets the grammar be written as patterns over words.

A pattern is a sequence of elements. `MONTH` matches a symbol and passes its value to the rule's
function; `of|in` matches one of those words; `the?` is optional. When two rules make the same
symbol from the same words, the one that needs fewer steps wins, unless its value is in doubt.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any, TypeVar

from agidb._extract.times.spans import Now

Build = Callable[..., object]
"""Takes `Now` and the symbols' values. None, or an error from the calendar, means no match."""

Cell = dict[str, dict[int, Any]]
"""What starts at one word: symbol -> where it ends -> value."""

_B = TypeVar("_B", bound=Build)

# Bounding an expression bounds the work at each word, which keeps parsing linear.
_MAX_WORDS = 20


class _Node:
    """A state of the trie that all patterns share."""

    __slots__ = ("by_element", "by_symbol", "rules")

    def __init__(self) -> None:
        self.by_element: dict[str, _Node] = {}
        self.by_symbol: dict[str, list[_Node]] = {}
        self.rules: list[tuple[str, Build]] = []

    def child(self, element: str) -> "_Node":
        if element not in self.by_element:
            node = self.by_element[element] = _Node()
            for symbol in element.split("|"):
                self.by_symbol.setdefault(symbol, []).append(node)
        return self.by_element[element]


class Grammar:
    """A set of rules, and the words that they mention."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self._root = _Node()

    def rule(self, symbol: str, *patterns: str) -> Callable[[_B], _B]:
        """Register the decorated function as the way to make `symbol` from each pattern."""

        def register(build: _B) -> _B:
            for pattern in patterns:
                self._add(symbol, pattern, build)
            return build

        return register

    def phrase(self, symbol: str, value: object, *patterns: str) -> None:
        """Register patterns that always mean `value`."""
        self.rule(symbol, *patterns)(lambda *_: value)

    def alias(self, symbol: str, *patterns: str) -> None:
        """Register patterns that mean the same as the one symbol in them."""
        self.rule(symbol, *patterns)(lambda _, value: value)

    def _add(self, symbol: str, pattern: str, build: Build) -> None:
        choices = [(e[:-1], "") if e.endswith("?") else (e,) for e in pattern.split()]
        for choice in choices:
            self.words.update(word for word in choice[0].split("|") if not word.isupper())
        for elements in product(*choices):
            node = self._root
            for element in filter(None, elements):
                node = node.child(element)
            node.rules.append((symbol, build))

    def parse(self, words: Sequence[Iterable[tuple[str, object]]], now: Now) -> list[Cell]:
        """Every symbol that starts at each word, given each word's own (symbol, value) readings."""
        chart: list[Cell] = [{} for _ in range(len(words) + 1)]
        # From the right, so that whatever can follow a symbol is known when the symbol is found.
        for start in reversed(range(len(words))):
            self._fill(chart, start, words[start], now)
        return chart

    def _fill(
        self, chart: list[Cell], start: int, readings: Iterable[tuple[str, object]], now: Now
    ) -> None:
        cell = chart[start]
        agenda = [(symbol, start + 1, value) for symbol, value in readings]
        for symbol, end, value in agenda:  # grows as rules match
            ends = cell.setdefault(symbol, {})
            if end in ends and not _is_surer(value, ends[end]):
                continue
            ends[end] = value
            values = () if value is None else (value,)
            states = [(node, end, values) for node in self._root.by_symbol.get(symbol, ())]
            _advance(states, chart, start + _MAX_WORDS, now, agenda)


def _is_surer(new: object, old: object) -> bool:
    return getattr(old, "doubt", None) is not None and getattr(new, "doubt", None) is None


def _advance(
    states: list[Any], chart: list[Cell], limit: int, now: Now, found: list[tuple[str, int, object]]
) -> None:
    """Follow each (node, position, values) through the chart, adding what matches to `found`."""
    for node, position, values in states:  # grows as patterns advance
        for symbol, build in node.rules:
            try:
                result = build(now, *values)
            except (ValueError, OverflowError):  # 30 February, or beyond the year 9999
                continue
            if result is not None and getattr(result, "spans", True):
                found.append((symbol, position, result))
        if not node.by_symbol:
            continue
        for symbol, ends in chart[position].items():
            for child in node.by_symbol.get(symbol, ()):
                for end, value in ends.items():
                    if end <= limit:
                        states.append((child, end, values if value is None else (*values, value)))


GRAMMAR = Grammar()
