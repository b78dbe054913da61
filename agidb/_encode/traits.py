"""Cheap marks on a passage that help to rank it. They are stored, one bit each."""

from itertools import filterfalse

from agidb._base.english import FIRST_PERSON, SECOND_PERSON
from agidb._encode.passages import Passage

ASKS, ENDS_ASKING, OF_SELF, OF_LISTENER, NAMES_TIME, HAS_NUMBER, HAS_NAME = (
    1 << n for n in range(7)
)

_QUESTION_MARKS = frozenset("?？؟")


def traits_of(passage: Passage) -> int:
    """Return a passage's traits, except NAMES_TIME, which takes the date finder."""
    words = passage.words
    folded = {word.folded for word in words}
    endings = [word.text for word in words if word.ends_sentence]
    named = any(
        not words[at - 1].ends_sentence and words[at - 1].text != ","
        for at in passage.content
        if at and words[at].text[0].isupper() and words[at].term
    )
    return (
        ASKS * (not _QUESTION_MARKS.isdisjoint(folded))
        | ENDS_ASKING * (bool(endings) and endings[-1] in _QUESTION_MARKS)
        | OF_SELF * (not FIRST_PERSON.isdisjoint(folded))
        | OF_LISTENER * (not SECOND_PERSON.isdisjoint(folded))
        | HAS_NUMBER * any(word[:1].isdigit() for word in filterfalse(str.isalpha, folded))
        | HAS_NAME * named
    )
