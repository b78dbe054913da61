"""The words that decide whether two like statements agree. All but stop words are stems."""

from agidb._encode.english import STOP_WORDS
from agidb._encode.words import stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(word if word in STOP_WORDS else stem(word) for word in words.split())


NEGATIONS = _stems(
    """not no never none nobody nothing neither nor without quit stop cease false untrue wrong nicht
    kein keine nie jamais nunca nao niet не нет ни नहीं 不 没 沒 未 无 無 非"""
)
HEDGES = _stems("maybe might perhaps probably possibly if would wish hope plan should think want")
PAST = _stems("formerly previously former")
NUMBERS = {
    word: str(value)
    for series in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
        " fifteen sixteen seventeen eighteen nineteen twenty",
        "nil once twice thrice",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for value, word in enumerate(series.split())
}
LARGE_NUMBERS = _stems(
    "thirty forty fifty sixty seventy eighty ninety hundred thousand million billion dozen half"
)
SIGNS = frozenset("-−$€£¥₹")
OPERATORS = frozenset("<>=+#*&|≤≥≠")
ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th"})

# Like names, these are never each other's synonyms, though an encoder finds them alike.
VALUES = _stems(
    """monday tuesday wednesday thursday friday saturday sunday january february march april june
    july august september october november december spring summer autumn winter today tomorrow
    yesterday tonight noon midnight pm minute hour week month year red orange yellow green blue
    purple pink brown black white grey left right north south east west mother father sister
    brother wife husband son daughter aunt uncle euro dollar pound kb mb gb kg mg km mile he she
    they his her"""
)
# Adding one of these changes what is said.
VALUES |= _stems(
    """before after until since over under above below only except unless but against off almost
    nearly hardly barely rarely seldom sometimes partly too less fewer least half fake old new"""
)
SPEAKER = frozenset({"i", "me", "my", "mine", "myself"})

# A capital at the start of a sentence may be a name's, unless the word is one of these.
FILLERS = _stems(
    """actually always anymore apparently big currently daily definitely every everyone generally
    happen honestly locate longer lot much normally note now often please quite really remember
    reminder still total truly typically usually use"""
)
CHATTER = _stems(
    """thanks thank ok okay yes yeah yep sure hi hey hello bye goodbye wow oh sorry congrats
    congratulations haha lol cheers you your yours"""
)
SYMMETRIC = frozenset({"and", "or", "is", "are", "was", "were", "with"})

_SYNONYM_WORDS = """
    like love enjoy adore prefer fan fond favourite favorite best preference; hate dislike detest;
    food cuisine dish; live reside based; work employ job; call name; need require must;
    buy purchase; begin start; end finish; big large; small little; fast quick; slow sluggish;
    lead head manage; fail break broken; allergic allergy; deploy deployment ship release;
    choose pick select; keep store save; allow permit; meeting meet; flaky unreliable; day daily
"""
SYNONYMS = {word: min(own) for own in map(_stems, _SYNONYM_WORDS.split(";")) for word in own}

_OPPOSITE_WORDS = """
    like love enjoy adore prefer favourite favorite : hate dislike detest loathe avoid;
    up online running : down offline; on enable : off disable; open : close shut lock;
    pass succeed success work : fail failure broken; start begin join : leave end cancel;
    allow permit accept approve : forbid deny ban reject block refuse; buy : sell; win : lose;
    increase rise raise grow : decrease fall reduce drop; add : remove delete; to : from;
    early : late; more high : less low;
    good best : bad worst; fast quick : slow; cheap : expensive; safe : dangerous; full : empty;
    easy : hard difficult; public : private; required must : optional; hot warm : cold;
    big large : small; all always : some sometimes rarely seldom
"""
OPPOSITES = [tuple(map(_stems, pair.split(":"))) for pair in _OPPOSITE_WORDS.split(";")]
UNDOING = ("un", "in", "im", "dis", "non", "de")
