"""The kinds of fact, and the mapping of any wording onto one of them.

Supersession works on (subject, predicate). So wordings that update the same thing must share a
predicate, and a doubtful wording is safer as a new predicate than as a known one.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
import Stemmer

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
    _one("married_to", "spouse, spouse of"),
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

# People and animals, as in "my ... is Ana".
SINGLE_ROLES = frozenset(
    """accountant adviser advisor assistant babysitter barber boss boyfriend captain ceo cfo chair
    cleaner coach contact coo counsellor counselor cto dad dentist dermatologist director doctor
    electrician father fiance fiancee girlfriend gp hairdresser husband landlady landlord lawyer
    lead maintainer manager mechanic mentor mom mother mum nanny optician owner partner
    pediatrician paediatrician pharmacist physician physio physiotherapist plumber president
    psychiatrist secretary solicitor spouse supervisor therapist trainer tutor vet wife""".split()
)
# Settings and details, as in "the ... is 4417".
SINGLE_ATTRIBUTES = frozenset(
    """address age airline alarm allowance anniversary balance bank bedtime birthday branch budget
    capacity capital carrier city code color colour combination cost count currency database date
    deadline default diet domain dosage dose duration editor email endpoint extension fee floor
    format frequency gate gym handle headcount height host hostname hotel id insurer interval ip
    key language length level licence license limit locale location login major mileage model
    mortgage name nationality nickname number passcode passphrase password path period pharmacy
    phone pin plan plate policy port postcode price priority pronouns provider quota rate region
    rent retention role room salary score seat size sla speed spot stack status surname target
    team temperature theme threshold time timeout timezone title ttl type url username value
    vendor venue version weight zone""".split()
)
_SINGLE_MODIFIERS = frozenset({"favorite", "best", "main", "primary", "default", "preferred"})
_SPELLINGS = {"favourite": "favorite", "fave": "favorite", "fav": "favorite", "colour": "color"}

_FILLERS = frozenset("a an the is am are was were be been being has have had currently".split())
_IRREGULAR = {
    **{"ate": "eat", "bought": "buy", "did": "do", "does": "do", "drank": "drink", "led": "lead"},
    **{"drove": "drive", "knew": "know", "met": "meet", "ran": "run", "spoke": "speak"},
    **{"taught": "teach", "took": "take", "came": "come", "grew": "grow", "learnt": "learn"},
    **{"had": "has", "have": "has", "having": "has"},
    **dict.fromkeys(("am", "are", "was", "were", "be"), "is"),
}

# An unseen wording joins a predicate only if it is this near to one of its wordings, and this much
# nearer than to any other predicate's.
_MIN_COSINE = 0.80
_MIN_MARGIN = 0.10


class Ontology:
    """The built-in predicates and the user's own, which win. Safe to share between threads."""

    def __init__(
        self,
        extra: Iterable[Predicate] = (),
        embed: Callable[[str], np.ndarray] | None = None,
    ) -> None:
        self._by_name = {predicate.name: predicate for predicate in (*BUILT_IN, *extra)}
        self._embed = embed
        self._cached_resolve = lru_cache(maxsize=4096)(self._resolve)

    @property
    def predicates(self) -> tuple[Predicate, ...]:
        return tuple(self._by_name.values())

    def resolve(self, wording: str) -> Predicate:
        """The predicate that a wording means. One that means none of them makes a new one."""
        return self._cached_resolve(wording)

    def get(self, name: str) -> Predicate:
        """The predicate of a name that `resolve` returned, now or in an earlier process."""
        return self._by_name.get(name) or Predicate(name, _names_one_thing(name.split("_")))

    def _resolve(self, wording: str) -> Predicate:
        key = _key(_words(wording))
        for predicate in reversed(self.predicates):
            if any(_key(_words(w)) == key for w in (predicate.name, *predicate.wordings)):
                return predicate
        return self.get("_".join(_words(wording)) or wording.strip())


def _words(wording: str) -> list[str]:
    return [_SPELLINGS.get(word, word) for word in re.findall(r"[^\W_]+", wording.casefold())]


def _key(words: list[str]) -> str:
    content = [word for word in words if word not in _FILLERS] or words[:1]
    return " ".join(Stemmer.Stemmer("english").stemWords([_IRREGULAR.get(w, w) for w in content]))


def _names_one_thing(words: list[str]) -> bool:
    head = words[-1]
    return head in SINGLE_ROLES or head in SINGLE_ATTRIBUTES or words[0] in _SINGLE_MODIFIERS
