"""Tiny data sets in each public format, written for these tests."""

import json
from pathlib import Path
from typing import Any


def write(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
    return path


def locomo() -> list[dict[str, Any]]:
    def turn(id: str, speaker: str, text: str, **more: str) -> dict[str, str]:
        return {"dia_id": id, "speaker": speaker, "text": text, **more}

    def qa(question: str, category: int, *evidence: str, answer: object = "") -> dict[str, object]:
        return {"question": question, "category": category, "evidence": evidence, "answer": answer}

    first = {
        "session_10_date_time": "9:05 am on 2 June, 2023",
        "session_10": [turn("D10:1", "Ada", "My kayak sprang a leak near the café.")],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [
            turn("D2:1", "Ada", "I bought a kayak in 2022."),
            turn("D2:2", "Bo", "Look at this!", blip_caption="a photo of a parrot"),
        ],
        "session_11_date_time": "9:05 am on 3 June, 2023",
    }
    second = {
        "session_1_date_time": "12:10 am on 1 March, 2022",
        "session_1": [
            turn("D1:1", "Cy", "I play the oboe on Sundays."),
            turn("D1:2", "Di", "I grow tomatoes."),
        ],
    }
    questions = [
        qa("When had Ada bought a kayak?", 2, "D2:1", answer=2022),
        qa("What became of Ada's kayak?", 1, "D:2:01; D10:1", answer="a leak"),
        qa("What did Bo's kayak cost?", 5, "D2:1"),
        qa("Is Bo kind?", 3, "D"),
    ]
    return [
        {"sample_id": "one", "conversation": first, "qa": questions, "observation": {"a": "leak"}},
        {
            "sample_id": "two",
            "conversation": second,
            "qa": [qa("Which day does Cy play the oboe?", 4, "D1:1", answer="Sundays")],
        },
    ]


def beam(folder: Path) -> Path:
    def turn(id: int, role: str, content: str, **more: str) -> dict[str, object]:
        return {"id": id, "role": role, "content": content, **more}

    opening = [
        turn(0, "user", "My sprint ends on Friday. ->-> 1,1", time_anchor="March-15-2024"),
        turn(1, "assistant", "Then plan a ->-> b\nand review it."),
    ]
    later = [turn(2, "user", "The sprint now ends on Monday. ->->  2,N/A")]
    questions = {
        "abstention": [{"question": "What is my blood type?", "ideal_response": "Unknown"}],
        "knowledge_update": [
            {
                "question": "When does my sprint end?",
                "answer": "Monday",
                "source_chat_ids": {"original": [0], "updated": [[2]]},
            }
        ],
        "summarization": [{"question": "Sum it up."}],
    }
    batches = [{"turns": [opening], "time_anchor": None}, {"turns": [later], "time_anchor": None}]
    write(folder / "7/chat_trunecated.json", batches)
    write(folder / "7/chat.json", "the longer chat, which is not read")
    write(folder / "7/probing_questions/probing_questions.json", questions)
    return folder


def realtalk() -> dict[str, Any]:
    def turn(id: str, speaker: str, said: str, **more: str) -> dict[str, str]:
        at = f"0{id[1]}.01.2024, 22:4{id[3]}:04"
        return {"dia_id": id, "speaker": speaker, "clean_text": said, "date_time": at, **more}

    return {
        "session_2": [turn("D2:1", "Ben", "look", blip_caption="a kayak")],
        "session_1": [turn("D1:1", "Ana", "I ski"), turn("D1:2", "Ben", " ")],
        "events_session_1": {"agent_a": ["Never stored"]},
        "qa": [
            {"question": "What sports?", "evidence": ["D1:1; D2:1"], "category": 1},
            {"question": "Why?", "evidence": [], "category": 3},
        ],
    }


def longmemeval_evidence() -> list[dict[str, Any]]:
    ferret = {"text": "I adopted a ferret.", "speaker": "user", "at": "2023-05-21T10:00:00"}
    cage = {"text": "I built a cage.", "speaker": "user", "at": "2023-05-20T10:00:00"}
    advice = {**ferret, "text": "Feed it meat.", "speaker": "assistant"}
    entry = {"id": "q1", "type": "multi-session", "question": "Any pets?", "answer": 1}
    return [
        {**entry, "turns": [ferret, cage]},
        {**entry, "id": "q2", "question": "What was your advice?", "turns": [advice]},
        {**entry, "id": "q3_abs", "question": "What is my hamster called?", "turns": [ferret]},
    ]


def longmemeval() -> list[dict[str, Any]]:
    entry = {
        "question_id": "q1",
        "question_type": "single-session-user",
        "question": "What did I adopt?",
        "answer": "A ferret",
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_session_ids": ["filler", "gold"],
        "haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/21 (Sun) 10:00"],
        "haystack_sessions": [
            [{"role": "user", "content": "Explain tides."}, {"role": "assistant", "content": " "}],
            [
                {"role": "user", "content": "I adopted a ferret.", "has_answer": True},
                {"role": "assistant", "content": "Lovely!", "has_answer": False},
            ],
        ],
        "answer_session_ids": ["gold"],
    }
    return [entry, {**entry, "question_id": "q2_abs", "question": "What is my hamster called?"}]
