"""`agidb eval`: measure recall, dates, extraction, the floors and alignment with the brain."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import agidb
from agidb.cli import output
from agidb.cli.commands import eval_brain
from agidb.cli.options import given, json_option, option_group
from agidb.evals import cognitive as cognitive_eval
from agidb.evals import dates as date_eval
from agidb.evals import extraction as extraction_eval
from agidb.evals import preferences, systems, trials
from agidb.evals.answers import Chat
from agidb.evals.datasets import (
    Conversation,
    read_beam,
    read_locomo,
    read_longmemeval,
    read_realtalk,
)
from agidb.evals.harness import Depth, Outcome, run
from agidb.evals.log import logged
from agidb.evals.render import render, table
from agidb.evals.report import summarise

_PATH = click.Path(path_type=Path)
_KEY_VARIABLE = "AGIDB_ANSWER_API_KEY"

_encoder_option = click.option(
    "--encoder",
    metavar="NAME",
    default=lambda: given("encoder") or "minilm",
    help="The stores' encoder. Default: minilm.",
)

_recall_options = option_group(
    click.argument("path", type=_PATH),
    _encoder_option,
    click.option("--rerank", is_flag=True, help="Re-rank with the local cross-encoder."),
    click.option(
        "-k",
        type=click.IntRange(1, 10_000),
        default=10,
        help="How many matches count as found. Default: 10.",
    ),
    click.option(
        "--sessions",
        type=click.IntRange(1),
        default=5,
        help="How many sessions count as found. Default: 5.",
    ),
    click.option(
        "--limit",
        type=click.IntRange(1),
        help="Ask only this many questions. Their stores are still built whole.",
    ),
    click.option("--noise", is_flag=True, help="Ask again with typos, and with words dropped."),
    click.option(
        "--together",
        is_flag=True,
        help="Put all conversations in one namespace, and construct no unanswerable cues.",
    ),
    click.option(
        "--among",
        type=_PATH,
        help="With --together, add the chats of this BEAM folder or LoCoMo file as distractors.",
    ),
    click.option("--baselines", is_flag=True, help="Also run BM25, cosine and their hybrid."),
    click.option(
        "--peer",
        "peers",
        metavar="COMMAND",
        multiple=True,
        help="Also test the system that this command runs.",
    ),
    click.option("--without-agidb", is_flag=True, help="Run only the baselines and peers."),
    click.option(
        "--cache",
        type=_PATH,
        help="Keep built stores in this folder, for next time. Empty it if you change how a "
        "checkout encodes or extracts.",
    ),
    click.option("--log", type=_PATH, help="Write each question's result here, as JSON Lines."),
    click.option(
        "--answer-url",
        metavar="URL",
        help="Answer and grade with this OpenAI-compatible endpoint, in two calls a question. "
        f"Its key is read from ${_KEY_VARIABLE}.",
    ),
    click.option("--answer-model", metavar="NAME", help="The endpoint's model."),
    json_option,
)


@click.group("eval")
def evaluate() -> None:
    """Measure quality on a data set. Only `calibrate --save` touches your store."""


evaluate.add_command(eval_brain.bams)
evaluate.add_command(eval_brain.calibrate)


@evaluate.command()
@_recall_options
def locomo(**options: Any) -> None:
    """Recall on a LoCoMo JSON file."""
    _RecallRun(**options).report("LoCoMo", read_locomo)


@evaluate.command()
@_recall_options
def beam(**options: Any) -> None:
    """Recall on a folder of BEAM chats."""
    _RecallRun(**options).report("BEAM", read_beam)


@evaluate.command()
@_recall_options
def longmemeval(**options: Any) -> None:
    """Recall on a LongMemEval JSON file, with haystacks or with evidence turns alone.

    With haystacks, each question gets its own store, whose clock is set to `question_date`. The
    evidence is the turns marked `has_answer`, or else every turn of the answer sessions.

    A file of evidence turns is a list of objects with `id`, `type`, `question`, `answer` and
    `turns`. Each turn has `text`, `speaker` and `at`. All the user's turns go into one store.
    """
    _RecallRun(**options).report("LongMemEval", read_longmemeval)


@evaluate.command()
@_recall_options
def realtalk(**options: Any) -> None:
    """Recall on a REALTALK chat's JSON file, or a folder of them."""
    _RecallRun(**options).report("REALTALK", read_realtalk)


@evaluate.command()
@click.argument("path", type=_PATH)
@click.option("--among", type=_PATH, help="Take other turns from LongMemEval, or a BEAM folder.")
@click.option("--skip", type=click.IntRange(0), default=0, help="Pass over so many rounds.")
@click.option("--limit", type=click.IntRange(1), help="Run only so many rounds.")
@_encoder_option
@json_option
def prefeval(path: Path, among: Path | None, skip: int, limit: int | None, encoder: str) -> None:
    """Preferences in the prompt, on PrefEval. A round is a store with one of each topic."""
    if not (rounds := preferences.read_rounds(path)[skip:][:limit]):
        raise click.UsageError("--skip leaves no round to run.")
    chats = (read_beam if among.is_dir() else read_longmemeval)(among) if among else []
    turns = [one.text for chat in chats for one in chat.messages if one.speaker == "user"]
    result = preferences.evaluate(rounds, turns, encoder)
    rows = [
        ("in the prompt", result.in_prompt),
        ("as one of the preferences", result.in_preferences),
        ("other preferences, on average", result.others),
    ]
    _show(result, table((f"PrefEval, {result.requests} requests", encoder), *rows))


@evaluate.command()
@click.argument("path", type=_PATH)
@json_option
def dates(path: Path) -> None:
    """Date finding, on a Recognizers-Text spec. The JSON lists the misses."""
    result = date_eval.evaluate(path)
    scores = {"days": result.days, "ranges": result.ranges, "no time named": result.no_time}
    rows = [(name, score.right, score.total, score.share) for name, score in scores.items()]
    _show(result, table(("Expressions", "right", "of", "share"), *rows))


@evaluate.command()
@click.option("--seed", type=int, default=0, help="Chooses the scenarios. Default: 0.")
@click.option(
    "--runs", type=click.IntRange(1), help="Of each scenario, in place of its own number."
)
@_encoder_option
@json_option
def cognitive(seed: int, runs: int | None, encoder: str) -> None:
    """Goals, beliefs, retrieval across floors and unlearning, on generated scenarios."""
    scores = []
    with output.progress_bar("scenarios") as advance:
        for score in cognitive_eval.scores(encoder, seed, runs):
            scores.append(score)
            advance(len(scores), len(cognitive_eval.SCENARIOS))
    rows = [(one.scenario, one.runs, one.measure, one.value, one.target) for one in scores]
    _show(scores, table(("Scenario", "runs", "measure", "result", "target"), *rows))


@evaluate.command()
@click.option("--persona", type=_PATH, help="Also score this file of sentences and triples.")
@_encoder_option
@json_option
def extraction(persona: Path | None, encoder: str) -> None:
    """Fact extraction, on the bundled model-labelled sentences and update stories."""
    pairs = extraction_eval.evaluate_persona(persona) if persona else None
    sentences = extraction_eval.evaluate_sentences()
    updates = extraction_eval.evaluate_updates(encoder)
    scores = {"triples": sentences.triples, "beliefs": sentences.beliefs}
    if pairs:
        scores["persona subjects and objects"] = pairs.pairs
    rows = [(name, s.labelled, s.found, s.precision, s.recall, s.f1) for name, s in scores.items()]
    text = (
        table(("Extraction", "labelled", "found", "precision", "recall", "F1"), *rows)
        + f"\n{sentences.false_alarms} false alarms in {sentences.without_facts} sentences "
        "that state no fact\n\n"
        + table(
            (f"{updates.stories} update stories, {encoder} encoder", "share"),
            ("later statement above the earlier", updates.above_earlier),
            ("later statement first", updates.first),
        )
    )
    _show({"sentences": sentences, "persona": pairs, "updates": updates}, text)


@dataclass(frozen=True, slots=True)
class _RecallRun:
    """The options that the recall commands share."""

    path: Path
    encoder: str
    rerank: bool
    k: int
    sessions: int
    limit: int | None
    noise: bool
    together: bool
    among: Path | None
    baselines: bool
    peers: tuple[str, ...]
    without_agidb: bool
    cache: Path | None
    log: Path | None
    answer_url: str | None
    answer_model: str | None

    def __post_init__(self) -> None:
        if self.among and not self.together:
            raise click.UsageError("--among needs --together.")
        if self.without_agidb and not (self.baselines or self.peers):
            raise click.UsageError("--without-agidb needs --baselines or --peer.")
        if (self.answer_url is None) != (self.answer_model is None):
            raise click.UsageError("--answer-url and --answer-model go together.")
        if self.log and self.log.resolve() in {p.resolve() for p in (self.path, self.among) if p}:
            raise click.UsageError("--log would overwrite the data set; name another file.")

    def report(self, dataset: str, read: Callable[[Path], list[Conversation]]) -> None:
        planned = self._trials(read(self.path))
        tested, depth = self._systems(), Depth(self.k, self.sessions)
        outcomes = run(planned, tested, depth, self._chat())
        if self.log:
            outcomes = logged(outcomes, self.log, dataset, depth)
        total = len(tested) * sum(len(trial.probes) for trial in planned)
        result = summarise(dataset, planned, depth, _with_progress(outcomes, dataset, total))
        _show(result, render(result))

    def _trials(self, conversations: list[Conversation]) -> list[trials.Trial]:
        if not self.together:
            return trials.separate(conversations, noise=self.noise, limit=self.limit)
        among = (
            (read_beam if self.among.is_dir() else read_locomo)(self.among) if self.among else []
        )
        return trials.together(conversations, among=among, noise=self.noise, limit=self.limit)

    def _systems(self) -> list[systems.System]:
        own = systems.Agidb(self.encoder, "ms-marco" if self.rerank else None, self.cache)
        tested: list[systems.System] = [] if self.without_agidb else [own]
        if self.baselines:
            tested += systems.baselines(agidb.models.encoder("minilm"))
        return [*tested, *map(systems.Peer, self.peers)]

    def _chat(self) -> Chat | None:
        if self.answer_url is None or self.answer_model is None:
            return None
        key = os.environ.get(_KEY_VARIABLE)
        return agidb.extractors.ChatEndpoint(self.answer_url, self.answer_model, api_key=key)


def _with_progress(outcomes: Iterable[Outcome], label: str, total: int) -> Iterator[Outcome]:
    with output.progress_bar(label) as advance:
        advance(0, total)
        for done, outcome in enumerate(outcomes, start=1):
            advance(done, total)
            yield outcome


def _show(result: object, text: str) -> None:
    output.report(result, lambda: output.say_text(text, indent=0))
