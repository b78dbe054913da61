"""A small bottom-up parser, which lets the grammar be written as patterns over words.

A pattern is a sequence of elements. `MONTH` matches a symbol and passes its value to the rule's
function; `of|in` matches one of those words; `the?` is optional. When two rules make the same
symbol from the same words, the one that needs fewer steps wins, unless its value is in doubt.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from agidb._language.times.spans import Now

Build = Callable[..., object]
"""Takes `Now` and the symbols' values. None, or an error from the calendar, means no match."""

Cell = dict[str, dict[int, Any]]
"""What starts at one word: symbol -> how many words it covers -> value."""

Terminal = tuple[str, object]
"""A symbol that a word stands for by itself, and its value."""

_B = TypeVar("_B", bound=Build)

# Bounding an expression bounds the work at each word, which keeps parsing linear.
_MAX_WORDS = 20
_MAX_KNOWN_CELLS = 512

_Rule = tuple[str, Build]


class _Node:
    """A state of the trie that all patterns share. It grows when first reached, as few ever are."""

    def __init__(self) -> None:
        self.remainders: list[tuple[list[str], _Rule]] = []

    @cached_property
    def ways_on(self) -> tuple[list[_Rule], dict[str, list["_Node"]]]:
        """The rules that end here, and the states that each symbol leads to."""
        rules = []
        by_element: dict[str, _Node] = {}
        by_symbol: dict[str, list[_Node]] = {}
        for elements, rule in self.remainders:
            for index, written in enumerate(elements):
                element = written.removesuffix("?")
                if element not in by_element:
                    by_element[element] = _Node()
                    for symbol in element.split("|"):
                        by_symbol.setdefault(symbol, []).append(by_element[element])
                by_element[element].remainders.append((elements[index + 1 :], rule))
                if element == written:
                    break
            else:
                rules.append(rule)
        return rules, by_symbol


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
        self.words.update(pattern.replace("|", " ").replace("?", "").split())
        self._root.remainders.append((pattern.split(), (symbol, build)))

    def parse(
        self,
        words: tuple[str, ...],
        readings: Sequence[Iterable[Terminal]],
        now: Now,
        known: dict[tuple[str, ...], Cell],
    ) -> list[Cell]:
        """Return the symbols that start at each word.

        `known` spares parsing the same words twice.
        """
        chart: list[Cell] = [{}] * (len(words) + 1)
        if len(known) > _MAX_KNOWN_CELLS:
            known.clear()
        # From the right, so that whatever can follow a symbol is known when the symbol is found.
        for start in reversed(range(len(words))):
            window = words[start : start + _MAX_WORDS]
            if window not in known:
                known[window] = self._cell(chart, start, readings[start], now)
            chart[start] = known[window]
        return chart

    def _cell(self, chart: list[Cell], start: int, readings: Iterable[Terminal], now: Now) -> Cell:
        cell: Cell = {}
        first_states = self._root.ways_on[1]
        agenda = [(symbol, 1, value) for symbol, value in readings]
        for symbol, size, value in agenda:  # grows as rules match
            sizes = cell.setdefault(symbol, {})
            if size in sizes and not _is_surer(value, sizes[size]):
                continue
            sizes[size] = value
            if symbol in first_states:
                values = () if value is None else (value,)
                states = [(node, size, values) for node in first_states[symbol]]
                _advance(states, chart, start, now, agenda)
        return cell


def _is_surer(new: object, old: object) -> bool:
    return getattr(old, "doubt", None) is not None and getattr(new, "doubt", None) is None


def _advance(
    states: list[Any], chart: list[Cell], start: int, now: Now, found: list[tuple[str, int, object]]
) -> None:
    """Follow each (node, size, values) through the chart, adding what matches to `found`."""
    for node, size, values in states:  # grows as patterns advance
        rules, by_symbol = node.ways_on
        for symbol, build in rules:
            try:
                result = build(now, *values)
            except (ValueError, OverflowError):  # 30 February, or beyond the year 9999
                continue
            if result is not None and getattr(result, "spans", True):
                found.append((symbol, size, result))
        following = chart[start + size]
        if by_symbol.keys().isdisjoint(following):
            continue
        for symbol in following:
            if symbol not in by_symbol:
                continue
            for more, value in following[symbol].items():
                if size + more <= _MAX_WORDS:
                    longer = values if value is None else (*values, value)
                    states += [(child, size + more, longer) for child in by_symbol[symbol]]


GRAMMAR = Grammar()
