"""The rows that an unlearning takes and why, and the cascade to all that depends on them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agidb._base.instants import LATEST
from agidb._encode.words import terms_of
from agidb._floors.semantic import atoms
from agidb._floors.semantic.facts.extraction import CALLER
from agidb._kernel.postings import IMPACT_BITS
from agidb._store.forgetting import reach, unlearnings
from agidb._store.forgetting.reasons import HOMES
from agidb._store.forgetting.shadows import ROOTS
from agidb._store.index import dead_slots, postings
from agidb._store.store import Snapshot
from agidb._store.tables import statements

RETRACTIONS = "retractions"
Evidence = list[tuple[int, bool]]
"""A record's episodes, each with whether it supports the belief."""


class Cause(NamedTuple):
    """Why a row goes."""

    why: str
    row: tuple[str, int] | None = None
    """The table and seq of what it depends on."""


@dataclass(slots=True)
class Plan:
    rows: dict[str, dict[int, Cause]] = field(
        default_factory=lambda: {table: {} for table in (*ROOTS, RETRACTIONS, *HOMES)}
    )
    """The rows by table. Those under RETRACTIONS and `HOMES` stay, but lose their reason."""
    stranded: dict[int, Cause] = field(default_factory=dict)
    """Records that lose their last support to this unlearning and others together.

    They go, but are not held, so that they return with the first support that does.
    """
    undone: set[int] = field(default_factory=set)
    """The retracted claims whose correction goes."""
    names: tuple[str, ...] = ()
    doubtful: dict[str, list[int]] = field(default_factory=dict)
    """By table, rows that may be meant too. The plan does not take them for that."""
    revived: list[str] = field(default_factory=list)
    """The ids of facts that hold again, since what ended them goes."""

    def take(self, table: str, seqs: Iterable[int], cause: Cause) -> None:
        rows = self.rows[table]
        for seq in seqs:
            rows.setdefault(seq, cause)

    def leaving(self) -> dict[str, dict[int, Cause]]:
        """Return all the rows that go, stranded records included."""
        return self.rows | {"records": self.stranded | self.rows["records"]}


def cascade(snapshot: Snapshot, plan: Plan) -> None:
    """Add to a plan all that depends on what is in it."""
    _corrections(snapshot, plan)
    episodes = plan.rows["episodes"]
    for table, why in (("records", "was drawn from"), ("frames", "became")):
        for seq, episode in reach.among(snapshot, table, "seq, episode", "episode", episodes):
            plan.take(table, [seq], Cause(why, ("episodes", episode)))
    for (episode,) in reach.among(snapshot, "media", "episode", "episode", episodes)[:1]:
        cause = Cause("may have a signature like that of", ("episodes", episode))
        plan.take("frames", reach.unpromoted_media_frames(snapshot), cause)
    _records(snapshot, plan)
    _traces(snapshot, plan)


def stands(evidence: Evidence, is_revision: bool, remains: Callable[[int], bool]) -> bool:
    """Whether any of the evidence that a belief's record rested on remains."""
    needed = [episode for episode, supports in evidence if supports]
    if not needed and is_revision:
        needed = [episode for episode, _ in evidence]
    return not needed or any(map(remains, needed))


def evidence_of(snapshot: Snapshot, records: Collection[int]) -> dict[int, Evidence]:
    """Return each record's evidence. A belief with some also has what a caller cited later."""
    found: dict[int, Evidence] = defaultdict(list)
    columns = "record, episode, supports"
    for record, episode, supports in reach.among(snapshot, "evidence", columns, "record", records):
        found[record].append((episode, bool(supports)))
    later = reach.among(snapshot, "records", "seq, parent, extractor", "parent", found)
    parents = {seq: parent for seq, parent, extractor in later if extractor == CALLER}
    for record, episode, supports in reach.among(snapshot, "evidence", columns, "record", parents):
        if supports:
            found[parents[record]].append((episode, True))
    return found


def affected_clusters(snapshot: Snapshot, episodes: Collection[int]) -> list[int]:
    """Return the first episodes of the atoms that hold any of these."""
    clusters = {one.cluster for one in statements.of_episodes(snapshot, episodes)}
    followers = statements.followers(snapshot, clusters, LATEST)
    return [
        first for first, rest in followers.items() if len(rest) + 1 >= atoms.EPISODES_FOR_AN_ATOM
    ]


def _corrections(snapshot: Snapshot, plan: Plan) -> None:
    """Take a correction with the fact that it repeats, and revive a fact whose correction goes."""
    episodes = plan.rows["episodes"]
    corrected: dict[int, list[tuple[int, int, bool]]] = defaultdict(list)
    for claim, episode, correction, is_live in reach.corrections(snapshot):
        corrected[correction].append((claim, episode, is_live))
    for correction, wrong in sorted(corrected.items()):  # one may be corrected in its turn
        going = [episode for _, episode, _ in wrong if episode in episodes]
        if going and not any(is_live and one not in episodes for _, one, is_live in wrong):
            plan.take("episodes", [correction], Cause("corrects", ("episodes", going[0])))
        if correction in episodes:
            claims = {claim for claim, _, _ in wrong}
            cause = Cause("holds again without", ("episodes", correction))
            plan.rows[RETRACTIONS] |= dict.fromkeys(claims, cause)
            plan.undone |= claims
            stating = [episode for _, episode, _ in wrong]
            plan.take("events", reach.retraction_events(snapshot, stating, claims), cause)


def _records(snapshot: Snapshot, plan: Plan) -> None:
    episodes, records = plan.rows["episodes"], plan.rows["records"]
    citing = dict(reach.among(snapshot, "evidence", "record, episode", "episode", episodes))
    for seq, parent in reach.among(snapshot, "records", "seq, parent", "seq", citing):
        citing.setdefault(parent or seq, citing[seq])
    evidence = evidence_of(snapshot, citing)
    cited = {episode for rows in evidence.values() for episode, _ in rows}
    staying = unlearnings.live(snapshot, "episodes", cited).difference(episodes)
    for seq, parent in reach.among(snapshot, "records", "seq, parent", "seq", citing):
        cause = Cause("has no evidence left without", ("episodes", citing[seq]))
        if not stands(evidence[seq], parent is not None, lambda episode: episode not in episodes):
            records.setdefault(seq, cause)
        elif not stands(evidence[seq], parent is not None, staying.__contains__):
            plan.stranded[seq] = cause
    for chosen in (records, plan.stranded):
        latest: Collection[int] = list(chosen)
        while latest:
            latest = dict(_revisions(snapshot, latest))
            chosen.update(latest | chosen)


def _revisions(snapshot: Snapshot, records: Collection[int]) -> Iterator[tuple[int, Cause]]:
    for column, why in (("parent", "revises"), ("rival", "was caused by")):
        for seq, other in reach.among(snapshot, "records", f"seq, {column}", column, records):
            yield seq, Cause(why, ("records", other))


def _traces(snapshot: Snapshot, plan: Plan) -> None:
    if not reach.any_traces(snapshot):
        return
    shown: dict[str, tuple[str, int]] = {}
    for table in ("episodes", "records"):
        for seq, id in reach.among(snapshot, table, "seq, id", "seq", plan.leaving()[table]):
            shown[id] = (table, seq)
    clusters = affected_clusters(snapshot, plan.rows["episodes"])
    for seq, id in reach.among(snapshot, "episodes", "seq, id", "seq", clusters):
        shown[atoms.atom_id(id)] = ("episodes", seq)
    for trace, id in reach.traces_showing(snapshot, shown):
        plan.take("traces", [trace], Cause("shows", shown[id]))

    cues = [(seq, set(terms_of(cue))) for seq, cue in reach.cues(snapshot)]
    cues = [(seq, terms) for seq, terms in cues if seq not in plan.rows["traces"]]
    lost = _lost_terms(snapshot, plan, {term for _, terms in cues for term in terms})
    echoes = [seq for seq, terms in cues if terms & lost]
    plan.take("traces", echoes, Cause("has a word that only the forgotten records had"))


def unheld_terms(snapshot: Snapshot, plan: Plan, terms: set[str]) -> set[str]:
    """Return those of the terms that no episode will have once the plan is applied."""
    if not terms:
        return terms
    places = reach.among(snapshot, "episodes", "first_slot, passages", "seq", plan.rows["episodes"])
    going = dead_slots.slots_of((first for first, _ in places), (count for _, count in places))
    counts = postings.counts(snapshot, terms)
    rare = [term for term in terms if counts.get(term, 0) <= len(going)]
    return {
        term
        for term, entries in zip(rare, postings.entries(snapshot, rare), strict=True)
        if np.isin(entries >> IMPACT_BITS, going).all()
    }


def _lost_terms(snapshot: Snapshot, plan: Plan, terms: set[str]) -> set[str]:
    """Return the terms that the plan's records have, and that no episode will have afterwards."""
    unheld = unheld_terms(snapshot, plan, terms)
    lost: set[str] = set()
    for table in ("episodes", "records", "frames", *HOMES) if unheld else ():
        for words in reach.words_of(snapshot, table, plan.leaving()[table]):
            lost |= unheld.intersection(terms_of(words))
    return lost
