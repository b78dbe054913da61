"""Whether the facts from which consolidation drew a belief still hold."""

from agidb._facts.timeline import Timeline
from agidb._store import claims, episodes
from agidb._store.claims import ClaimRow
from agidb.types.beliefs import Belief, Trigger

_MOST_READ = 5  # episodes; they are paraphrases, so the first that states a fact speaks for all


def is_outlived(timeline: Timeline, belief: Belief, instant: int) -> bool:
    """Witnesses to what was once true are no evidence for today, however many they are."""
    if belief.formed_by is not Trigger.CONSOLIDATED:
        return False
    if any(revision.trigger is Trigger.REVISED for revision in belief.revisions):
        return False  # somebody has vouched for it, so it no longer rests on them alone
    for id in belief.evidence[:_MOST_READ]:
        episode = episodes.by_id(timeline.snapshot, id)
        rows = claims.of_episodes(timeline.snapshot, [episode.seq]) if episode else []
        if stated := timeline.known(rows):
            return any(_has_ended(timeline, claim, instant) for claim in stated)
    return False


def _has_ended(timeline: Timeline, claim: ClaimRow, instant: int) -> bool:
    if timeline.overruling(claim, instant) is None:
        return False
    same = [row for row in timeline.matching(*timeline.keys(claim)) if row.negated == claim.negated]
    return not any(span.covers(instant) for span in timeline.spans(same))
