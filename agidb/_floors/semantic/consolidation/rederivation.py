"""Deriving clusters and their beliefs again, when episodes are unlearned or come back."""

from collections.abc import Iterable
from typing import NamedTuple

from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._floors.beliefs.stances import Stances
from agidb._floors.semantic.atoms import EPISODES_FOR_AN_ATOM
from agidb._floors.semantic.consolidation.clusters import Clustering, statement_of
from agidb._floors.semantic.consolidation.evidence import EvidenceWeigher, SeqRange
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._store.kinds import BELIEF
from agidb._store.store import Transaction
from agidb._store.tables import beliefs, events, records, statements
from agidb._store.tables.statements import StatementRow
from agidb.types.beliefs import Trigger
from agidb.types.self_model import EventKind


class Dependants(NamedTuple):
    """The statements and beliefs to derive again after an unlearning."""

    statements: set[int]
    """The episodes that shared a cluster with a forgotten episode."""
    beliefs: set[int]


def before_forgetting(transaction: Transaction, episodes: Iterable[int]) -> Dependants:
    """Remove the revisions that will be derived again, so that they are not kept to restore."""
    gone = set(episodes)
    if not gone or not statements.any_seen(transaction):
        return Dependants(set(), set())
    clusters = {one.cluster for one in statements.of_episodes(transaction, gone)}
    followers = statements.followers(transaction, clusters, LATEST)
    touched = beliefs.derived_from(transaction, gone.union(followers))
    records.remove(transaction, BELIEF, beliefs.derived_revisions(transaction, touched))
    mates = {seq for first, others in followers.items() for seq in (first, *others)}
    return Dependants(mates - gone, set(touched))


def after_forgetting(
    context: Context, vocabulary: Vocabulary, transaction: Transaction, affected: Dependants
) -> None:
    if affected.statements or affected.beliefs:
        asked = statements.of_episodes(transaction, affected.statements)
        _derive(context, vocabulary, transaction, asked, affected.beliefs)


def after_restoring(
    context: Context, vocabulary: Vocabulary, transaction: Transaction, episodes: Iterable[int]
) -> None:
    """Derive again, in any cluster: a returning episode may be the one that later ones restate."""
    if not statements.any_seen(transaction):
        return
    back, stances = set(episodes), Stances(context, None)
    seen, through = statements.of_episodes(transaction, back), statements.through(transaction)
    for member in statements.members(transaction, back):
        if member.seen_at is None and member.seq <= through:  # it was away when its turn came
            _, speaker, text = statements.text_of(transaction, member.seq)
            seen.append(statement_of(member.seq, member.first_slot, stances.reading(text, speaker)))
            seen_at = statements.next_seen_at(transaction, member.seq) or transaction.now
            statements.save(transaction, seen[-1:], seen_at)
    guards = {one.guard for one in seen if one.guard is not None}
    every = {subject.seq for subject in beliefs.subjects(transaction)}
    records.remove(transaction, BELIEF, beliefs.derived_revisions(transaction, every))
    asked = statements.with_guards(transaction, guards, LATEST)
    _derive(context, vocabulary, transaction, asked, every)


def _derive(
    context: Context,
    vocabulary: Vocabulary,
    transaction: Transaction,
    asked: list[StatementRow],
    stripped: set[int],
) -> None:
    """Place statements again, and weigh beliefs. `stripped` have lost their derived revisions."""
    stances = Stances(context, None)
    clustering = Clustering(transaction, stances)
    guards = {one.guard for one in asked if one.guard is not None}
    placed = clustering.placed(asked, statements.with_guards(transaction, guards, LATEST))
    statements.save(transaction, placed, transaction.now)
    changed = {one.cluster for one in placed}
    joined = set(beliefs.derived_from(transaction, changed)) - stripped
    records.remove(transaction, BELIEF, beliefs.derived_revisions(transaction, joined))

    timeline = Timeline(transaction, vocabulary.ontology(transaction), context.user, NOW_KNOWN)
    weigher = EvidenceWeigher(context, timeline, stances, clustering)
    subjects = [one for one in beliefs.subjects(transaction) if one.seq in stripped | joined]
    firsts = changed | {one.episode or 0 for one in subjects if one.trigger == Trigger.CONSOLIDATED}
    clusters = {
        first: [first, *others]
        for first, others in statements.followers(transaction, firsts, LATEST).items()
    }
    _announce_atoms(transaction, [one.episode for one in asked], changed, clusters)
    everything = SeqRange(0, statements.through(transaction))
    for subject in subjects:
        cluster: list[int] = []
        if subject.trigger == Trigger.CONSOLIDATED:
            cluster = clusters.pop(subject.episode or 0, [])
            if not weigher.earned_by(cluster):
                continue  # without its evidence it is not held, and it keeps its id for a restore
        weigher.weighed(subject, everything, cluster, backdated=True).write(
            transaction, transaction.now
        )
    for cluster in clusters.values():
        if earned := weigher.earned_by(cluster):
            weigher.weighed(earned, everything, cluster).write(transaction, transaction.now)


def _announce_atoms(
    transaction: Transaction, asked: list[int], changed: set[int], clusters: dict[int, list[int]]
) -> None:
    atoms = {first for first in changed if len(clusters.get(first, ())) >= EPISODES_FOR_AN_ATOM}
    events.remove(transaction, EventKind.ATOM_FORMED, [seq for seq in asked if seq not in atoms])
    events.log_unless_logged(transaction, EventKind.ATOM_FORMED, [(seq, None) for seq in atoms])
