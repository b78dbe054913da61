"""Correcting a cue's unknown words to words that its namespace holds."""

from collections.abc import Iterable

from agidb._base.english import STOP_WORDS
from agidb._encode.passages import is_spellable
from agidb._encode.words import Word, stem
from agidb._store.index import postings, spellings
from agidb._store.store import Snapshot

_MAX_CORRECTIONS = 16
_SHORTEST = 4  # nearly every shorter word is one edit from another
_SHORTEST_WITH_WRONG_START = 6


def corrections(snapshot: Snapshot, unknown: Iterable[str]) -> dict[str, str]:
    """Return the commonest word that is one edit from each, where there is one."""
    found = {}
    for word in [word for word in unknown if is_spellable(word)][:_MAX_CORRECTIONS]:
        near = spellings.near(snapshot, word) if len(word) >= _SHORTEST else set()
        if word in near:  # a speaker's name, which is in no text
            continue
        meant = sorted(other for other in near if _is_likely_typo(word, other))
        if meant:
            counts = postings.counts(snapshot, map(stem, meant)) if len(meant) > 1 else {}
            found[word] = max(meant, key=lambda other: counts.get(stem(other), 0))
        elif swapped := _swaps(word) & STOP_WORDS:
            found[word] = min(swapped)
    return found


def corrected(text: str, placed: list[tuple[int, Word]], corrections: dict[str, str]) -> str:
    parts, done = [], 0
    for start, word in placed:
        if meant := corrections.get(word.folded):
            clitic = "'s" * word.text.endswith(("'s", "’s"))
            parts += [text[done:start], meant.title() if word.text[0].isupper() else meant, clitic]
            done = start + len(word.text)
    return "".join([*parts, text[done:]])


def _is_likely_typo(typed: str, meant: str) -> bool:
    if typed[0] != meant[0] and len(typed) < _SHORTEST_WITH_WRONG_START:
        return meant == typed[1] + typed[0] + typed[2:]
    same = next((at for at, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    if same is None:
        return abs(len(typed) - len(meant)) == 1
    a, b = typed[same:], meant[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _swaps(word: str) -> set[str]:
    return {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}
