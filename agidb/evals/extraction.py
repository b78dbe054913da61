"""Measure extraction on labelled sentences, and recall on statements that go out of date.

The bundled sentences and stories are model-labelled, and were written from the conventions in
`docs/extraction.md` without sight of the built-in extractor. They stay a fair test only while
nobody tunes on them, which is why a report holds totals and no misses.
"""

import ast
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import Stemmer

import agidb
from agidb._base.text_files import open_text
from agidb.errors import ExtractorError, InputError
from agidb.extractors import BuiltinExtractor, Extraction, Extractor, Ontology, Utterance

_Row = TypeVar("_Row")
_Path = str | os.PathLike[str]

_DATA = Path(__file__).with_name("data")
_SPEAKER = "user"
_START = datetime(2025, 1, 6, 12, tzinfo=UTC)
_ARTICLES = frozenset({"a", "an", "the"})
_AUXILIARIES = frozenset({"am", "is", "are", "be", "do", "does", "may", "might", "that"})
_DISTRACTORS = (
    "The heron was back on the canal this morning.",
    "Soak the lentils overnight before making the soup.",
    "I watched a documentary about glaciers.",
    "The hallway light flickers when it rains.",
    "We spent the afternoon repotting the ferns.",
    "Someone left a blue umbrella in the porch.",
)


@dataclass(frozen=True, slots=True)
class Score:
    """How many things were labelled, how many were found, and how many were both."""

    labelled: int
    found: int
    correct: int

    @property
    def precision(self) -> float:
        return self.correct / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.labelled if self.labelled else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.found + self.labelled) if self.correct else 0.0


@dataclass(frozen=True, slots=True)
class SentenceReport:
    sentences: int
    triples: Score
    beliefs: Score
    without_facts: int
    """Sentences that state no fact."""
    false_alarms: int
    """Those of them that gave a claim all the same."""
    failures: int
    """Sentences on which the extractor raised `ExtractorError`. They count as finding nothing."""


@dataclass(frozen=True, slots=True)
class PersonaReport:
    sentences: int
    pairs: Score
    """Subject and object; the predicate is not judged."""
    failures: int


@dataclass(frozen=True, slots=True)
class UpdateReport:
    stories: int
    above_earlier: float
    """The share of stories in which the later statement ranks above the earlier one."""
    first: float
    """The share in which it ranks above everything."""


def evaluate_sentences(
    extractor: Extractor | None = None, path: _Path | None = None
) -> SentenceReport:
    """Score an extractor on JSON lines of `text` and optional `facts`, `negated` and `beliefs`.

    A claim is correct if its subject, predicate, object and negation all equal a label's. Names
    are compared word for word, ignoring case, punctuation and a leading article, and predicates by
    what `Ontology.resolve` makes of them. There is no partial credit, and times are not judged.

    A belief is correct if the speaker holds it and it has the label's word stems in order, ignoring
    articles, "that" and present auxiliaries, which change when a hedge goes ("might be" -> "is").
    """
    rows = _read(path or _DATA / "extraction.jsonl", _parse_sentence)
    extractions, failures = _extract_all(extractor, (row.text for row in rows))
    ontology = Ontology()

    def key(subject: str, predicate: str, object: str, negated: bool) -> tuple[object, ...]:
        return _name(subject), ontology.resolve(predicate).name, _name(object), negated

    triples, beliefs = [], []
    for row, found in zip(rows, extractions, strict=True):
        claims = {key(c.subject, c.predicate, c.object, c.negated) for c in found.claims}
        triples.append(_compare({key(*fact) for fact in row.facts}, claims))
        held = {(belief.holder, _gist(belief.claim)) for belief in found.beliefs}
        beliefs.append(_compare({(_SPEAKER, _gist(claim)) for claim in row.beliefs}, held))
    without_facts = [score for score in triples if not score.labelled]
    return SentenceReport(
        sentences=len(rows),
        triples=_total(triples),
        beliefs=_total(beliefs),
        without_facts=len(without_facts),
        false_alarms=sum(score.found > 0 for score in without_facts),
        failures=failures,
    )


def evaluate_persona(path: _Path, extractor: Extractor | None = None) -> PersonaReport:
    """Score an extractor on lines of `sentence<TAB>['subject', 'predicate', 'object']`.

    These labels use other predicates, and often paraphrase or miss what the sentence says. So the
    rule is loose: a claim is correct if it has the label's subject ("i" is the speaker) and its
    object shares a word stem with the label's; predicate and negation are not judged. Further
    labels may follow further tabs. A claim with no label counts against precision, even a true one.
    """
    rows = _read(path, _parse_persona)
    extractions, failures = _extract_all(extractor, (row.text for row in rows))
    scores = []
    for row, found in zip(rows, extractions, strict=True):
        labels = {(_name(subject), _gist(object)) for subject, _, object, _ in row.facts}
        claims = {(_name(claim.subject), _gist(claim.object)) for claim in found.claims}
        hits = [
            (label, claim)
            for label, claim in product(labels, claims)
            if label[0] == claim[0] and set(label[1]) & set(claim[1])
        ]
        correct = min(len({label for label, _ in hits}), len({claim for _, claim in hits}))
        scores.append(Score(len(labels), len(claims), correct))
    return PersonaReport(len(rows), _total(scores), failures)


def evaluate_updates(encoder: Any = "minilm", path: _Path | None = None) -> UpdateReport:
    """Tell a store each story, JSON lines of `earlier`, `later` and `question`, and then ask.

    Each story has its own namespace. Its statements are 120 days apart, with unrelated notes
    before, between and after them, so that answering with the newest episode scores nothing.
    """
    stories = _read(path or _DATA / "updates.jsonl", _parse_story)
    above_earlier = first = 0
    with tempfile.TemporaryDirectory() as folder:
        for number, (earlier, later, question) in enumerate(stories):
            texts = [*_DISTRACTORS[:2], earlier, *_DISTRACTORS[2:4], later, *_DISTRACTORS[4:]]
            with agidb.open(
                Path(folder, "updates.agidb"), encoder=encoder, namespace=f"story-{number}"
            ) as db:
                for position, text in enumerate(texts):
                    db.observe(text, at=_START + timedelta(days=40 * position))
                ranking = [match.text for match in db.recall(question, k=len(texts)).matches]
            above_earlier += [text for text in ranking if text in (earlier, later)][:1] == [later]
            first += ranking[:1] == [later]
    return UpdateReport(len(stories), above_earlier / len(stories), first / len(stories))


def _extract_all(extractor: Extractor | None, texts: Iterable[str]) -> tuple[list[Extraction], int]:
    extractor = extractor or BuiltinExtractor()
    extractions, failures = [], 0
    for text in texts:
        try:
            extractions.append(extractor.extract(Utterance(text, _START, _SPEAKER)))
        except ExtractorError:
            extractions.append(Extraction())
            failures += 1
    return extractions, failures


def _compare(labelled: set[_Row], found: set[_Row]) -> Score:
    return Score(len(labelled), len(found), len(labelled & found))


def _total(scores: list[Score]) -> Score:
    return Score(
        labelled=sum(score.labelled for score in scores),
        found=sum(score.found for score in scores),
        correct=sum(score.correct for score in scores),
    )


def _name(text: str) -> tuple[str, ...]:
    words = re.findall(r"\w+", text.casefold())
    return tuple(words[1:] if len(words) > 1 and words[0] in _ARTICLES else words)


def _gist(text: str) -> tuple[str, ...]:
    words = re.findall(r"\w+", re.sub(r"n['’]t\b", " not", text.casefold()))
    content = [word for word in words if word not in _ARTICLES | _AUXILIARIES]
    return tuple(Stemmer.Stemmer("english").stemWords(content))


@dataclass(frozen=True, slots=True)
class _Sentence:
    text: str
    facts: list[tuple[str, str, str, bool]]
    beliefs: list[str]


def _read(path: _Path, parse: Callable[[str], _Row]) -> list[_Row]:
    try:
        with open(path, "rb") as raw, open_text(raw) as file:
            lines = file.read().split("\n")
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}); name a UTF-8 text file") from error
    rows = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                rows.append(parse(line))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}; correct or remove it") from error
    if not rows:
        raise InputError(f"{path} is empty; give a file with one case a line")
    return rows


def _parse_sentence(line: str) -> _Sentence:
    record = _record(line, "text")
    facts = [
        (*_triple(fact), key == "negated")
        for key in ("facts", "negated")
        for fact in _list_of(list, record, key)
    ]
    return _Sentence(record["text"], facts, _list_of(str, record, "beliefs"))


def _parse_story(line: str) -> tuple[str, str, str]:
    record = _record(line, "earlier", "later", "question")
    if record["earlier"] == record["later"]:
        raise ValueError('"earlier" and "later" are the same')
    return record["earlier"], record["later"], record["question"]


def _parse_persona(line: str) -> _Sentence:
    text, _, labels = line.strip().partition("\t")
    try:
        triples = [_triple(ast.literal_eval(label)) for label in labels.split("\t")]
    except (SyntaxError, ValueError, TypeError):
        raise ValueError("it is not a sentence, a tab and a list of three strings") from None
    facts = []
    for subject, predicate, object in triples:
        owner = _SPEAKER if subject in ("i", "my") else re.sub("^my ", f"{_SPEAKER}'s ", subject)
        facts.append((owner, predicate, object, False))
    return _Sentence(text, facts, beliefs=[])


def _record(line: str, *required: str) -> dict[str, Any]:
    record = json.loads(line)
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    for key in required:
        if not isinstance(record.get(key), str) or not record[key].strip():
            raise ValueError(f'"{key}" is missing or is not text')
    return record


def _list_of(kind: type, record: dict[str, Any], key: str) -> list[Any]:
    items = record.get(key, [])
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise ValueError(f'"{key}" is not a list of {"strings" if kind is str else "triples"}')
    return items


def _triple(value: object) -> tuple[str, str, str]:
    match value:
        case [str(subject), str(predicate), str(object)]:
            return subject, predicate, object
    raise ValueError("a fact is not [subject, predicate, object]")
