"""Measures the recall@10 that an import lacks until it is refined.

python -m tools.first_stage locomo=FILE realtalk=FOLDER beam=FOLDER
"""

import json
import sys
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import agidb
from agidb._encode import quick
from agidb.evals import datasets
from agidb.evals.datasets import Conversation


def write_chat(conversations: Iterable[Conversation], file: Path) -> None:
    """Write conversations as a file to import. Each key ends in its message's id."""
    with file.open("w", encoding="utf-8") as lines:
        for one in conversations:
            for said in one.messages:
                record = {"text": said.text, "speaker": said.speaker, "at": said.at.isoformat()}
                names = {"session_id": f"{one.name} {said.session}", "key": f"{one.name} {said.id}"}
                print(json.dumps(record | names), file=lines)


def recalls(db: agidb.Engine, conversation: Conversation) -> list[float]:
    """Return, for each question, the share of its evidence that is among ten matches."""
    ids = {episode.id: str(episode.key).rpartition(" ")[2] for episode in db.between()}
    return [
        len(one.evidence & {ids[m.episode_id] for m in db.recall(one.text, k=10).matches})
        / len(one.evidence)
        for one in conversation.questions
        if one.evidence
    ]


def main() -> None:
    warnings.simplefilter("ignore", agidb.SecretWarning)
    quick.MIN_CHARACTERS = 0  # or a chat's first messages might be signed in context
    for name, _, path in (argument.partition("=") for argument in sys.argv[1:]):
        before, after = [], []
        for conversation in getattr(datasets, f"read_{name}")(path):
            with tempfile.TemporaryDirectory() as scratch:
                write_chat([conversation], chat := Path(scratch, "chat.jsonl"))
                with agidb.open(Path(scratch, "store"), timezone="UTC") as db:
                    db.import_from(chat, refine=False)
                    before += recalls(db, conversation)
                    db.refine()
                    after += recalls(db, conversation)
        print(f"{name}: {mean(before):.3f} before refining, and {mean(after):.3f} after")


if __name__ == "__main__":
    main()
