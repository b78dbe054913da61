"""A plan in the ids that callers know."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from agidb._floors.forgetting.cascade import affected_clusters
from agidb._floors.forgetting.plan import RETRACTIONS, Cause, Plan
from agidb._folds import atoms
from agidb._store import episodes, reach, unlearnings
from agidb._store.store import Snapshot
from agidb.types.forgetting import Consequence

_WITH_IDS = ("episodes", "records", "frames", "traces")
_OTHERS = ("aliases", "predicates")


@dataclass(frozen=True, slots=True)
class Summary:
    graph: tuple[Consequence, ...]
    counts: dict[str, int]

    def ids(self, prefix: str, effect: str = "removed") -> tuple[str, ...]:
        chosen = (edge.id for edge in self.graph if edge.effect == effect)
        return tuple(dict.fromkeys(id for id in chosen if id.startswith(prefix)))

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
    graph += _changes(snapshot, plan, ids, gone["episodes"], gone["records"])
    return Summary(tuple(graph), {"episodes": 0, **+counts})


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
