"""Reading the public formats, and making harder cues from them."""

import json
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import eval_samples as samples
import pytest

from agidb.errors import InputError
from agidb.evals.cues import unanswerable, with_dropped_words, with_typos
from agidb.evals.datasets import (
    Message,
    Question,
    read_beam,
    read_locomo,
    read_longmemeval,
    read_realtalk,
)


@pytest.fixture
def locomo(tmp_path: Path) -> Path:
    return samples.write(tmp_path / "locomo.json", samples.locomo())


def test_locomo_sessions_come_in_numeric_order_with_captions(locomo: Path) -> None:
    one, two = read_locomo(locomo)
    may = datetime(2023, 5, 8, 13, 56, tzinfo=UTC)
    assert [message.id for message in one.messages] == ["D2:1", "D2:2", "D10:1"]
    shared = "Look at this! [shares a photo of a parrot]"
    assert one.messages[1] == Message("D2:2", shared, "Bo", "session_2", may)
    assert two.messages[0].at == datetime(2022, 3, 1, 0, 10, tzinfo=UTC)


def test_locomo_keeps_only_answerable_questions_with_evidence(locomo: Path) -> None:
    assert read_locomo(locomo)[0].questions == (
        Question("When had Ada bought a kayak?", frozenset({"D2:1"}), "temporal", "2022"),
        Question(
            "What became of Ada's kayak?", frozenset({"D2:1", "D10:1"}), "multi-hop", "a leak"
        ),
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(locomo: Path, encoding: str) -> None:
    expected = read_locomo(locomo)
    content = json.dumps(samples.locomo(), indent=1, ensure_ascii=False)
    locomo.write_text(content, encoding=encoding, newline="\r\n")
    assert read_locomo(locomo) == expected


def test_beam_carries_anchors_strips_marks_and_flattens_evidence(tmp_path: Path) -> None:
    (chat,) = read_beam(samples.beam(tmp_path))
    assert [(message.text, message.session) for message in chat.messages] == [
        ("My sprint ends on Friday.", "batch_1"),
        ("Then plan a ->-> b\nand review it.", "batch_1"),
        ("The sprint now ends on Monday.", "batch_2"),
    ]
    assert {message.at for message in chat.messages} == {datetime(2024, 3, 15, tzinfo=UTC)}
    assert [(q.category, q.evidence, q.answer) for q in chat.questions] == [
        ("abstention", frozenset(), "Unknown"),
        ("knowledge_update", frozenset({"0", "2"}), "Monday"),
    ]
    assert read_beam(tmp_path / "7") == [chat]


def test_longmemeval_gives_each_question_its_haystack(tmp_path: Path) -> None:
    answerable, abstains = read_longmemeval(samples.write(tmp_path / "s", samples.longmemeval()))
    assert [message.id for message in answerable.messages] == ["0:0", "1:0", "1:1"]
    (question,) = answerable.questions
    assert question.evidence == {"1:0"}
    assert question.sessions == {"gold"}
    assert question.asked_at == datetime(2023, 5, 30, 23, 40, tzinfo=UTC)
    assert abstains.questions[0].evidence == frozenset()


def test_longmemevals_evidence_is_one_store_of_the_users_turns(tmp_path: Path) -> None:
    (store,) = read_longmemeval(samples.write(tmp_path / "s", samples.longmemeval_evidence()))
    assert [message.text for message in store.messages] == [
        "I built a cage.",
        "I adopted a ferret.",
    ]
    assert [(question.category, question.evidence) for question in store.questions] == [
        ("multi-session", {message.id for message in store.messages}),
        ("abstention", frozenset()),
    ]


def test_realtalk_has_a_time_for_each_message(tmp_path: Path) -> None:
    path = samples.write(tmp_path / "chat_1.json", samples.realtalk())
    (chat,) = read_realtalk(tmp_path)
    assert [(m.id, m.text, m.session, m.at) for m in chat.messages] == [
        ("D1:1", "I ski", "session_1", datetime(2024, 1, 1, 22, 41, 4, tzinfo=UTC)),
        ("D2:1", "look [shares a kayak]", "session_2", datetime(2024, 1, 2, 22, 41, 4, tzinfo=UTC)),
    ]
    assert [(q.category, q.evidence) for q in chat.questions] == [("multi-hop", {"D1:1", "D2:1"})]
    assert read_realtalk(path) == [chat]


@pytest.mark.parametrize(
    "content", [None, b"", b"[", b"\xff\x00\xfe", b"[]", b"{}", b"[1]", b"[{}]", b"[" * 100_000]
)
def test_a_wrong_file_gets_one_line_that_names_it(tmp_path: Path, content: bytes | None) -> None:
    path = tmp_path / "wrong.json"
    if content is not None:
        path.write_bytes(content)
    for read in (read_locomo, read_beam, read_longmemeval, read_realtalk):
        with pytest.raises(InputError, match=r"\A.*wrong\.json.*\Z"):
            read(path)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"D2:2"', '"D2:1"', "conversation 1: the message id 'D2:1' is used 2 times"),
        ("1 March, 2022", "01/03/2022", "conversation 2: time data"),
        ('"I grow tomatoes."', "7", "conversation 2: 'text' is not text"),
        ('"qa"', '"questions"', "conversation 1: 'qa' is missing"),
        ('"category": 4', '"category": Infinity', "a category is inf, not a whole number"),
        ('"two"', '"one"', "the sample_id 'one' is used 2 times"),
    ],
)
def test_damage_is_located(locomo: Path, old: str, new: str, complaint: str) -> None:
    locomo.write_text(locomo.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        read_locomo(locomo)


TEN_WORDS = "when did little Harriet book all those rooms near Lisbon?"


@pytest.mark.parametrize("seed", range(20))
def test_noise_touches_every_fifth_word(seed: int) -> None:
    words, typed = TEN_WORDS.split(), with_typos(TEN_WORDS, Random(seed)).split()
    first, second = (at for at in range(10) if typed[at] != words[at])
    assert second - first == 5
    assert abs(len(typed[first]) - len(words[first])) <= 1
    assert typed == with_typos(TEN_WORDS, Random(seed)).split()
    assert len(with_dropped_words(TEN_WORDS, Random(seed)).split()) == 8
    assert with_dropped_words("alone", Random(seed)) == "alone"


def test_constructed_cues_name_this_conversations_speakers(locomo: Path) -> None:
    cues = unanswerable(read_locomo(locomo), Random(0))
    assert cues["one"] == ["Which day does Ada play the oboe?"]
    assert sorted(cues["two"]) == ["What became of Cy's kayak?", "When had Cy bought a kayak?"]
