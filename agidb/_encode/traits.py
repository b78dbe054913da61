"""Cheap marks on a passage that help to rank it. They are stored, one bit each."""

from agidb._base.english import FIRST_PERSON, SECOND_PERSON
from agidb._encode.passages import Passage

ASKS, ENDS_ASKING, OF_SELF, OF_LISTENER, NAMES_TIME, HAS_NUMBER, HAS_NAME = (
    1 << n for n in range(7)
)

_QUESTION_MARKS = frozenset("?？؟")
_TRAIT_OF = {
    **dict.fromkeys(_QUESTION_MARKS, ASKS),
    **dict.fromkeys(FIRST_PERSON, OF_SELF),
    **dict.fromkeys(SECOND_PERSON, OF_LISTENER),
}


def traits_of(passage: Passage) -> int:
    """Return a passage's traits, except NAMES_TIME, which takes the date finder."""
    words, traits, ending = passage.words, 0, ""
    for word in words:
        traits |= HAS_NUMBER if word.folded[:1].isdigit() else _TRAIT_OF.get(word.folded, 0)
        if word.ends_sentence:
            ending = word.text
    for at in passage.content:
        if at and words[at].text[0].isupper() and words[at].term:
            traits |= HAS_NAME * (not words[at - 1].ends_sentence and words[at - 1].text != ",")
    return traits | ENDS_ASKING * (ending in _QUESTION_MARKS)
