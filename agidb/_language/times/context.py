"""Reads the words around an expression: is it a time at all, and is it past or to come?"""

import re
from functools import cached_property

from agidb._base.english import word_set
from agidb._language.times.lexicon import AMBIGUOUS, WEEKDAYS
from agidb._language.times.spans import Direction, Doubt

_REACH = 120  # characters; a fixed window keeps long sentences linear
_WORD = re.compile(r"[^\W_]+(?:['’][a-z]+)?|\S")
_LETTERS = re.compile("[a-z]+(?:'[a-z]+)?")
_SENTENCE_END = re.compile(r"[.!?;]\s|\n\n")

_WILL = word_set(
    "will won't shall gonna let's tomorrow upcoming due deadline plan plans planning hope hoping "
    "remind schedule book expires going"
)
_DID = word_set(
    "was were wasn't weren't did didn't had went saw met came got took made said told left gave "
    "bought sold ate drank ran flew drove wrote spoke began broke found lost won paid sent spent "
    "felt heard knew thought brought built caught taught fell sang swam slept woke wore threw "
    "held kept became chose been born ago quit sat stood rode drew grew forgot"
)
_NOT_VERBS = word_set("need speed feed indeed bed red shed seed hundred wed fred ted ahmed united")
_BE = word_set("am is are be i'm it's we're they're you're he's she's get gets getting")
_ARRANGED = word_set(
    "scheduled rescheduled planned booked postponed pushed delayed set slated moved reserved"
)
_PRESENT = word_set("is are it's starts begins")
_BOOKED = word_set("booked reserved scheduled")
_TENSED = _WILL | _DID | _ARRANGED
_HAVE = word_set("have has haven't hasn't i've we've you've they've")
_PARTICIPLES = word_set(
    "been had known held kept run taught driven worn seen done spoken led eaten"
)
_STREETS = word_set("street st road rd avenue lane")

_PREPOSITIONS = word_set(
    "in on since from until till til by before after during for of around about through "
    "throughout over between last next this early late mid"
)
_YEAR_LEADS = word_set(
    "in since from until till til before after during between around circa throughout by "
    "through for of year starting earlier later prior as pre post up ending > <"
)
_DAY_LEADS = word_set("on by until till since from before after between due dated date starting")
_CLOCK_LEADS = _DAY_LEADS | word_set("at @ around about to for is it's")
_FUNCTION_WORDS = word_set(
    "i we you he she they it my our your his her their its the a an this that there and or but "
    "so when while with without at in on to for from as by after before because if is was were "
    "are will would did do does had has have then too also though right please i'm i'll i've we're "
    "we'll it's who which what where how until during under near not only alone all everyone"
)
_OWNERS = word_set("my our your his her their its the a")
_MEASURES = word_set(
    "px pixels bytes bits kb mb gb ms seconds steps times words lines rows items people points "
    "calories miles km meters metres feet dollars euros pounds error port"
)
# With no tense shown, these make "in a week" how long something takes, or a rate.
_FEATS = word_set("read cut put hit beat learn learnt once twice times hours days")
_WISHES = word_set("wants wanted likes liked used started decided refuses refused allowed is was")
_HABITS = word_set("every each")


class Surroundings:
    """The lower-case words of an expression and of its sentence on either side."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._head = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]
        self._tail = _SENTENCE_END.split(text[end : end + _REACH], maxsplit=1)[0]
        self._spelling = text[start:end]
        self._glued = text[end : end + 1]
        self._inside = _words(self._spelling)
        # Most expressions are settled by the nearest words, so the rest are cut up on demand.
        before, after = self._head.rsplit(None, 1), self._tail.split(None, 1)
        self._previous = _words(before[-1])[-1] if before else ""
        self._next = _words(after[0])[0] if after else ""
        self._next_is_capital = bool(after) and after[0][0].isupper()

    @cached_property
    def _before(self) -> list[str]:
        return _words(self._head)

    @cached_property
    def _after(self) -> list[str]:
        return _words(self._tail)

    def confirms(self, doubt: Doubt | None) -> bool:
        """Return whether the expression is a time here."""
        if self._previous in _HABITS or self._previous == "version" or self._is_idiom():
            return False
        if (
            doubt is None
            and len(self._inside) == 1
            and self._inside[0].removesuffix("'s") in AMBIGUOUS
        ):
            doubt = Doubt.WORD
        if doubt is None or doubt is Doubt.MISMATCH:
            return True
        if doubt is Doubt.LENGTH:
            return self._is_present_perfect()
        if doubt is Doubt.AHEAD:
            tense = self.tense()
            return tense == "future" if tense else _FEATS.isdisjoint(self._before[-5:])
        if doubt is Doubt.ELLIPSIS:
            return not self._next[:1].isalnum()
        if doubt is Doubt.TO_DATE:
            is_total = self._previous.endswith(("ed", "s")) and self._previous not in _WISHES
            return is_total and not self._next[:1].isalnum()
        if doubt is Doubt.COUNT:
            return self._ends_phrase()
        if doubt is Doubt.WORD:
            return self._is_name_of_time()
        return self._is_number_of_time(doubt)

    def _is_present_perfect(self) -> bool:
        """Return whether the verb reaches up to now, as in "has lived" but not "has a meeting"."""
        for index, word in enumerate(self._before):
            if word in _HAVE or word.endswith("'s"):
                verbs = self._before[index + 1 : index + 3]
                if any(verb in _PARTICIPLES or verb.endswith("ed") for verb in verbs):
                    return True
        return False

    def _is_idiom(self) -> bool:
        first, last = self._inside[0], self._inside[-1]
        if first == "new" and self._previous in ("chinese", "lunar", "jewish", "persian"):
            return True
        if last == "quarter" and self._next == "of" and self._after[1:2] in (["the"], ["a"]):
            return True  # "the last quarter of the game"
        if self._next in _STREETS and self._next_is_capital:
            return True
        if last == "may" and self._spelling.endswith("may"):  # "this may help", "all 3 may fail"
            is_dated = self._previous in _PREPOSITIONS or "of" in self._inside or first == "in"
            return self._next.isalpha() and not is_dated and first not in _PREPOSITIONS - {"this"}
        if first in ("march", "sat", "may") and self._spelling.islower() and len(self._inside) == 2:
            return self._previous not in _PREPOSITIONS and not self._ends_phrase()  # "march 5 km"
        if first in ("last", "next") and self._previous in ("my", "his", "her", "our", "their"):
            return last == "day" or self._next in ("at", "of", "in")  # "my last year at school"
        return self._inside == ["at", "the", "end", "of", "the", "day"]

    def _ends_phrase(self) -> bool:
        """Return False before a noun, which would make a number a count: "in 2000 steps"."""
        word = self._next
        return not word[:1].isalnum() or word in _FUNCTION_WORDS or word in _DID

    def _is_name_of_time(self) -> bool:
        lead = self._inside[0] if self._inside[0] in _PREPOSITIONS else self._previous
        if lead == "the" and len(self._before) > 1 and self._spelling.isalpha():
            lead = self._before[-2] if self._inside[0] in ("april", "june", "august") else lead
        name = self._inside[-1]
        if name == "may" and lead == "this":
            return self._spelling.endswith("May")
        if name.endswith("'s") or (name in ("fall", "spring") and self._next in ("of", "boot")):
            return False
        if name in ("sat", "sun", "wed", "mon"):
            return lead in _DAY_LEADS and (self._ends_phrase() or self._spelling[-3].isupper())
        if name in ("summer", "winter", "autumn", "weekend"):
            return lead in _PREPOSITIONS or lead in ("at", "all")
        if lead in ("for", "of", "about", "by", "from", "to"):  # these also lead to people
            is_month = name in ("may", "march", "april", "june", "august", "sep", "dec")
            is_arranged = not _ARRANGED.isdisjoint(self._before) or "due" in self._before
            return is_month and ((name in ("march", "sep", "dec") and lead != "to") or is_arranged)
        return lead in _PREPOSITIONS

    def _is_number_of_time(self, doubt: Doubt) -> bool:
        leads = {self._previous, self._inside[0]}
        if self._previous == "-" or self._glued in ("%", "°"):
            return False
        if doubt is Doubt.YEAR:
            return self._is_year(leads)
        if doubt is Doubt.CLOCK:
            return not leads.isdisjoint(_CLOCK_LEADS)
        if doubt is Doubt.GENERIC:
            is_led = not leads.isdisjoint(("in", "for", "during", "of", "from", "since"))
            is_decade = self._inside[-1].endswith("s")
            if is_decade and "'" in self._inside:
                return True
            return is_led and (
                (is_decade and "the" in self._inside) or not self._next[:1].isalnum()
            )
        if doubt is Doubt.DOTTED:
            is_alone = not self._previous and not self._next and "." not in self._spelling
            return is_alone or not leads.isdisjoint(
                _DAY_LEADS - {"from", "since", "before", "after"}
            )
        first = self._inside[0]
        if doubt is Doubt.ORDINAL and first in WEEKDAYS and first not in AMBIGUOUS:
            return self._ends_phrase()
        is_alone = not self._before and not self._next[:1].isalnum()
        is_led = not leads.isdisjoint(_DAY_LEADS) or self._previous == "back" or is_alone
        if doubt is Doubt.ORDINAL and self._inside[-1].isalpha() and self._next == "and":
            return False  # "on the first and last page"
        return is_led and self._ends_phrase()

    def _is_label_or_subject(self) -> bool:
        """Return whether a year stands as in "my 2019 taxes" or "2019 was hard"."""
        if self._previous in _OWNERS:
            return self._next.isalpha() and self._next not in _MEASURES
        return not self._before and self._next in ("was", "is", "will", "has", "saw")

    def _is_year(self, leads: set[str]) -> bool:
        years = [int(word) for word in self._inside if len(word) == 4 and word.isdecimal()]
        if years and 1900 < years[0] < 2040 and years != [2000] and self._is_label_or_subject():
            return True
        if self._next_is_capital and self._next not in _FUNCTION_WORDS:
            return "in" in leads or "since" in leads
        is_usual = all(1900 <= year < 2100 for year in years)
        if is_usual and (len(years) == 2 or "or" in self._inside):
            return self._ends_phrase()
        if leads.isdisjoint(_YEAR_LEADS):
            return not self._before and not self._after
        if leads.isdisjoint(("in", "since")):
            is_amount = not leads.isdisjoint(("for", "of", "by")) and years == [2000]
            return is_usual and not is_amount and self._ends_phrase()
        return self._ends_phrase() or (is_usual and years != [2000] and self._next[-1] != "s")

    def tense(self) -> Direction | None:
        """Return the direction of the nearest verb that shows one, looking back first."""
        sentence = f"{self._head} {self._tail}".lower().replace("’", "'")
        has_ending = "ed" in sentence or "'ll" in sentence
        if not has_ending and _TENSED.isdisjoint(_LETTERS.findall(sentence)):
            return None
        if self._previous in ("for", "to") or self._inside[0] in ("until", "till"):
            arranged = _ARRANGED.intersection(self._before)
            if arranged and (self._previous == "to" or arranged != {"moved"}):
                return "future"  # "was postponed to Friday"
        if not _PRESENT.isdisjoint(self._before[-2:]):
            return None  # "she said the scan is on Friday"
        for side, order in ((self._before, -1), (self._after, 1)):
            for index in range(len(side))[::order]:
                word = side[index]
                may_be_verb = word in _TENSED or word.endswith(("ed", "'ll"))
                if may_be_verb and (direction := _direction(side, index)):
                    return direction
        return None


def _words(text: str) -> list[str]:
    text = text.lower()
    return [text] if text.isalnum() else _WORD.findall(text.replace("’", "'"))


def _direction(sentence: list[str], index: int) -> Direction | None:
    word = sentence[index]
    lead = sentence[max(0, index - 2) : index]
    if word in _WILL or word.endswith("'ll"):
        is_noun = bool(lead) and lead[-1] in ("a", "the", "my", "that") and word != "deadline"
        return None if is_noun or not {"was", "were", "did"}.isdisjoint(lead) else "future"
    is_adjective = bool(lead) and lead[-1] in _OWNERS - {"her", "its"}  # "my left eye"
    if is_adjective or _is_arranging(word, lead, sentence[index + 1 : index + 3]):
        return None
    if word in _DID or (word.endswith("ed") and word not in _NOT_VERBS):
        # "Is closed" and "will have finished" are not past.
        is_participle = not _BE.isdisjoint(lead) or any(w.endswith("ll") for w in lead[:1])
        return None if is_participle and word not in ("was", "were", "did") else "past"
    return None


def _is_arranging(word: str, lead: list[str], rest: list[str]) -> bool:
    """Return whether a past form tells of a plan: "I've got an exam", "we booked a cruise"."""
    if word == "got":
        return not _HAVE.isdisjoint(lead) or "ive" in lead or "tickets" in rest
    if word in _BOOKED:
        return {"was", "were", "had"}.isdisjoint(lead) and rest[:1] not in (["it"], ["them"], [])
    return (word, *rest) == ("signed", "up", "for") or (word, *rest[:1]) == ("registered", "for")
