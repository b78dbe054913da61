"""The scoring rules and file readers of the extraction evaluations."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from agidb.errors import ExtractorError, InputError
from agidb.evals.extraction import Score, evaluate_persona, evaluate_sentences, evaluate_updates
from agidb.extractors import Claim, Extraction, StatedBelief, Utterance


@dataclass
class Scripted:
    """Gives a fixed answer to each text that it knows, and fails on any other."""

    answers: dict[str, Extraction]
    name: str = "scripted"

    def extract(self, utterance: Utterance) -> Extraction:
        if utterance.text not in self.answers:
            raise ExtractorError("no answer")
        return self.answers[utterance.text]


def write(folder: Path, *lines: object) -> Path:
    """Write the way Windows tools do: a byte order mark, CRLF and a blank last line."""
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\r\n" for line in lines)
    path = folder / "cases"
    path.write_bytes(f"{text}\r\n".encode("utf-8-sig"))
    return path


@pytest.mark.parametrize(
    ("claim", "correct"),
    [
        (Claim("Ana", "works_at", "city library"), 1),
        (Claim("ana", "employed by", "the City Library."), 1),
        (Claim("Ana", "works_at", "library"), 0),
        (Claim("Ana", "lives_in", "city library"), 0),
        (Claim("city library", "works_at", "Ana"), 0),
        (Claim("Ana", "works_at", "city library", negated=True), 0),
    ],
)
def test_a_triple_must_match_whole(tmp_path: Path, claim: Claim, correct: int) -> None:
    path = write(tmp_path, {"text": "x", "facts": [["Ana", "works_at", "city library"]]})
    report = evaluate_sentences(Scripted({"x": Extraction((claim,))}), path)
    assert report.triples == Score(1, 1, correct)


@pytest.mark.parametrize(
    ("holder", "claim", "correct"),
    [
        ("user", "Ben doesn't owe Ana.", 1),
        ("user", "Ben might not owe Ana", 1),
        ("user", "Ben owes Ana", 0),
        ("user", "Ana does not owe Ben", 0),
        ("user", "I think Ben does not owe Ana", 0),
        ("Ben", "Ben does not owe Ana", 0),
    ],
)
def test_a_belief_must_say_the_same(tmp_path: Path, holder: str, claim: str, correct: int) -> None:
    path = write(tmp_path, {"text": "x", "beliefs": ["Ben does not owe Ana"]})
    found = Extraction(beliefs=(StatedBelief(holder, claim, 0.6),))
    assert evaluate_sentences(Scripted({"x": found}), path).beliefs == Score(1, 1, correct)


def test_totals_count_false_alarms_and_failures(tmp_path: Path) -> None:
    path = write(
        tmp_path,
        {"text": "found", "negated": [["user", "likes", "tea"]]},
        {"text": "failed", "facts": [["user", "likes", "jam"], ["user", "likes", "rye"]]},
        {"text": "false alarm"},
        {"text": "silent"},
    )
    denial = Extraction((Claim("user", "likes", "tea", negated=True),))
    extractor = Scripted({"found": denial, "false alarm": denial, "silent": Extraction()})
    report = evaluate_sentences(extractor, path)
    score = report.triples
    assert (score.precision, score.recall, score.f1) == pytest.approx((1 / 2, 1 / 3, 2 / 5))
    assert (report.without_facts, report.false_alarms, report.failures) == (2, 1, 1)


def test_the_bundled_sentences_are_enough_to_measure_with() -> None:
    report = evaluate_sentences(Scripted({}))
    assert report.sentences >= 260
    assert report.beliefs.labelled >= 40
    assert report.without_facts >= report.sentences / 5
    assert report.triples.f1 == 0


def test_persona_judges_the_subject_and_a_word_of_the_object(tmp_path: Path) -> None:
    path = write(
        tmp_path,
        "one\t['i', 'have_pet', '2 ferret']",
        "two\t['my aunt', 'has_profession', 'pilot']\t['my aunt', 'own', 'glider']",
        "three\t['i', 'like_food', 'a plum']",
    )
    claims = {
        "one": (Claim("user", "has", "two ferrets"), Claim("user", "is", "busy")),
        "two": (Claim("user's aunt", "works_as", "pilot"),),
        "three": (Claim("Ana", "likes", "plums"), Claim("user", "likes", "a pear")),
    }
    extractor = Scripted({text: Extraction(found) for text, found in claims.items()})
    assert evaluate_persona(path, extractor).pairs == Score(4, 5, 2)


def test_updates_are_judged_by_rank(tmp_path: Path) -> None:
    earlier, later = "I live in Perth.", "I live in Hobart now."
    path = write(
        tmp_path,
        {"earlier": earlier, "later": later, "question": "Where do I live?"},
        {"earlier": "Quokkas nibble leaves.", "later": "Hello.", "question": "quokkas nibble"},
    )
    report = evaluate_updates("lexical", path)
    assert (report.stories, report.above_earlier, report.first) == (2, 0.5, 0.5)


@pytest.mark.parametrize(
    ("evaluate", "line", "cause"),
    [
        (evaluate_sentences, "", "is empty"),
        (evaluate_sentences, "{", "line 1"),
        (evaluate_sentences, [], "not a JSON object"),
        (evaluate_sentences, {"facts": []}, '"text" is missing'),
        (evaluate_sentences, {"text": "x", "facts": [["a", "b"]]}, "a fact is not"),
        (evaluate_sentences, {"text": "x", "beliefs": "y"}, '"beliefs" is not a list'),
        (evaluate_updates, {"earlier": "x", "later": "y"}, '"question" is missing'),
        (evaluate_persona, "no label here", "a tab"),
    ],
)
def test_bad_files_are_refused(
    tmp_path: Path, evaluate: Callable[..., object], line: object, cause: str
) -> None:
    with pytest.raises(InputError, match=cause):
        evaluate(path=write(tmp_path, line))


def test_unreadable_files_are_refused(tmp_path: Path) -> None:
    (tmp_path / "cp1252").write_text("café", encoding="cp1252")
    for name in ("missing", "cp1252"):
        with pytest.raises(InputError, match="cannot be read"):
            evaluate_sentences(path=tmp_path / name)
