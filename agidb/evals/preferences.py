"""PrefEval (Zhao et al., 2025): does a stated preference reach the prompt of a later request?"""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import agidb
from agidb.evals.files import PathLike, expecting, objects, read_json, text
from agidb.types.prompt import quoted

OTHER_TURNS = 300

_FORMAT = "PrefEval's JSON object of topics, each a list of objects with preference and request"
_START = datetime(2025, 1, 1, tzinfo=UTC)
_TURNS_A_SESSION = 8


class Pair(NamedTuple):
    preference: str
    request: str


@dataclass(frozen=True, slots=True)
class Result:
    requests: int
    in_prompt: float
    """The share whose preference is anywhere in `to_prompt()`."""
    in_preferences: float
    """The share whose preference is in the prompt as one of `Recall.preferences`."""
    others: float
    """How many other preferences came, on average."""
    misses: tuple[Pair, ...]


def read_rounds(path: PathLike) -> list[list[Pair]]:
    """Read the pairs as rounds, each with one pair of every topic."""
    with expecting(_FORMAT, path):
        topics = read_json(path)
        if not isinstance(topics, dict) or not topics:
            raise ValueError("it holds no topics")
        columns = [
            [Pair(text(one, "preference"), text(one, "request")) for one in objects(pairs, topic)]
            for topic, pairs in topics.items()
        ]
        if not all(columns):
            raise ValueError("a topic is empty")
    return [list(pairs) for pairs in zip(*columns, strict=False)]


def evaluate(rounds: Sequence[Sequence[Pair]], turns: Sequence[str], encoder: str) -> Result:
    """Put each round in a store of its own, among some of the user's other `turns`."""
    outcomes = [one for pairs in rounds for one in _outcomes(pairs, turns, encoder)]
    count = len(outcomes)
    return Result(
        requests=count,
        in_prompt=sum(one.in_prompt for one in outcomes) / count,
        in_preferences=sum(one.in_preferences for one in outcomes) / count,
        others=sum(one.others for one in outcomes) / count,
        misses=tuple(one.pair for one in outcomes if not one.in_preferences),
    )


class _Outcome(NamedTuple):
    pair: Pair
    in_prompt: bool
    in_preferences: bool
    others: int


def _outcomes(pairs: Sequence[Pair], turns: Sequence[str], encoder: str) -> Iterator[_Outcome]:
    random_ = random.Random(json.dumps(pairs))
    texts = random_.sample(turns, min(OTHER_TURNS, len(turns)))
    for pair in pairs:
        texts.insert(random_.randint(0, len(texts)), pair.preference)
    items = [
        {
            "text": one,
            "speaker": "user",
            "session_id": f"session {at // _TURNS_A_SESSION}",
            "at": _START + timedelta(days=at // _TURNS_A_SESSION, minutes=at),
        }
        for at, one in enumerate(texts)
    ]
    with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder=encoder) as db:
        ids = dict(zip(texts, db.observe_many(items), strict=True))
        for pair in pairs:
            found = db.recall(pair.request)
            prompt = found.to_prompt()
            own = [one for one in found.preferences if one.id == ids[pair.preference]]
            is_listed = any(quoted(one.snippet) in prompt for one in own)
            is_shown = is_listed or quoted(pair.preference) in prompt
            yield _Outcome(pair, is_shown, is_listed, len(found.preferences) - len(own))
