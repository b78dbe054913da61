"""The decisions that a plan undoes, by taking the record that made them."""

from collections.abc import Collection, Iterator

from agidb._base.instants import LATEST
from agidb._floors.goal_states import UNFINISHED, GoalRow
from agidb._floors.procedure_states import ProcedureRow
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._forgetting.plan import Plan
from agidb._store.forgetting import reach, unlearnings
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes, records
from agidb._store.tables.beliefs import BeliefRow
from agidb._store.tables.records import Kind, Record
from agidb.types.beliefs import Trigger
from agidb.types.forgetting import Reversal


def reversals(snapshot: Snapshot, plan: Plan) -> tuple[Reversal, ...]:
    rows = plan.leaving()
    gone = unlearnings.live(snapshot, "records", rows["records"])
    corrected = reach.among(snapshot, "claims", "id, episode", "seq", plan.undone)
    return (
        *_episodes(snapshot, rows["episodes"].keys()),
        *(
            Reversal(id, "holds again, without its correction")
            for id, episode in corrected
            if episode not in rows["episodes"]
        ),
        *(Reversal(id, "had ended, and holds again") for id in plan.revived),
        *_goals(snapshot, gone),
        *_beliefs(snapshot, gone),
        *_procedures(snapshot, gone),
        *_pins(snapshot, gone),
    )


def revived_facts(timeline: Timeline, gone: Collection[int]) -> list[str]:
    """Those that only a later value or a denial in these episodes has ended."""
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


def _episodes(snapshot: Snapshot, gone: Collection[int]) -> Iterator[Reversal]:
    earlier = {new: (id, old) for id, old, new in episodes.predecessors(snapshot, gone)}
    superseded = episodes.successors(snapshot, earlier, LATEST, LATEST) if earlier else {}
    for newest in sorted(earlier.keys() - superseded.keys()):
        id, seq = earlier[newest]
        while seq in earlier:
            id, seq = earlier[seq]
        if seq not in gone:
            yield Reversal(id, "was superseded, and is current again")


def _revised(snapshot: Snapshot, kind: Kind, gone: set[int]) -> list[list[Record]]:
    """The histories that stay, and lose a revision."""
    found = reach.among(snapshot, "records", "parent, kind", "seq", gone)
    firsts = {parent for parent, own in found if parent and own == kind} - gone
    return records.histories(snapshot, kind, sorted(firsts), LATEST)


def _goals(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    def state(history: list[Record]) -> str:
        states = [one for record in history if (one := GoalRow(*record.fields).state)] or ["active"]
        return next((one for one in states if one not in UNFINISHED), states[-1])

    for history in _revised(snapshot, "goal", gone):
        before, after = state(history), state([one for one in history if one.seq not in gone])
        what = f"was {before}, and is {after} again" if before != after else "loses a revision"
        yield Reversal(history[0].id, what)


def _beliefs(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    for history in _revised(snapshot, "belief", gone):
        stated = [one for one in history if BeliefRow(*one.fields).confidence is not None]
        left = [one for one in stated if one.seq not in gone]
        if stated and stated[-1].seq in gone:
            was, will_be = (
                bool(some) and BeliefRow(*some[-1].fields).trigger == Trigger.WITHDRAWN
                for some in (stated, left)
            )
            if was != will_be:
                what = "was withdrawn, and is held again" if was else "is withdrawn again"
                yield Reversal(history[0].id, what)
            elif not was:
                yield Reversal(history[0].id, "goes back to an earlier confidence")


def _procedures(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    def is_retired(history: list[Record], without: Collection[int]) -> bool:
        rows = (ProcedureRow(*one.fields) for one in history[1:] if one.seq not in without)
        return any(row.succeeded is None for row in rows)

    touched = [*gone, *(history[0].seq for history in _revised(snapshot, "procedure", gone))]
    for name in filter(None, records.procedure_names(snapshot, touched)):
        seqs = records.procedures_named(snapshot, name)
        versions = records.histories(snapshot, "procedure", seqs, LATEST)
        left = [history for history in versions if history[0].seq not in gone]
        if not left or is_retired(left[-1], gone):
            continue
        if is_retired(versions[-1], ()):
            yield Reversal(left[0][0].id, "was retired, and is offered again")
        elif left[-1] is not versions[-1]:
            yield Reversal(left[0][0].id, "goes back to an earlier version")


def _pins(snapshot: Snapshot, gone: set[int]) -> Iterator[Reversal]:
    for name in sorted({name for (name,) in reach.among(snapshot, "pins", "name", "record", gone)}):
        seqs = records.pins_named(snapshot, name)
        pins = [first for first, *_ in records.histories(snapshot, "pin", seqs, LATEST)]
        left = [pin for pin in pins if pin.seq not in gone]
        if left and left[-1].fields[1] not in (None, pins[-1].fields[1]):
            yield Reversal(left[-1].id, "is an older text of its pin, and holds again")
