"""The public chats of LoCoMo and REALTALK, whose questions are the cues of the timed recalls.

AGIDB_BENCH_LOCOMO names LoCoMo's file, and AGIDB_BENCH_REALTALK the folder of REALTALK's chats.
"""

import functools
import os
from random import Random
from typing import Any

from agidb.evals.datasets import Conversation, read_locomo, read_realtalk

_READERS = {"AGIDB_BENCH_LOCOMO": read_locomo, "AGIDB_BENCH_REALTALK": read_realtalk}


@functools.cache
def conversations() -> list[Conversation]:
    if missing := [name for name in _READERS if name not in os.environ]:
        raise NotImplementedError(f"set {' and '.join(missing)}")  # how asv is told to skip
    return [one for name, read in _READERS.items() for one in read(os.environ[name])]


def episodes() -> list[dict[str, Any]]:
    return [
        {
            "text": message.text,
            "at": message.at,
            "speaker": message.speaker,
            "session_id": f"{chat.name} {message.session}",
        }
        for chat in conversations()
        for message in chat.messages
    ]


def questions(count: int) -> list[str]:
    """Return a seeded sample, in which no question comes twice."""
    asked = {question.text for chat in conversations() for question in chat.questions}
    return Random(0).sample(sorted(asked), len(asked))[:count]
