"""The kinds of fact, and the mapping of any wording onto one of them.

Supersession works on (subject, predicate). So wordings that update the same thing must share a
predicate, and a doubtful wording is safer as a new predicate than as a known one.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

import numpy as np

from agidb._base.english import word_set
from agidb.types.extraction import Predicate


def _one(name: str, wordings: str = "", ended_by_not: str = "") -> Predicate:
    return Predicate(name, True, _listed(wordings), _listed(ended_by_not))


def _many(name: str, wordings: str = "", ended_by_not: str = "") -> Predicate:
    return Predicate(name, False, _listed(wordings), _listed(ended_by_not))


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split(", ")) if text else ()


BUILT_IN: tuple[Predicate, ...] = (
    _one("lives_in", "resides in, lives at, moved to, relocated to, settled in, residence"),
    _one("comes_from", "is from, hails from, grew up in, raised in, hometown"),
    _one("born_in", "birthplace, place of birth"),
    _one("works_at", "works for, employed by, employed at, employee of, employer, workplace"),
    _one("works_as", "employed as, job, job title, profession, occupation"),
    _one("studies_at", "enrolled at, student at"),
    _one("married_to", "spouse, spouse of", "dating"),
    _one("dating", "going out with, in a relationship with"),
    _one("manager", "reports to, boss, supervisor, line manager"),
    _one("age", "years old"),
    _one("name", "goes by, is called"),
    _one("drives", ended_by_not="owns, has"),
    _one("located_in", "located at, situated in, headquartered in, location"),
    _one("scheduled_for", "scheduled on, postponed to, rescheduled to, takes place on, due on"),
    _one("runs_on", "hosted on, deployed on, deployed to"),
    _one("written_in", "implemented in, coded in"),
    _one("price", "costs"),
    _many("is", "is a"),
    _many("has", ended_by_not="owns"),
    _many("owns", "possesses, bought, purchased, owner of", "has"),
    _many("likes", "loves, enjoys, adores, fond of, fan of", "drinks, eats, plays, does"),
    _many("prefers", ended_by_not="likes, drinks, eats, uses"),
    _many("allergic_to", "allergy, has an allergy to, intolerant to"),
    _many("afraid_of", "scared of, terrified of, fears"),
    _many("speaks", "fluent in"),
    _many("studies", "learns, majors in"),
    _many("graduated_from", "alumnus of"),
    _many("teaches"),
    _many("eats"),
    _many("drinks"),
    _many("plays"),
    _many("takes"),
    _many("does", "practises, practices, hobby"),
    _many("uses", "utilizes, utilises, built with"),
    _many("depends_on", "relies on, requires"),
    _many("works_on"),
    _many("leads", "heads, in charge of, responsible for, maintains"),
    _many("member_of", "belongs to"),
    _many("owes", "in debt to"),
    _many("knows"),
    _many("met"),
    _many("visited", "travelled to, traveled to"),
    _many("recommends"),
)

# A denial of the second calls off a plan of the first. So does staying where one is.
PLANS = {
    "lives_in": "plans_to_live_in",
    "works_at": "plans_to_work_at",
    "works_as": "plans_to_work_as",
    "studies_at": "plans_to_study_at",
    "married_to": "plans_to_marry",
    "member_of": "plans_to_join",
    "owns": "plans_to_buy",
}
STAYING = "plans_to_stay_at"

# A new amount of one thing replaces the old: "20 mg of citalopram".
MEASURED = ("takes", "drinks", "eats")

# A break-up or a divorce ends these, for the person whom it names.
PARTINGS = ("dating", "married_to")
UNWED_PARTNERS = (
    "boyfriend",
    "girlfriend",
    "partner",
    "fiance",
    "fiancee",
    "fiancé",
    "fiancée",
    "engaged_to",
)
WED_PARTNERS = ("husband", "wife")

# Kin, partners and pets, for whom "my sister" stands. Each word comes with its synonyms.
KIN = {
    word: entry.split(":")
    for entry in word_set(
        """aunt boyfriend brother cat cousin daughter dog father:dad fiance fiancee girlfriend
        granddaughter grandfather:grandad:grandpa grandmother:grandma:granny grandson hamster horse
        husband kitten mother:mum:mom nephew niece parrot partner puppy rabbit sister son stepdad
        stepmom uncle wife"""
    )
    for word in entry.split(":")
}

# People and animals, as in "my ... is Ana".
SINGLE_ROLES = word_set(
    """accountant adviser advisor assistant babysitter barber boss boyfriend captain ceo cfo chair
    cleaner coach contact coo counsellor counselor cto dad dentist dermatologist director doctor
    electrician father fiance fiancee girlfriend gp hairdresser husband landlady landlord lawyer
    lead maintainer manager mechanic mentor mom mother mum nanny optician owner partner
    pediatrician paediatrician pharmacist physician physio physiotherapist plumber president
    psychiatrist secretary solicitor spouse supervisor therapist trainer tutor vet wife"""
)
# Settings and details, as in "the ... is 4417".
SINGLE_ATTRIBUTES = word_set(
    """address age airline alarm allowance anniversary balance bank bedtime birthday branch browser
    budget capacity capital carrier ci city code color colour combination cost count currency
    database date deadline default diet domain dosage dose duration editor email endpoint extension
    fee floor format framework frequency gate gym handle headcount height host hostname hotel id
    insurer interval ip key language length level licence license limit locale location login major
    mileage model mortgage name nationality nickname number orm passcode passphrase password path
    period pharmacy phone pin plan plate policy port postcode price priority pronouns provider quota
    rate region registrar rent retention role room salary score seat size sla speed spot
    status supplier surname target team temperature theme threshold time timeout timezone title ttl
    type url username value vendor venue version weight zone"""
)
# Things of which "my ... is a Volvo" implies that there is one.
_SINGLE_BELONGINGS = word_set("bike car commute desk laptop locker office school supermarket")
_SINGLE_MODIFIERS = frozenset({"favorite", "best", "main", "primary", "default", "preferred"})
_SPELLINGS = {"favourite": "favorite", "fave": "favorite", "fav": "favorite", "colour": "color"}

_FILLERS = word_set("a an the is am are was were be been being has have had currently")
_IRREGULAR = dict(
    pair.split(":")
    for pair in word_set(
        """am:is are:is ate:eat be:is bought:buy came:come did:do does:do drank:drink drove:drive
        goes:go grew:grow had:has have:has knew:know learnt:learn led:lead met:meet ran:run
        spoke:speak taught:teach took:take was:is were:is"""
    )
)

# To an encoder, "moved from" is as near to "moved to" (0.88) as any paraphrase is. So the words
# that turn a relation round are compared literally, and only the rest by meaning.
_PREPOSITIONS = word_set("about against as at by for from in into near of on out to under with")
_REVERSERS = word_set(
    """cannot ex former formerly hopes might never no non not past plans previous previously sold
    stopped t used wants will without would"""
)
_MIN_COSINE = 0.77
_MIN_MARGIN = 0.15  # over the nearest wording of any other predicate


class Ontology:
    """The built-in predicates and the user's own. Threads may share one.

    Args:
        extra: Predicates to add. One that has a built-in's name, as its name or as a wording,
            replaces that built-in.
        embed: A function from words to a vector, to match the wordings that no predicate lists.
    """

    def __init__(
        self,
        extra: Iterable[Predicate] = (),
        embed: Callable[[str], np.ndarray] | None = None,
    ) -> None:
        own = tuple(extra)
        self._by_name = {predicate.name: predicate for predicate in (*BUILT_IN, *own)}
        self._by_wording: dict[str, Predicate] = {}
        self._by_stems: dict[str, Predicate] = {}
        for predicate in (*BUILT_IN, *own):
            target = predicate if predicate in own else _override(predicate, own)
            for wording in (*predicate.wordings, predicate.name):
                self._by_wording[" ".join(_words(wording))] = target
                self._by_stems[_stems(_words(wording))] = target
        self.is_extended = bool(own)
        self._embed = embed
        self._cached_lookup = lru_cache(maxsize=4096)(self._lookup)
        self._cached_resolve = lru_cache(maxsize=4096)(self._resolve)

    @property
    def predicates(self) -> tuple[Predicate, ...]:
        """Every predicate, built in or added."""
        return tuple(self._by_name.values())

    def resolve(self, wording: str) -> Predicate:
        """Return the predicate that a wording means, or a new one if it means none of them.

        A listed wording matches in any case or tense. With `embed`, another wording matches the
        nearest listed one if their cosine is at least 0.77, and 0.15 ahead of any other predicate.
        Both must end in the same preposition, and a word such as "not" or "former" prevents it.

        Args:
            wording: A way to say a predicate, such as "resides in".
        """
        return self._cached_resolve(wording)

    def lookup(self, wording: str) -> Predicate | None:
        """Return the predicate that lists this wording, in any case or tense. Never embeds.

        Args:
            wording: A way to say a predicate, such as "resides in".
        """
        return self._cached_lookup(wording)

    def get(self, name: str) -> Predicate:
        """Return the predicate of a name that `resolve` gave, now or in an earlier process.

        Args:
            name: The predicate's name.
        """
        if known := self._by_name.get(name):
            return known
        # "I'm not married to Tom" leaves him my boyfriend.
        enders = PARTINGS if name in WED_PARTNERS else ("dating",) * (name in UNWED_PARTNERS)
        return Predicate(name, _names_one_thing(name.split("_")), (), enders)

    def _lookup(self, wording: str) -> Predicate | None:
        words = _words(wording)
        if exact := self._by_wording.get(" ".join(words)):
            return exact
        if not words or (len(words) == 1 and _names_one_thing(words)):
            return None  # the noun "date" is not the verb of "dating"
        return self._by_stems.get(_stems(words))

    def _resolve(self, wording: str) -> Predicate:
        words = _words(wording)
        known = self.lookup(wording) or self._nearest(words)
        while len(words) > 1 and words[0] in _FILLERS and words[1] not in _PREPOSITIONS:
            del words[0]
        return known or self.get("_".join(words) or wording.strip())

    def _nearest(self, words: list[str]) -> Predicate | None:
        if self._embed is None or not words:
            return None
        if _names_one_thing(words) or not _REVERSERS.isdisjoint(words):
            return None
        cosines = self._wording_vectors @ self._unit_vector(" ".join(words))
        ranked = sorted(zip(cosines.tolist(), self._by_wording, strict=True), reverse=True)
        best, wording = ranked[0]
        predicate = self._by_wording[wording]
        rival = next(cosine for cosine, other in ranked if self._by_wording[other] != predicate)
        is_clear = best >= _MIN_COSINE and best - rival >= _MIN_MARGIN
        return predicate if is_clear and _ending(words) == _ending(wording.split()) else None

    @cached_property
    def _wording_vectors(self) -> np.ndarray:
        return np.stack([self._unit_vector(wording) for wording in self._by_wording])

    def _unit_vector(self, wording: str) -> np.ndarray:
        assert self._embed is not None
        vector = np.asarray(self._embed(wording), dtype=np.float32)
        return vector / (float(np.linalg.norm(vector)) or 1.0)


def _override(built_in: Predicate, own: tuple[Predicate, ...]) -> Predicate:
    """Return the user's predicate that has the name of a built-in one, or else the built-in."""
    name = _stems(_words(built_in.name))
    for predicate in reversed(own):
        if any(_stems(_words(w)) == name for w in (predicate.name, *predicate.wordings)):
            return predicate
    return built_in


def _words(wording: str) -> list[str]:
    parts = re.split(r"[\s_\-'’.,:;!?/()]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", wording))
    return [_SPELLINGS.get(word, word) for word in map(str.casefold, parts) if word]


def _stems(words: list[str]) -> str:
    content = [word for word in words if word not in _FILLERS] or words[:1]
    return " ".join(_uninflected(_IRREGULAR.get(word, word)) for word in content)


def _uninflected(word: str) -> str:
    """Strip inflection only. A full stemmer joins the converses "employer" and "employs"."""
    if word in _PREPOSITIONS or len(word) < 3:
        return word
    stem = re.sub(r"(?<=..)(?:ing|ed|es|(?<!s)s|e)$", "", word)
    return re.sub(r"(.)\1$", r"\1", stem).replace("y", "i")


def _ending(words: list[str]) -> str:
    return words[-1] if words and words[-1] in _PREPOSITIONS else ""


def _names_one_thing(words: list[str]) -> bool:
    head = words[-1]
    if head in SINGLE_ROLES or head in SINGLE_ATTRIBUTES or head in _SINGLE_BELONGINGS:
        return True
    if head in ("teacher", "instructor") and len(words) > 1:  # one for each subject
        return True
    return words[0] in _SINGLE_MODIFIERS and not _ending(words)
