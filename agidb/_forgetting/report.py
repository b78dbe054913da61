"""A plan as callers see it: the ids that go or change, and the decisions that it undoes."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agidb._base.instants import LATEST
from agidb._floors.goals import UNFINISHED
from agidb._floors.semantic import atoms
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._forgetting.plan import RETRACTIONS, Cause, Plan, affected_clusters
from agidb._store.forgetting import reach, unlearnings
from agidb._store.forgetting.reasons import HOMES
from agidb._store.kinds import BELIEF, GOAL, PIN, PROCEDURE, GoalRow, ProcedureRow, RecordKind, Row
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes, records
from agidb._store.tables.records import StoredRecord
from agidb.types.beliefs import Trigger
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
        """Return the ids for the audit log. Facts are left out: they follow from their episodes."""
        return [id for id in self.ids("") if not id.startswith("fact_")]


def summarise(snapshot: Snapshot, plan: Plan, with_hidden: bool) -> Summary:
    """Describe a plan. `with_hidden` counts rows that an earlier unlearning has already taken."""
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
    """Return the ids that callers know. A revision goes by that of its first record."""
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


def reversals(snapshot: Snapshot, plan: Plan) -> tuple[Reversal, ...]:
    """Return the decisions that a plan undoes, by taking the record that made them."""
    rows = plan.leaving()
    gone = unlearnings.live(snapshot, "records", rows["records"])
    corrected = reach.among(snapshot, "claims", "id, episode", "seq", plan.undone)
    return (
        *_episode_reversals(snapshot, rows["episodes"].keys()),
        *(
            Reversal(id, "holds again, without its correction")
            for id, episode in corrected
            if episode not in rows["episodes"]
        ),
        *(Reversal(id, "had ended, and holds again") for id in plan.revived),
        *_goal_reversals(snapshot, gone),
        *_belief_reversals(snapshot, gone),
        *_procedure_reversals(snapshot, gone),
        *_pin_reversals(snapshot, gone),
    )


def revived_facts(timeline: Timeline, gone: Collection[int]) -> list[str]:
    """Return the ids of facts that only a later value or a denial in these episodes has ended."""
    endings = {
        (claim.subject_key, claim.relation, claim.negated and claim.object_key): claim
        for claim in sorted(timeline.known(claims.of_episodes(timeline.snapshot, gone)))
        if claim.negated or timeline.ontology.get(claim.relation).single_valued
    }
    found = []
    for claim in endings.values():
        rivals = (
            row
            for row in timeline.latest_first(claim.subject_key, claim.relation, NOW_KNOWN)
            if row.episode not in gone and (not claim.negated or row.object_key == claim.object_key)
        )
        last = next(rivals, None)
        is_open = last and last < claim and last.valid_to == LATEST and not last.negated
        if last and is_open and timeline.contradicts(claim, last):
            found.append(last.id)
    return list(dict.fromkeys(found))


def _episode_reversals(snapshot: Snapshot, gone: Collection[int]) -> Iterator[Reversal]:
    earlier = {new: (id, old) for id, old, new in episodes.predecessors(snapshot, gone)}
    superseded = episodes.successors(snapshot, earlier, LATEST, LATEST) if earlier else {}
    for newest in sorted(earlier.keys() - superseded.keys()):
        id, seq = earlier[newest]
        while seq in earlier:
            id, seq = earlier[seq]
        if seq not in gone:
            yield Reversal(id, "was superseded, and is current again")


def _revised(
    snapshot: Snapshot, kind: RecordKind[Row], gone: set[int]
) -> list[list[StoredRecord[Row]]]:
    """Return the histories that stay, but lose a revision."""
    found = reach.among(snapshot, "records", "parent, kind", "seq", gone)
    firsts = {parent for parent, own in found if parent and own == kind.name} - gone
    return records.histories(snapshot, kind, sorted(firsts), LATEST)


def _goal_reversals(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    def state(history: list[StoredRecord[GoalRow]]) -> str:
        states = [one for record in history if (one := record.row.state)] or ["active"]
        return next((one for one in states if one not in UNFINISHED), states[-1])

    for history in _revised(snapshot, GOAL, gone):
        before, after = state(history), state([one for one in history if one.seq not in gone])
        what = f"was {before}, and is {after} again" if before != after else "loses a revision"
        yield Reversal(history[0].id, what)


def _belief_reversals(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    for history in _revised(snapshot, BELIEF, gone):
        stated = [one for one in history if one.row.confidence is not None]
        left = [one for one in stated if one.seq not in gone]
        if stated and stated[-1].seq in gone:
            was, will_be = (
                bool(some) and some[-1].row.trigger == Trigger.WITHDRAWN for some in (stated, left)
            )
            if was != will_be:
                what = "was withdrawn, and is held again" if was else "is withdrawn again"
                yield Reversal(history[0].id, what)
            elif not was:
                yield Reversal(history[0].id, "goes back to an earlier confidence")


def _procedure_reversals(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    def is_retired(history: list[StoredRecord[ProcedureRow]], without: Collection[int]) -> bool:
        rows = (one.row for one in history[1:] if one.seq not in without)
        return any(row.succeeded is None for row in rows)

    touched = [*gone, *(history[0].seq for history in _revised(snapshot, PROCEDURE, gone))]
    for name in filter(None, records.procedure_names(snapshot, touched)):
        seqs = records.procedures_named(snapshot, name)
        versions = records.histories(snapshot, PROCEDURE, seqs, LATEST)
        left = [history for history in versions if history[0].seq not in gone]
        if not left or is_retired(left[-1], gone):
            continue
        if is_retired(versions[-1], ()):
            yield Reversal(left[0][0].id, "was retired, and is offered again")
        elif left[-1] is not versions[-1]:
            yield Reversal(left[0][0].id, "goes back to an earlier version")


def _pin_reversals(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    for name in sorted({name for (name,) in reach.among(snapshot, "pins", "name", "record", gone)}):
        seqs = records.pins_named(snapshot, name)
        pins = [first for first, *_ in records.histories(snapshot, PIN, seqs, LATEST)]
        left = [pin for pin in pins if pin.seq not in gone]
        if left and left[-1].row.text not in (None, pins[-1].row.text):
            yield Reversal(left[-1].id, "is an older text of its pin, and holds again")
