"""Measures how much evidence a prompt loses by leaving out unlikely matches.

python tools/agenda/padding.py LOCOMO_FILE
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

import agidb
from agidb.evals.datasets import Conversation, read_locomo
from agidb.types.prompt import quoted


def measure(chat: Conversation, path: Path, encoder: str) -> list[tuple[float, ...]]:
    """Return each question's evidence among its matches and in its prompt, and the entries."""
    rows: list[tuple[float, ...]] = []
    with agidb.open(
        path, encoder=encoder, timezone="UTC", clock=lambda: chat.messages[-1].at
    ) as db:
        db.observe_many(
            {
                "text": m.text,
                "at": m.at,
                "speaker": m.speaker,
                "session_id": m.session,
                "trace_id": m.id,
            }
            for m in chat.messages
        )
        for question in filter(lambda one: one.evidence, chat.questions):
            recall = db.recall(question.text)
            prompt = recall.to_prompt()
            shown = [
                m for m in recall.matches if quoted(m.text) in prompt or quoted(m.snippet) in prompt
            ]
            shares = (
                len(question.evidence & {m.provenance.trace_id for m in found})
                / len(question.evidence)
                for found in (recall.matches, shown)
            )
            rows.append((*shares, len(shown)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--encoder", default="lexical")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            row
            for at, chat in enumerate(read_locomo(options.locomo))
            for row in measure(chat, Path(folder, str(at)), options.encoder)
        ]
    names = ("evidence among the matches", "evidence in the prompt", "entries in the prompt")
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        print(f"{name}: {mean(column):.3f}")


if __name__ == "__main__":
    main()
