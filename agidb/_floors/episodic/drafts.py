"""What a caller asks to have remembered, checked and not yet encoded."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from operator import attrgetter

from agidb._base import arguments
from agidb._base.instants import Calendar
from agidb._base.keywords import refuse_unknown
from agidb._base.masking import Masking
from agidb._context import Context
from agidb._store.index.appending import NewEpisode
from agidb._store.tables.media import Percept
from agidb.errors import InputError, LimitError
from agidb.types.extraction import Claim
from agidb.types.facts import Fact

MAX_FACTS = 10_000

_LABELS = ("speaker", "session_id", "source", "trace_id", "key")
_labels_of = attrgetter(*_LABELS)
_KEYWORDS = dict.fromkeys(("text", "at", *_LABELS, "facts", "metadata"))
_CLAIM_FIELDS = [field.name for field in fields(Claim)]
_FACT_FIELDS = [field.name for field in fields(Fact)]  # the store assigns the others afresh

_BATCH_EPISODES, _BATCH_CHARACTERS = 1000, 1 << 18


@dataclass(slots=True)
class Draft:
    episode: NewEpisode
    timed: bool
    """Whether the caller said when."""
    facts: tuple[Claim, ...] | None
    percepts: tuple[Percept, ...] = ()
    unmasked: NewEpisode | None = None
    """As it was given, if that differs. It is never stored, but the store may hold it already."""


def draft_of(item: object, context: Context, media_hashes: Sequence[str] = ()) -> Draft:
    """Check an item and mask its credentials. Every episode and frame comes in through here."""
    draft, masking = _as_given(item, context.calendar, media_hashes), context.masking
    given = draft.episode
    labels = _labels_of(given)
    masked_labels = tuple([label and masking.label(label) for label in labels])
    text, metadata = masking.text(given.text), masking.metadata(given.metadata)
    facts = draft.facts and tuple(_masked_claim(claim, masking) for claim in draft.facts)
    if (text, metadata, masked_labels, facts) == (given.text, given.metadata, labels, draft.facts):
        return draft
    masked = {"text": text, **dict(zip(_LABELS, masked_labels, strict=True))}
    masked["metadata"] = json.loads(metadata or "{}")
    at = context.calendar.moment(given.at)
    again = _as_given({**masked, "facts": facts, "at": at}, context.calendar, media_hashes)
    return replace(again, timed=draft.timed, unmasked=given)


def _masked_claim(claim: Claim, masking: Masking) -> Claim:
    return replace(
        claim,
        subject=masking.label(claim.subject),
        predicate=masking.label(claim.predicate),
        object=masking.label(claim.object, claim.predicate),
    )


def _as_given(item: object, calendar: Calendar, media_hashes: Sequence[str]) -> Draft:
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, Mapping):
        raise InputError(f"an item must be a str or a dict with 'text', not {type(item).__name__}")
    refuse_unknown(item, _KEYWORDS, "an episode")
    text = arguments.checked_text(
        "text", item.get("text"), arguments.MAX_TEXT_BYTES, "split it into several episodes"
    )
    speaker, session_id, source, trace_id, key = [
        arguments.optional_label(name, item.get(name)) for name in _LABELS
    ]
    metadata = arguments.checked_metadata("metadata", item.get("metadata"))
    timed = item.get("at") is not None
    at = calendar.instant("at", item["at"]) if timed else calendar.now()
    facts = None if item.get("facts") is None else _given_claims(item["facts"], at, calendar)
    fingerprint = None
    if key is not None:  # without the trace id and a default time, which differ between retries
        stated = [_comparable(claim) for claim in facts or ()]
        content: tuple[object, ...]
        content = (text, speaker, session_id, source, arguments.comparable(metadata), stated)
        content += tuple(media_hashes)
        fingerprint = hashlib.blake2b(ascii(content).encode(), digest_size=16).digest()
    episode = NewEpisode(
        text,
        at,
        speaker,
        session_id,
        source,
        trace_id,
        metadata,
        key,
        fingerprint,
        facts is not None,
    )
    return Draft(episode, timed, facts)


def checked_claim(claim: Claim, calendar: Calendar) -> Claim:
    """Check a caller's or an extractor's claim, and return it with aware times."""
    arguments.checked_label("a fact's subject", claim.subject)
    arguments.checked_label("a fact's predicate", claim.predicate)
    if not isinstance(claim.negated, bool):
        raise InputError(f"a fact's negated must be True or False, not {claim.negated!r}")
    if not (claim.negated and claim.object == ""):
        arguments.checked_label("a fact's object", claim.object)
    arguments.checked_share("a fact's confidence", claim.confidence)
    if claim.valid_from is None and claim.valid_to is None:
        return claim
    start, end = calendar.period("valid_from", claim.valid_from, "valid_to", claim.valid_to)
    if start == end:
        raise InputError("valid_to equals valid_from, so the fact never holds; pass a later end")
    return replace(
        claim, valid_from=calendar.optional_moment(start), valid_to=calendar.optional_moment(end)
    )


def _given_claims(given: object, at: int, calendar: Calendar) -> tuple[Claim, ...]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError("facts must be a list of (subject, predicate, object) or of dicts")
    items = list(islice(given, MAX_FACTS + 1))
    if len(items) > MAX_FACTS:
        raise LimitError(f"facts is over the limit of {MAX_FACTS:,}; use several episodes")
    claims = tuple(checked_claim(_as_claim(item), calendar) for item in items)
    for claim in claims:
        if claim.valid_to and not claim.valid_from and claim.valid_to <= calendar.moment(at):
            raise InputError(
                f"valid_to ({claim.valid_to}) is not after the episode's time, when the fact "
                "would start; pass valid_from too"
            )
    return claims


def _as_claim(item: object) -> Claim:
    if isinstance(item, Claim | Fact):
        return Claim(*(getattr(item, name) for name in _CLAIM_FIELDS))
    if isinstance(item, Mapping):
        refuse_unknown(item, _FACT_FIELDS, "a fact")
        if missing := [name for name in _CLAIM_FIELDS[:3] if name not in item]:
            raise InputError(f"a fact has no {missing[0]!r}; give subject, predicate and object")
        return Claim(**{name: item[name] for name in _CLAIM_FIELDS if name in item})
    if isinstance(item, tuple | list) and len(item) == 3:
        return Claim(*item)
    raise InputError(
        f"a fact must be (subject, predicate, object) or a dict, not {item!r:.60}; "
        "pass facts as a list of those"
    )


def _comparable(claim: Claim) -> tuple[object, ...]:
    times = [moment and moment.timestamp() for moment in (claim.valid_from, claim.valid_to)]
    return (
        claim.subject,
        claim.predicate,
        claim.object,
        claim.negated,
        float(claim.confidence),
        times,
    )


def batches(items: Iterable[object], context: Context) -> Iterator[list[Draft | Exception]]:
    """Cut items into batches small enough to commit at once. A failure ends the last batch."""
    batch: list[Draft | Exception] = []
    characters = 0
    try:
        for item in items:
            draft = draft_of(item, context)
            batch.append(draft)
            characters += len(draft.episode.text) + len(draft.episode.metadata or "")
            if len(batch) == _BATCH_EPISODES or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except Exception as error:
        batch.append(error)
    if batch:
        yield batch
