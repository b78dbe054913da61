"""The spelling-blind form of a name. Near names, such as P-201 and P-207, keep different keys."""

import functools
import re

from agidb._base.english import AMOUNT, ARTICLES, TITLES
from agidb._encode.words import fold, stem

_MINOR_WORDS = ARTICLES | {"of", "and", "for", "&", "de"}
_TITLES = TITLES | {"professor", "doctor", "sir", "aunt", "uncle"}
_BREAK = re.compile(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])")
_SILENT = re.compile(r"'s\b|'|(?<=[^\W\d])(?:\.(?=[^\W\d])|-(?=\d))")
_MIN_ACRONYM = 3


@functools.lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return a name without case, accents, punctuation or a leading article."""
    chunks = (_SILENT.sub("", chunk) for chunk in _BREAK.split(fold(name)))
    words = [word for chunk in chunks if (word := chunk.strip('"“”()[],;:!?').rstrip("."))]
    if len(words) > 1 and words[0] in ARTICLES:
        del words[0]
    return " ".join(words) or name.strip()


@functools.lru_cache(maxsize=4096)
def key_terms(key: str) -> tuple[str, ...]:
    return tuple(map(stem, key.split()))


def head_term(key: str) -> str:
    """Return the stem that says what kind of thing it is: "coffee cake" is a cake."""
    return key_terms(key)[-1] if key else ""


def without_amount(key: str) -> str:
    """Drop a leading amount, so that "20 mg of citalopram" becomes "citalopram"."""
    amount = AMOUNT.match(key)
    return key[amount.end() :].removeprefix(" of").strip() or key if amount else key


def first_name(name: str) -> str | None:
    """Return the first name, if `name` looks like a person's full name."""
    words = [word for word in name.split() if name_key(word) not in _TITLES]
    whole = 2 <= len(words) <= 4 and words[0].istitle() and words[-1][0].isupper()
    return words[0] if whole and words[0].isalpha() else None


def acronym(name: str) -> str | None:
    """Return the initials of a capitalised name, if there are enough to stand for it."""
    initials = [word[0] for word in name.split() if word.lower() not in _MINOR_WORDS]
    spelt = "".join(initials)
    return spelt if len(spelt) >= _MIN_ACRONYM and all(map(str.isupper, initials)) else None
