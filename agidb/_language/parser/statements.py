"""What a frame makes of a clause, before names and times are resolved."""

from enum import Enum, auto

from agidb._language.parser.phrases import Phrase
from agidb._language.parser.tokens import CONTENT, FUNCTION, TIME, Token
from agidb.types._frozen import frozen


class Aspect(Enum):
    """How the tense of a clause bears on whether its statement holds now."""

    STATE = auto()
    """Holds at the time spoken of: "lives in", "lived in"."""
    CHANGE = auto()
    """Holds from the time spoken of: "moved to"."""
    DECISION = auto()
    """A change that holds once it is announced: "we are switching to"."""
    LASTING = auto()
    """Holds whatever the tense, and its dates do not bound it: "was born in"."""


@frozen
class Statement:
    subject: Phrase
    predicate: str
    object: Phrase | None
    """None, in a negated statement, is every object."""
    aspect: Aspect = Aspect.STATE
    negated: bool = False
    """By the meaning of the verb ("quit", "hate"), apart from any "not" in the clause."""


# The part that a question asks for. It passes for a name, or for a time, wherever one may stand.
GAP = Token("<Gap>", "<gap>", CONTENT)
TIME_GAP = Token("<gap>", "<gap>", TIME)
# The person last spoken of, or else the speaker: the patient in "the test showed no allergy".
WHOEVER = Token("whoever", "whoever", FUNCTION)


def is_gap(phrase: Phrase) -> bool:
    return phrase.core[0].word == GAP.word


def phrase_of(text: str) -> Phrase:
    return Phrase([Token(text, text.lower(), CONTENT)])
