"""Measures how recall follows updates, through the public API.

python -m tools.updates.measure stories REALTALK_FOLDER [--encoder lexical]
python -m tools.updates.measure knowledge LONGMEMEVAL_TURNS
python -m tools.updates.measure voices
python -m tools.updates.measure cost REALTALK_FOLDER
"""

import json
import random
import re
import statistics
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

import agidb
import agidb.models

HELD_OUT = Path(__file__).with_name("data") / "held_out"

_STORIES, _TURNS = 15, 300  # in one store
_START = datetime(2025, 1, 1, tzinfo=UTC)
_ASKS_FOR_EARLIER = re.compile(r"\b(previous(ly)?|before|earlier|first|initial(ly)?|old)\b")

Row = dict[str, Any]
Tally = dict[str, list[bool]]

_path = click.Path(exists=True, path_type=Path)
_encoder = click.option("--encoder", default="minilm", show_default=True)


@click.group()
def main() -> None:
    """Print the figures of docs/benchmarks.md."""


@main.command()
@click.argument("realtalk", type=_path)
@click.option("--file", type=_path, default=HELD_OUT / "stories.jsonl")
@click.option("--unjudged", is_flag=True, help="Leave the judge's queue unworked.")
@_encoder
def stories(realtalk: Path, file: Path, unjudged: bool, encoder: str) -> None:
    """Stories in stores of 15, among 300 turns of real chat that the same user said."""
    rows, chats, tally = _rows(file), _chats(realtalk), defaultdict(list)
    for number, start in enumerate(range(0, len(rows), _STORIES)):
        own = rows[start : start + _STORIES]
        with _store(encoder=encoder) as db:
            db.observe_many(history(own, [text for _, text in chats[number % len(chats)]], number))
            if not unjudged:
                db.consolidate()
            for story in own:
                score(db.recall(story["question"]), story, tally)
    show(tally)


@main.command()
@click.argument("turns", type=_path)
@_encoder
def knowledge(turns: Path, encoder: str) -> None:
    """LongMemEval's knowledge updates, with every question's evidence in one store."""
    questions, tally = json.loads(turns.read_bytes()), defaultdict(list)
    said = {
        (t["at"], t["text"]): t for one in questions for t in one["turns"] if t["speaker"] == "user"
    }
    with _store(encoder=encoder) as db:
        db.observe_many(sorted(said.values(), key=lambda turn: turn["at"]))
        db.consolidate()
        for one in questions:
            dates = {turn["text"]: turn["at"] for turn in one["turns"]}
            is_update = one["type"] == "knowledge-update" and not one["id"].endswith("_abs")
            if (
                is_update
                and len({*dates.values()}) == 2
                and not _ASKS_FOR_EARLIER.search(one["question"])
            ):
                found = [
                    dates[m.text] for m in db.recall(one["question"]).matches if m.text in dates
                ]
                tally["The later value comes first"].append(found[:1] == [max(dates.values())])
    show(tally)


@main.command()
@click.option("--file", type=_path, default=HELD_OUT / "voices.jsonl")
@_encoder
def voices(file: Path, encoder: str) -> None:
    """Of the sentences that the parser would make a fact of, which become one."""
    from agidb.extractors import BuiltinExtractor, Utterance

    tally = defaultdict(list)
    with _store(encoder=encoder) as db:
        for row in _rows(file):
            parsed = BuiltinExtractor().extract(Utterance(row["text"], _START, "user")).claims
            if any(row["object"].lower() in claim.object.lower() for claim in parsed):
                stated = db.facts.changes(db.observe(row["text"])).stated
                is_kept = any(row["object"].lower() in fact.object.lower() for fact in stated)
                whose = "The user's own words" if row["own"] else "Borrowed or figurative words"
                tally[f"{whose} become a fact"].append(is_kept)
    show(tally)


@main.command()
@click.argument("realtalk", type=_path)
def cost(realtalk: Path) -> None:
    """What judging adds to an observe: each turn goes to a store with the judge and one without."""
    warnings.simplefilter("ignore", agidb.errors.UpkeepWarning)
    with tempfile.TemporaryDirectory() as models:
        agidb.models.pull("minilm", to=models)
        Path(models, "judge").rename(Path(models, "hidden"))
        for chat in _chats(realtalk):
            with _store() as judged, _store(model_dir=models) as plain:
                extra = [_timed(judged, *turn) - _timed(plain, *turn) for turn in chat[:_TURNS]]
            p95 = statistics.quantiles(extra, n=20)[-1]
            words = statistics.mean(len(text.split()) for _, text in chat[:_TURNS])
            click.echo(
                f"{words:.0f} words a turn: {statistics.mean(extra):.1f} ms more, p95 {p95:.0f} ms"
            )


def history(own: list[Row], chat: list[str], seed: int) -> Iterator[Row]:
    """The statements fall in the first half of the chat, and the later messages in the second."""
    random_ = random.Random(seed)
    start = random_.randrange(len(chat) - _TURNS)
    turns = [[{"text": text}] for text in chat[start : start + _TURNS]]
    halves = turns[: _TURNS // 2], turns[_TURNS // 2 :]
    for story in own:
        asked = [{"text": story["asked"], "speaker": "assistant"}] if story.get("asked") else []
        told = [{"text": story["earlier"]}], [*asked, {"text": story["later"]}]
        for half, exchange in zip(halves, told, strict=True):
            half.insert(random_.randrange(len(half)), exchange)
    for number, exchange in enumerate(halves[0] + halves[1]):
        for minute, turn in enumerate(exchange):
            at = _START + timedelta(days=number // 10 * 7, minutes=number % 10 * 5 + minute)
            yield {**turn, "at": at, "session_id": f"week {number // 10}"}


def score(recall: agidb.Recall, story: Row, tally: Tally) -> None:
    best, texts = recall.matches[0], [match.text for match in recall.matches]
    earlier, later = story["earlier"], story["later"]
    if story["replaces"]:
        is_shown = json.dumps(later, ensure_ascii=False) in recall.to_prompt()
        tally["The update ranks first"].append(best.text == later)
        tally["The update is in the top 3 and in the prompt"].append(
            later in texts[:3] and is_shown
        )
        tally["The stale statement leads at 0.6 or more"].append(
            best.text == earlier and best.confidence >= 0.6
        )
    else:
        is_marked = any(match.superseded for match in recall.matches if match.text == earlier)
        tally["After a look-alike, the statement leads"].append(best.text == earlier)
        tally["After a look-alike, it is marked superseded"].append(is_marked)
    if best.tier is agidb.Tier.EXACT:
        tally["EXACT answers that are right"].append(
            best.text == (later if story["replaces"] else earlier)
        )


def show(tally: Tally) -> None:
    for name, results in sorted(tally.items()):
        click.echo(f"{name}: {sum(results)} of {len(results)}, {statistics.mean(results):.0%}")


def _timed(db: agidb.Engine, speaker: str, text: str) -> float:
    started = time.perf_counter()
    db.observe(text, speaker=speaker, session_id="chat")
    return 1000 * (time.perf_counter() - started)


@contextmanager
def _store(**options: Any) -> Iterator[agidb.Engine]:
    with (
        tempfile.TemporaryDirectory() as folder,
        agidb.open(Path(folder, "store"), **options) as db,
    ):
        yield db


def _rows(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def _chats(realtalk: Path) -> list[list[tuple[str, str]]]:
    """The speaker and the text of each turn."""
    return [
        [
            (turn["speaker"], turn["clean_text"])
            for name, session in json.loads(file.read_bytes()).items()
            if re.fullmatch(r"session_\d+", name)
            for turn in session
            if turn["clean_text"].strip()
        ]
        for file in sorted(realtalk.glob("*.json"))
    ]


if __name__ == "__main__":
    main()
