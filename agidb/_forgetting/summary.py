"""A plan in the ids that callers know."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from agidb._floors.semantic import atoms
from agidb._forgetting.cascade import affected_clusters
from agidb._forgetting.plan import RETRACTIONS, Cause, Plan
from agidb._forgetting.reversals import reversals
from agidb._store.forgetting import reach, unlearnings
from agidb._store.forgetting.reasons import HOMES
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb.types.forgetting import Consequence, Reversal

_WITH_IDS = ("episodes", "records", "frames", "traces")
_MASKED = "stands, and loses its reason"
_OTHERS = ("aliases", "predicates")


@dataclass(frozen=True, slots=True)
class Summary:
    graph: tuple[Consequence, ...]
    counts: dict[str, int]
    reversals: tuple[Reversal, ...]
    partial_matches: tuple[str, ...]

    def ids(self, prefix: str, effect: str = "removed") -> tuple[str, ...]:
        chosen = (edge.id for edge in self.graph if edge.effect == effect)
        return tuple(dict.fromkeys(id for id in chosen if id.startswith(prefix)))

    def weakened_beliefs(self) -> tuple[str, ...]:
        changed = (
            edge.id for edge in self.graph if edge.effect == "changed" and edge.why != _MASKED
        )
        return tuple(dict.fromkeys(id for id in changed if id.startswith("belief_")))

    def audited_ids(self) -> list[str]:
        """Facts follow from their episodes."""
        return [id for id in self.ids("") if not id.startswith("fact_")]


def summarise(snapshot: Snapshot, plan: Plan, with_hidden: bool) -> Summary:
    """`with_hidden` counts the rows that an earlier unlearning has already taken."""
    rows = plan.leaving()
    ids = {
        table: dict(reach.among(snapshot, table, "seq, id", "seq", rows[table]))
        for table in _WITH_IDS
    }

    def going(table: str) -> list[int]:
        live = unlearnings.live(snapshot, table, rows[table])
        return sorted(live | plan.rows[table].keys() if with_hidden else live)

    def because(cause: Cause) -> str | None:
        return ids[cause.row[0]].get(cause.row[1]) if cause.row else None

    gone = {table: going(table) for table in (*_WITH_IDS, *_OTHERS)}
    graph = [
        Consequence(ids[table][seq], "removed", rows[table][seq].why, because(rows[table][seq]))
        for table in _WITH_IDS
        for seq in gone[table]
        if seq in ids[table]
    ]
    graph += [
        Consequence(id, "removed", "was stated in", ids["episodes"][episode])
        for id, episode in reach.stated_in(snapshot, gone["episodes"])
    ]
    counts = Counter(f"{edge.kind}s" for edge in graph)
    counts.update({table: len(gone[table]) for table in _OTHERS})
    for seq, id, episode in reach.among(
        snapshot, "claims", "seq, id, episode", "seq", rows[RETRACTIONS]
    ):
        cause = rows[RETRACTIONS][seq]
        why = cause.why if cause.row else "loses the reason for its retraction"
        if episode not in rows["episodes"]:
            graph.append(Consequence(id, "changed", why, because(cause)))
            counts["reasons"] += seq not in plan.undone
    for name, home in HOMES.items():
        masked = rows[name].keys() - rows[home.owners].keys()
        counts["reasons"] += len(masked)
        graph += [
            Consequence(id, "changed", _MASKED, None)
            for id in _known_ids(snapshot, home.owners, masked)
        ]
    graph += _changes(snapshot, plan, ids, gone["episodes"], gone["records"])
    return Summary(
        tuple(graph),
        {"episodes": 0, **+counts},
        reversals(snapshot, plan),
        _partial_matches(snapshot, plan, with_hidden),
    )


def _known_ids(snapshot: Snapshot, table: str, seqs: Collection[int]) -> list[str]:
    """A revision is known by its first record's."""
    if table == "records":
        seqs = {seq for (seq,) in reach.among(snapshot, table, "ifnull(parent, seq)", "seq", seqs)}
    return [id for _, id in sorted(reach.among(snapshot, table, "seq, id", "seq", seqs))]


def _partial_matches(snapshot: Snapshot, plan: Plan, with_hidden: bool) -> tuple[str, ...]:
    rows, found = plan.leaving(), set[tuple[str, int, str]]()
    owners = {name: home.owners for name, home in HOMES.items()} | {RETRACTIONS: "claims"}
    for root, seqs in plan.doubtful.items():
        table = owners.get(root, root)
        if table in (*_WITH_IDS, "claims"):
            left = set(seqs).difference(rows[root], rows.get(table, ()))
            left = left if with_hidden else unlearnings.live(snapshot, table, left)
            for seq, id in reach.among(snapshot, table, "seq, id", "seq", left):
                found.add((table, seq, id))
    return tuple(id for *_, id in sorted(found))


def _changes(
    snapshot: Snapshot,
    plan: Plan,
    ids: dict[str, dict[int, str]],
    gone: Collection[int],
    records: Collection[int],
) -> list[Consequence]:
    rows, episode_ids = plan.leaving(), ids["episodes"]
    citing = reach.among(snapshot, "evidence", "record, episode", "episode", gone)
    touched = {*records, *(record for record, _ in citing)}
    first = dict(reach.among(snapshot, "records", "seq, ifnull(parent, seq)", "seq", touched))
    edges = [(first[seq], "loses the evidence of", episode_ids[episode]) for seq, episode in citing]
    edges += [(first[seq], "loses", ids["records"][seq]) for seq in records if seq in first]
    staying = unlearnings.live(snapshot, "records", first.values()).difference(rows["records"])
    names = dict(reach.among(snapshot, "records", "seq, id", "seq", staying))
    changes = [Consequence(names[seq], "changed", *rest) for seq, *rest in edges if seq in staying]

    for id, old, new in episodes.predecessors(snapshot, gone):
        if old not in rows["episodes"]:
            changes.append(Consequence(id, "changed", "was superseded by", episode_ids[new]))

    clusters = affected_clusters(snapshot, gone)
    names = dict(reach.among(snapshot, "episodes", "seq, id", "seq", clusters))
    members = reach.among(
        snapshot, "statements", "cluster, episode", "episode", gone if names else ()
    )
    return changes + [
        Consequence(atoms.atom_id(names[cluster]), "changed", "loses", episode_ids[episode])
        for cluster, episode in members
        if cluster in names
    ]
