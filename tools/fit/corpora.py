"""What to fit on: chat, long messages and notes, in stores of three episodes to thousands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from agidb.evals.cues import unanswerable, with_typos
from agidb.evals.datasets import Conversation, Message

FOLDS = 5
_ALL_NOTES = 150
_NOTE_STORE_SIZES = (1,) * 25 + (3,) * 20 + (10,) * 10 + (30,) * 3 + (_ALL_NOTES,)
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


def corpora(sets: Mapping[str, Sequence[Conversation]]) -> Iterator[Corpus]:
    """`sets` has the conversations of locomo, beam, realtalk and longmemeval."""
    chats = list(_conversations("locomo", sets["locomo"], Random(0)))
    long_chats = list(_conversations("beam", sets["beam"], Random(0)))
    notes = list(_notes(Random(0)))
    yield from (
        *chats,
        *long_chats,
        *_conversations("realtalk", sets["realtalk"], Random(0)),
        *_conversations("longmemeval", sets["longmemeval"], Random(0)),
        *notes,
        *_documents(Random(0)),
        _tickets(Random(0)),
        _diary(Random(0)),
        *_people(Random(0)),
    )
    probes = [probe for corpus in (*chats, notes[-1]) for probe in corpus.probes]
    asked = [probe for probe in probes if probe.kind in ("locomo", "notes")]
    yield Corpus(
        "together",
        [message for corpus in (*long_chats, *chats, notes[-1]) for message in corpus.messages],
        # Among the other stores, cues that had no answer may have one.
        [replace(probe, kind=f"{probe.kind} together") for probe in asked if probe.evidence]
        + [
            replace(probe, kind="notes together")
            for probe in asked
            if probe.kind == "notes" and not probe.evidence
        ],
    )


def _conversations(kind: str, given: Sequence[Conversation], rng: Random) -> Iterator[Corpus]:
    borrowed = unanswerable(given, rng, count=100 if kind == "locomo" else 0)
    for number, conversation in enumerate(given):
        name, fold = f"{kind}-{conversation.name}", number % FOLDS
        messages = [
            replace(message, id=f"{name} {message.id}", session=f"{name} {message.session}")
            for message in conversation.messages
        ]
        probes = [
            Probe(
                question.text,
                frozenset(f"{name} {id}" for id in question.evidence),
                kind,
                fold if len(given) > 1 else at % FOLDS,
            )
            for at, question in enumerate(conversation.questions)
        ]
        probes += [Probe(cue, frozenset(), kind, fold) for cue in borrowed[conversation.name]]
        probes += [_mistyped(probe, rng) for probe in probes[::5]]
        yield Corpus(name, messages, probes)


def _notes(rng: Random) -> Iterator[Corpus]:
    rows = list(enumerate(line.split(" | ") for line in _note_lines()))
    for number, size in enumerate(_NOTE_STORE_SIZES):
        messages, probes = [], []
        for at, (note, cue, idle_cue) in rows if size == len(rows) else rng.sample(rows, size):
            messages.append(Message(f"note {at}", note, "", "", _NOTED))
            probes.append(Probe(cue, frozenset({f"note {at}"}), "notes", at % FOLDS))
            probes.append(Probe(idle_cue, frozenset(), "notes", at % FOLDS))
            if rng.random() < 0.3:
                keyword = Probe(
                    max(note.split(), key=len), frozenset({f"note {at}"}), "keyword", at % FOLDS
                )
                probes += [keyword, _mistyped(rng.choice([keyword, *probes[-2:]]), rng)]
        stored = {message.text for message in messages}
        absent = [(at, cue) for at, (note, cue, _) in rows if note not in stored]
        probes += [
            Probe(rng.choice([cue, cue.lower()]), frozenset(), "notes", at % FOLDS)
            for at, cue in rng.sample(absent, min(4, len(absent)))
        ]
        yield Corpus(f"notes-{number}", messages, probes)


def _documents(rng: Random) -> Iterator[Corpus]:
    """Notes run together into sections, each of which answers several cues."""
    rows = list(enumerate(line.split(" | ") for line in _note_lines()))
    for number, (sections, length) in enumerate([(2, 3), (3, 8), (8, 3), (6, 10), (20, 4)]):
        chosen = rng.sample(rows, sections * length)
        messages, probes = [], []
        for section in range(sections):
            own = chosen[section::sections]
            text = rng.choice([". ", "\n- "]).join(note for _, (note, _, _) in own)
            messages.append(Message(str(section), text, "", "", _NOTED))
            for at, (_, cue, idle_cue) in own:
                probes.append(Probe(cue, frozenset({str(section)}), "documents", at % FOLDS))
                probes.append(Probe(idle_cue, frozenset(), "documents", at % FOLDS))
        yield Corpus(f"documents-{number}", messages, probes)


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


def _mistyped(probe: Probe, rng: Random) -> Probe:
    padded = f"{probe.cue} {'. ' * 4}"  # so that a short cue's one word can be the fifth
    typos = (with_typos(padded, rng).rstrip(". ") for _ in range(50))
    return replace(probe, cue=next((t for t in typos if t != probe.cue), probe.cue), kind="typos")


def _people(rng: Random) -> Iterator[Corpus]:
    """Knowing one thing about a person answers nothing else about them."""
    told = [
        ("{} is employed by a shipping firm", "Who does {} work for?"),
        ("{} has a flat near the old harbour", "Where does {} live?"),
        ("{} turned forty in the spring", "How old is {}?"),
        ("{} turned up in a battered Volvo", "What does {} drive?"),
        ("{} is halfway through a law degree", "What does {} study?"),
        ("Had coffee with {} after the gym", "Who did I have coffee with?"),
        ("{} lent me a book on birds", "What did {} lend me?"),
        ("Ran into {} at the station", "Where did I meet {}?"),
        ("{} cannot eat shellfish", "What food must {} avoid?"),
    ]
    idle = ["What is {}'s salary?", "Where was {} born?", "Does {} have pets?", "Who is {}'s boss?"]
    idle += ["What is {}'s shoe size?", "Which football team does {} support?", "Is {} married?"]
    idle += ["What is {}'s favourite ice cream flavour?", "When is {}'s wedding anniversary?"]
    notes = [line.split(" | ")[0] for line in _note_lines()]
    for number, size in enumerate((0, 0, 3, 3, 10, 10, 10, 30, 30, 100)):
        known = list(zip(rng.sample(_PEOPLE, 4), rng.sample(told, 4), strict=True))
        texts = [note.format(name) for name, (note, _) in known] + rng.sample(notes, size)
        probes = []
        for at, (name, (_, cue)) in enumerate(known):
            others = [other for _, other in told if other != cue and "{}" in other]
            probes.append(Probe(cue.format(name), frozenset({str(at)}), "people", number % FOLDS))
            probes += [
                Probe(other.format(name), frozenset(), "people", number % FOLDS)
                for other in rng.sample(others + idle, 4)
            ]
        messages = [Message(str(at), text, "", "", _NOTED) for at, text in enumerate(texts)]
        yield Corpus(f"people-{number}", messages, probes)


def _note_lines() -> list[str]:
    return Path(__file__).with_name("notes.txt").read_text("utf-8").splitlines()[1:]
