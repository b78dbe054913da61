"""A small bottom-up parser, which lets the grammar be written as patterns over words.

A pattern is a sequence of elements. `MONTH` matches a symbol and passes its value to the rule's
function; `of|in` matches one of those words; `the?` is optional. When two rules make the same
symbol from the same words, the one that needs fewer steps wins, unless its value is in doubt.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from agidb._language.times.spans import Now, When

Build = Callable[..., object]
"""Takes `Now` and the symbols' values. None, or an error from the calendar, means no match."""

Cell = dict[str, dict[int, Any]]
"""What starts at one word: symbol -> how many words it covers -> value."""

Item = tuple[str, int, object]
"""A symbol that was found, how many words it covers, and its value."""

_B = TypeVar("_B", bound=Build)

# Bounding an expression bounds the work at each word, which keeps parsing linear.
_MAX_WORDS = 20
_MAX_KNOWN_CELLS = 512

_Rule = tuple[str, Build | None]  # with no function, the value is that of the one symbol


class _State:
    """What is left of the patterns after some symbols. It grows when first reached, as few are."""

    __slots__ = ("remainders", "ways_on")

    def __init__(self) -> None:
        self.remainders: list[tuple[list[str], _Rule]] = []
        self.ways_on: tuple[list[_Rule], dict[str, _State]] | None = None

    def grown(self) -> tuple[list[_Rule], dict[str, "_State"]]:
        """Return the rules that end here, and the state that each symbol leads to."""
        rules = []
        by_symbol: dict[str, _State] = defaultdict(_State)
        for elements, rule in self.remainders:
            for index, element in enumerate(elements, 1):
                remainder = elements[index:], rule
                for symbol in element.removesuffix("?").split("|"):
                    by_symbol[symbol].remainders.append(remainder)
                if element[-1] != "?":
                    break
            else:
                rules.append(rule)
        self.ways_on = rules, by_symbol
        return self.ways_on


class Grammar:
    """A set of rules, and the words that they mention."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self._root = _State()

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
        for pattern in patterns:
            self._add(symbol, pattern, None)

    def _add(self, symbol: str, pattern: str, build: Build | None) -> None:
        self.words.update(pattern.replace("|", " ").replace("?", "").split())
        self._root.remainders.append((pattern.split(), (symbol, build)))

    def parse(
        self,
        words: tuple[str, ...],
        readings: Sequence[Iterable[Item]],
        now: Now,
        known: dict[tuple[str, ...], Cell],
    ) -> list[Cell]:
        """Return the symbols that start at each word.

        `known` spares parsing the same words twice.
        """
        chart: list[Cell] = [{}] * (len(words) + 1)
        if len(known) > _MAX_KNOWN_CELLS:
            known.clear()
        first_states = (self._root.ways_on or self._root.grown())[1]
        # From the right, so that whatever can follow a symbol is known when the symbol is found.
        for start in reversed(range(len(words))):
            window = words[start : start + _MAX_WORDS]
            if (cell := known.get(window)) is None:
                cell = known[window] = _cell(first_states, chart, start, [*readings[start]], now)
            chart[start] = cell
        return chart


def _cell(
    first_states: dict[str, _State], chart: list[Cell], start: int, found: list[Item], now: Now
) -> Cell:
    cell: Cell = {}
    for symbol, size, value in found:  # grows as rules match
        if symbol not in cell:
            cell[symbol] = {size: value}
        elif size not in cell[symbol] or _is_surer(value, cell[symbol][size]):
            cell[symbol][size] = value
        else:
            continue
        if symbol in first_states:
            values = () if value is None else (value,)
            _advance([(first_states[symbol], size, values)], chart, start, now, found)
    return cell


def _is_surer(new: object, old: object) -> bool:
    return getattr(old, "doubt", None) is not None and getattr(new, "doubt", None) is None


def _advance(states: list[Any], chart: list[Cell], start: int, now: Now, found: list[Item]) -> None:
    """Follow each (state, size, values) through the chart, adding what matches to `found`."""
    for state, size, values in states:  # grows as patterns advance
        rules, by_symbol = state.ways_on or state.grown()
        for symbol, build in rules:
            try:
                result = build(now, *values) if build else values[0]
            except (ValueError, OverflowError):  # 30 February, or beyond the year 9999
                continue
            if result is not None and (type(result) is not When or result.spans):
                found.append((symbol, size, result))
        following = chart[start + size]
        for symbol in following:
            if symbol in by_symbol:
                for more, value in following[symbol].items():
                    if size + more <= _MAX_WORDS:
                        longer = values if value is None else (*values, value)
                        states.append((by_symbol[symbol], size + more, longer))


GRAMMAR = Grammar()
