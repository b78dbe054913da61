"""The raw log: a JSON line for each outcome, stamped with the code that gave it."""

import functools
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

import agidb
from agidb._base.git import GitError, run_git
from agidb.errors import InputError
from agidb.evals.harness import Depth, Outcome


@functools.cache
def commit() -> str | None:
    """Return the commit of the checkout, with "-dirty" if changed, or of an install from Git."""
    checkout = Path(agidb.__file__).parent.parent
    try:
        # Git would search upwards, and find the project that a virtual environment lies in.
        if (checkout / ".git").exists():
            options = ("--always", "--dirty", "--abbrev=40", "--exclude=*")
            return run_git(checkout, "describe", *options).strip()
        origin = json.loads(metadata.distribution("agidb").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"])
    except (OSError, KeyError, GitError, metadata.PackageNotFoundError):
        return None


def logged(
    outcomes: Iterable[Outcome], path: Path, dataset: str, depth: Depth
) -> Iterator[Outcome]:
    """Pass outcomes on, writing each at once so that an interrupted run leaves what it had."""
    stamp = {"version": agidb.__version__, "commit": commit(), "dataset": dataset}
    try:
        file = path.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name another file") from error
    with file:
        for outcome in outcomes:
            record = {**stamp, "depth": asdict(depth), **_record(outcome)}
            print(json.dumps(record), file=file, flush=True)
            yield outcome


def _record(outcome: Outcome) -> dict[str, object]:
    probe, found = outcome.probe, outcome.retrieval
    return {
        "system": outcome.system.name,
        "notes": outcome.system.notes,
        "conversation": probe.conversation,
        "question": probe.number,
        "kind": probe.kind,
        "category": probe.question.category,
        "cue": probe.cue,
        "evidence": sorted(probe.question.evidence),
        "found": found.ids,
        "turn_recall": outcome.turn_recall,
        "sessions": outcome.sessions,
        "session_recall": outcome.session_recall,
        "confidence": found.confidence,
        "flagged": found.flagged,
        "top_flagged": found.top_flagged,
        "tokens": outcome.tokens,
        "elapsed_ms": found.elapsed_ms,
        "reference": probe.question.answer,
        "answer": asdict(outcome.answer) if outcome.answer else None,
    }
