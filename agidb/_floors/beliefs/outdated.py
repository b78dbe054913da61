"""Whether events have overtaken a belief: its facts have ended, or its doubt is settled."""

import functools
import re
from datetime import UTC, datetime
from itertools import islice

from agidb._base.instants import LATEST
from agidb._encode.words import terms_of
from agidb._floors.semantic.facts.contradiction import denies
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._language.name_keys import head_term, name_key
from agidb._language.ontology import PARTINGS, PLANS, STAYING, Ontology
from agidb._language.parser.extractor import BuiltinExtractor
from agidb._language.parser.validity import GUESS
from agidb._language.parser.verbs import past_of
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.beliefs import Belief, Trigger
from agidb.types.extraction import Claim, Utterance

_MAX_READ = 5  # episodes; they are paraphrases, so the first that states a fact speaks for all
_MAX_COMPARED = 64  # claims of one relation
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_MODAL = re.compile(
    r"(?: (?:might|may|could|must|will|(?:am |is |are )?(?:going|likely|seems?|appears) to)|['’]ll)"
    r"(?: not)?(?: well)? (\w+)"
)


def is_outdated(timeline: Timeline, belief: Belief, instant: int) -> bool:
    """Whether later events have overtaken a belief, however many witnesses it once had."""
    if any(revision.trigger is Trigger.REVISED for revision in belief.revisions):
        return False  # somebody has vouched for it, so it no longer rests on them alone
    if belief.formed_by is Trigger.STATED:
        source = timeline.episode(belief.episode_id or "")
        return source is not None and (
            _is_replaced(timeline, belief, source, instant)
            or _is_settled(timeline, belief, source, instant)
        )
    if belief.formed_by is not Trigger.CONSOLIDATED:
        return False
    for id in belief.evidence[:_MAX_READ]:
        episode = episodes.by_id(timeline.snapshot, id)
        rows = claims.of_episodes(timeline.snapshot, [episode.seq]) if episode else []
        if stated := timeline.known(rows):
            return any(_has_ended(timeline, claim, instant) for claim in stated)
    said = [episodes.by_id(timeline.snapshot, id) for id in belief.evidence[-_MAX_READ:]]
    latest = max(filter(None, said), key=lambda row: row.order, default=None)
    return latest is not None and _is_replaced(timeline, belief, latest, instant)


def _is_replaced(timeline: Timeline, belief: Belief, source: EpisodeRow, instant: int) -> bool:
    """Whether the judge is certain of an update to the sentence that the belief was drawn from."""
    terms = set(terms_of(belief.claim))
    return any(
        verdict.chance >= verdicts.CERTAIN
        and at <= instant
        and 2 * len(terms.intersection(terms_of(source.text[verdict.start : verdict.end])))
        > len(terms)
        for verdict, _, at in verdicts.on_episodes(
            timeline.snapshot, [source.seq], timeline.known_at
        )
    )


def _has_ended(timeline: Timeline, claim: ClaimRow, instant: int) -> bool:
    if timeline.overruling(claim, instant) is None:
        return False
    same = [row for row in timeline.matching(*timeline.keys(claim)) if row.negated == claim.negated]
    return not any(span.covers(instant) for span in timeline.spans(same))


def _is_settled(timeline: Timeline, belief: Belief, source: EpisodeRow, instant: int) -> bool:
    """Whether something said plainly since the belief bears it out, or goes against it."""
    parts = _supposed(belief.claim, belief.holder or "I", timeline.ontology)
    names = timeline.names
    for part, is_ahead in parts.items():
        subject, key = name_key(part.subject), name_key(part.object)
        alike = PARTINGS if part.predicate in PARTINGS else (part.predicate,)
        plans = (PLANS[part.predicate], STAYING) if part.predicate in PLANS else ()
        streams = (timeline.latest_first(subject, one, LATEST) for one in (*alike, *plans))
        rows = [row for stream in streams for row in islice(stream, _MAX_COMPARED)]
        since = [row for row in rows if (row.said_at, row.episode) > (source.at, source.seq)]
        before = {(row.object_key, row.negated) for row in rows if row not in since}
        for row in since:
            if row.said_at > instant or timeline.void_claims.is_void(row):
                continue
            held = row._replace(object=part.object, object_key=key, head=head_term(key))
            is_same = denies(row, held, names, True) or denies(held, row, names, True)
            is_rival = timeline.contradicts(row, held._replace(negated=part.negated, episode=0))
            # "I live in Leeds", said again, leaves a move open. Staying there does not.
            is_old = is_ahead and (row.object_key, row.negated) in before
            if is_rival and (is_old or row.confidence == GUESS):
                continue
            if is_same or is_rival or (is_old and row.relation == STAYING):
                return True
    return False


@functools.lru_cache(maxsize=4096)
def _supposed(text: str, holder: str, ontology: Ontology) -> dict[Claim, bool]:
    """Return what a belief would state without its doubt, and whether each is yet to happen."""
    done = _MODAL.sub(lambda found: f" {past_of(found[1])}", text).replace(" be ", " was ")
    done = re.sub(r"(?: am| is| are|['’]m|['’]re)(?= \w+ing\b)", " was", done)
    present = _MODAL.sub(r" \1", text).replace(" be ", " is ")
    extract = BuiltinExtractor(ontology).extract
    return {
        claim: is_ahead
        for wording, is_ahead in ({done: True} | {present: False}).items()  # often the same
        for claim in extract(Utterance(wording, _ANY_DAY, holder)).claims
    }
