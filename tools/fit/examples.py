"""Running each probe up to the point where weights are needed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import agidb
from agidb._floors.episodic.filters import Filters
from agidb._kernel.ranking import Evidence
from agidb._recall.request import checked_request
from agidb._recall.search import Search
from tools.fit.corpora import Corpus, Probe


@dataclass(frozen=True)
class Example:
    probe: Probe
    evidence: Evidence
    right: NDArray[np.bool_]
    """Which of the evidence's columns answer the probe."""


def examples(corpora: Iterable[Corpus], encoder: str, cache: Path) -> Iterator[Example]:
    for corpus in corpora:
        with agidb.open(cache / f"{encoder}-{corpus.name}", encoder=encoder, timezone="UTC") as db:
            db.observe_many(
                {
                    "text": message.text,
                    "at": message.at,
                    "speaker": message.speaker or None,
                    "session_id": message.session or None,
                    "key": message.id,  # so a cached store is not encoded again
                }
                for message in corpus.messages
            )
            ids = np.array(["", *(message.id for message in corpus.messages)])
            yield from (_example(db, probe, ids) for probe in corpus.probes)


def _example(db: agidb.Engine, probe: Probe, ids: NDArray[np.str_]) -> Example:
    context = db._context
    with context.read(signatures=True) as snapshot:
        search = Search(
            db._parts.recaller, snapshot, checked_request(context, probe.cue, Filters())
        )
        evidence = search.evidence
    return Example(probe, evidence, np.isin(ids[evidence.rows["episode"]], list(probe.evidence)))
