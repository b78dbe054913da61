"""The stores and cues to fit on: chat, long messages and notes, from three episodes to thousands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from agidb.evals.cues import unanswerable
from agidb.evals.datasets import Conversation, Message

FOLDS = 5
_NOTE_STORE_SIZES = (3,) * 20 + (10,) * 10 + (30,) * 3 + (100,)
_PEOPLE = ["Amara", "Bjorn", "Chiara", "Dmitri", "Esther", "Femi", "Greta", "Hamid", "Ilse"]
_NOTED = datetime(2024, 6, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Probe:
    cue: str
    evidence: frozenset[str]
    """Empty if the store holds no answer."""
    kind: str
    fold: int


@dataclass(frozen=True)
class Corpus:
    name: str
    messages: Sequence[Message]
    probes: Sequence[Probe]


def corpora(locomo: Sequence[Conversation], beam: Sequence[Conversation]) -> Iterator[Corpus]:
    rng = Random(0)
    chats = list(_conversations("locomo", locomo, rng))
    long_chats = list(_conversations("beam", beam, rng))
    notes = list(_notes(rng))
    yield from (*chats, *long_chats, *notes, _tickets(rng), _diary(rng))
    asked = [probe for corpus in chats for probe in corpus.probes] + list(notes[-1].probes)
    yield Corpus(
        "together",
        [message for corpus in (*long_chats, *chats, notes[-1]) for message in corpus.messages],
        # Among the other stores, cues that had no answer may have one.
        [replace(probe, kind=f"{probe.kind} together") for probe in asked if probe.evidence]
        + [
            replace(probe, kind="notes together")
            for probe in notes[-1].probes
            if not probe.evidence
        ],
    )


def _conversations(kind: str, given: Sequence[Conversation], rng: Random) -> Iterator[Corpus]:
    borrowed = unanswerable(given, rng, count=100 if kind == "locomo" else 10)
    for number, conversation in enumerate(given):
        name, fold = f"{kind}-{conversation.name}", number % FOLDS
        messages = [
            replace(message, id=f"{name} {message.id}", session=f"{name} {message.session}")
            for message in conversation.messages
        ]
        probes = [
            Probe(question.text, frozenset(f"{name} {id}" for id in question.evidence), kind, fold)
            for question in conversation.questions
        ]
        probes += [Probe(cue, frozenset(), kind, fold) for cue in borrowed[conversation.name]]
        yield Corpus(name, messages, probes)


def _notes(rng: Random) -> Iterator[Corpus]:
    lines = Path(__file__).with_name("notes.txt").read_text("utf-8").splitlines()[1:]
    rows = list(enumerate(line.split(" | ") for line in lines))
    for number, size in enumerate(_NOTE_STORE_SIZES):
        messages, probes = [], []
        for at, (note, cue, idle_cue) in rng.sample(rows, size):
            messages.append(Message(f"note {at}", note, "", "", _NOTED))
            probes.append(Probe(cue, frozenset({f"note {at}"}), "notes", at % FOLDS))
            probes.append(Probe(idle_cue, frozenset(), "notes", at % FOLDS))
        yield Corpus(f"notes-{number}", messages, probes)


def _tickets(rng: Random) -> Corpus:
    """Lines that differ in one name or number, which meaning alone cannot tell apart."""
    parts = ["importer", "scheduler", "gateway", "dashboard", "mailer", "indexer", "uploader"]
    faults = ["timeout", "deadlock", "crash", "slowdown", "regression", "leak", "outage"]
    cases = [(who, part, fault) for who in _PEOPLE for part in parts for fault in faults]
    rng.shuffle(cases)
    messages, probes = [], []
    for at, (who, part, fault) in enumerate(cases[:300]):
        text = f"{who} fixed a {fault} in the {part}, see case {4000 + at}"
        messages.append(Message(str(at), text, "", "", _NOTED))
        if at < 60:
            cues = (f"{who} {part} {fault}", f"What was the problem in case {4000 + at}?")
            probes.append(Probe(cues[at % 2], frozenset({str(at)}), "tickets", at % FOLDS))
        elif at < 80:
            probes.append(Probe(f"Who fixed case {5000 + at}?", frozenset(), "tickets", at % FOLDS))
    return Corpus("tickets", messages, probes)


def _diary(rng: Random) -> Corpus:
    """Days that differ only in their date, some of them told the day after."""
    habits = [
        ("I had lunch with {}", "Who did I have lunch with on {}?"),
        ("I went climbing with {}", "Who came climbing on {}?"),
        ("{} called about the lease", "Who phoned me on {}?"),
    ]
    messages, probes = [], []
    for at in range(90):
        day, (entry, cue) = _NOTED + timedelta(days=at // 3, hours=13), habits[at % 3]
        text, said = entry.format(rng.choice(_PEOPLE)), day
        if rng.random() < 0.25:
            text, said = f"{text} yesterday", day + timedelta(days=1)
        messages.append(Message(str(at), f"{text}, entry {rng.randrange(99)}", "", "", said))
        asked = cue.format(f"{day.day} June {day.year}")
        probes.append(Probe(asked, frozenset({str(at)}), "diary", at % FOLDS))
    return Corpus("diary", messages, probes)
