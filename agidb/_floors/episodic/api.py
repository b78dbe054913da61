"""Episodes: remembering them, replacing them, and reading them back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, takewhile

from agidb._base import arguments
from agidb._base.instants import zone_name
from agidb._base.masking import warning_once
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.lexical import LexicalEncoder
from agidb._encode.quick import QuickStage
from agidb._encode.runtime import cores
from agidb._encode.signer import Signer
from agidb._floors.episodic.captions import stated_part
from agidb._floors.episodic.drafts import Draft, batches, draft_of
from agidb._floors.episodic.index_entries import Said, index_episodes
from agidb._floors.lookup import found_episode
from agidb._floors.semantic.facts.extraction import ClaimExtractor, ClaimWriter, Extracted
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.updates.detector import UpdateDetector
from agidb._language.times import find_times
from agidb._store.index.appending import Appender, Indexed
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import episodes, media, unrefined, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.media import Percept
from agidb._store.tables.unrefined import Reader
from agidb.errors import BatchError, ConflictError, ExtractionWarning, InputError
from agidb.types.episodes import Episode
from agidb.types.extraction import Extractor, Period
from agidb.types.media import Role

# In characters. Such texts hold most of an import's words, so the times that they name wait too.
_LONG_TEXT = 1500


@dataclass(frozen=True, slots=True)
class Prepared:
    draft: Draft
    indexed: Indexed
    extracted: Extracted | Reader
    """What was extracted, or for whom refining will do that."""


Outcome = Prepared | str | Exception
"""Ready to store, or the id that its key is stored under, or why it failed."""


class Episodic:
    def __init__(
        self,
        context: Context,
        vocabulary: Vocabulary,
        extractor: Extractor | str | None,
        text_percept: Callable[[str], Percept],
        detector: UpdateDetector,
    ) -> None:
        self._context, self._vocabulary, self.extractor = context, vocabulary, extractor
        self._text_percept, self._detector = text_percept, detector

    @warning_once()
    def observe(self, item: Mapping[str, object]) -> str:
        self._context.store.require_writable()
        return self.observe_draft(draft_of(item, self._context))

    def stored_already(self, draft: Draft) -> str | None:
        """Return the id that is stored under the draft's key, if there is one."""
        with self._context.read_own() as snapshot:
            found = _unless_stored(snapshot, draft)
        if isinstance(found, Exception):
            raise found
        return found if isinstance(found, str) else None

    def observe_draft(self, draft: Draft) -> str:
        stored: list[str] = []
        if error := self._store(list(self._outcomes([draft], None, None)), stored):
            raise error
        self._detector.after_write(stored[0])
        return stored[0]

    @warning_once()
    def observe_many(
        self,
        items: Iterable[object],
        progress: Callable[[int], None] | None,
        quick: QuickStage | None = None,
    ) -> list[str]:
        """Store items in batches, encoding each on every core while the one before it commits.

        With `quick`, it may leave for refining all that being found does not need.
        """
        self._context.store.require_writable()
        if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
            raise InputError("items must be a list of texts or dicts; use observe for just one")
        if progress is not None and not callable(progress):
            raise InputError("progress must be a function that takes the count stored so far")
        stored: list[str] = []
        pool = ThreadPoolExecutor(cores()) if self._gains_from_threads() else None
        try:
            for outcomes in self._one_batch_ahead(items, pool, quick):
                try:
                    error = self._store(list(outcomes), stored)
                except Exception as failure:
                    error = failure
                if error:
                    raise BatchError(len(stored), stored, str(error) or repr(error)) from error
                if progress:
                    progress(len(stored))
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)
        return stored

    def observe_quickly(
        self, items: Iterable[object], progress: Callable[[int], None]
    ) -> list[str]:
        return self.observe_many(items, progress, QuickStage(self._context.signer))

    @warning_once()
    def supersede(self, id: object, item: Mapping[str, object], reason: object) -> str:
        """Replace an episode, keeping its speaker, session, source, metadata and media."""
        self._context.store.require_writable()
        id = arguments.checked_label("id", id)
        reason = arguments.optional_label("reason", self._context.masking.text(reason))
        with self._context.read_own() as snapshot:
            old = _replaceable(snapshot, id)
            percepts = media.percepts_of(snapshot, old.seq)
        kept = {"speaker": old.speaker, "session_id": old.session_id, "source": old.source}
        given = {name: value for name, value in item.items() if value is not None}
        item = {"text": None, **kept, "metadata": old.parsed_metadata(), **given}
        draft = draft_of(item, self._context)
        if files := media.parsed(old.media):
            percepts[Role.TEXT] = self._text_percept(draft.episode.text)
            episode = replace(draft.episode, media=files)
            draft = replace(draft, episode=episode, percepts=tuple(percepts.values()))
        prepared = self._prepared(draft)
        with self._context.write() as transaction:
            _replaceable(transaction, id)  # another writer may have got there first
            seq, new_id = append_one(transaction, prepared)
            episodes.supersede(transaction, old.seq, seq, reason)
        _warn_of_failures([prepared])
        self._detector.after_write(new_id)
        return new_id

    def dismiss_update(self, id: object, update_id: object) -> None:
        ids = arguments.checked_label("id", id), arguments.checked_label("update_id", update_id)
        with self._context.write() as transaction:
            earlier, later = (found_episode(transaction, one) for one in ids)
            if earlier.superseded_by == later.id:
                raise ConflictError(f"{later.id} was written to supersede it; unlearn that instead")
            if earlier.order >= later.order:
                raise InputError(
                    f"{later.id} is not later than {earlier.id}; pass the earlier first"
                )
            verdicts.dismiss(transaction, earlier.seq, later.seq, transaction.now)
            transaction.raise_revision()

    def prepare(self, item: Mapping[str, object]) -> Prepared:
        return self._prepared(draft_of(item, self._context))

    def _prepared(self, draft: Draft) -> Prepared:
        with self._context.read_own() as snapshot:
            claim_extractor = self.claim_extractor(snapshot)
        return self._encode([draft], claim_extractor, self._context.signer)[0]

    def claim_extractor(self, snapshot: Snapshot) -> ClaimExtractor:
        ontology = self._vocabulary.ontology(snapshot)
        return ClaimExtractor(self._context, self.extractor, ontology, self._detector.is_own)

    def get(self, id: str) -> Episode:
        with self._context.read() as snapshot:
            return found_episode(snapshot, id).record(self._context.calendar)

    def _gains_from_threads(self) -> bool:
        pure_python = isinstance(self._context.signer.encoder, LexicalEncoder)
        return not pure_python or not isinstance(self.extractor, str | None)

    def _one_batch_ahead(
        self, items: Iterable[object], pool: Executor | None, quick: QuickStage | None
    ) -> Iterator[Iterable[Outcome]]:
        started: list[Iterable[Outcome]] = []
        for batch in batches(items, self._context):
            try:
                started.append(self._outcomes(batch, pool, quick))
            except Exception as error:  # raised in its turn, so that the count stored is told
                started.append([error])
            if len(started) > 1:
                yield started.pop(0)
        yield from started

    def _outcomes(
        self, batch: Sequence[Draft | Exception], pool: Executor | None, quick: QuickStage | None
    ) -> Iterator[Outcome]:
        with self._context.read_own() as snapshot:
            claim_extractor = self.claim_extractor(snapshot)
            unseen = [_unless_stored(snapshot, draft) for draft in batch]
        signer = self._context.signer
        if quick:
            new = [one.episode for one in unseen if isinstance(one, Draft)]
            signer = quick.signer_for([(one.text, one.speaker) for one in new])
        if signer.is_quick and isinstance(self.extractor, str | None):
            pool = None  # what is left is Python, whose threads would only take turns
        attempt = partial(self._attempt, claim_extractor, signer)
        groups = pool.map(attempt, [[one] for one in unseen]) if pool else map(attempt, [unseen])
        return chain.from_iterable(groups)

    def _attempt(
        self, extractor: ClaimExtractor, signer: Signer, group: list[Draft | str | Exception]
    ) -> list[Outcome]:
        drafts = [one for one in group if isinstance(one, Draft)]
        try:
            prepared = iter(self._encode(drafts, extractor, signer))
        except Exception as error:
            if len(group) == 1:
                return [error]
            # One by one, so that all before the one at fault are stored.
            return [self._attempt(extractor, signer, [one])[0] for one in group]
        return [next(prepared) if isinstance(one, Draft) else one for one in group]

    def _encode(
        self, drafts: Sequence[Draft], extractor: ClaimExtractor, signer: Signer
    ) -> list[Prepared]:
        said = [self._said(draft, signer) for draft in drafts]
        indexed = index_episodes(said, signer)
        extracted = [
            self._reader() if self._waits(draft, signer) else _extract(extractor, draft, periods)
            for draft, (_, _, periods, _) in zip(drafts, said, strict=True)
        ]
        return list(map(Prepared, drafts, indexed, extracted))

    def _said(self, draft: Draft, signer: Signer) -> Said:
        episode, said_at = draft.episode, self._context.calendar.moment(draft.episode.at)
        is_undated = len(episode.text) > _LONG_TEXT and self._waits(draft, signer)
        periods = [] if is_undated else find_times(episode.text, said_at, generous=True)
        return Said(episode.text, episode.speaker, periods, media.hashes(episode.media))

    def _waits(self, draft: Draft, signer: Signer) -> bool:
        """Return whether its facts are left for refining, which has only the built-in extractor."""
        return signer.is_quick and draft.facts is None and isinstance(self.extractor, str)

    def _reader(self) -> Reader:
        user, zone = self._context.user, zone_name(self._context.calendar.zone)
        own = self._context.store.settings
        return Reader(None if user == own.user else user, None if zone == own.timezone else zone)

    def _store(self, outcomes: list[Outcome], stored: list[str]) -> Exception | None:
        """Commit up to the first failure, and return that."""
        results = [outcome for outcome in outcomes if not isinstance(outcome, Prepared)]
        if len(results) < len(outcomes):
            with self._context.write() as transaction:
                results = _append_all(transaction, outcomes)
        ids = list(takewhile(lambda result: isinstance(result, str), results))
        stored += map(str, ids)
        _warn_of_failures(outcomes[: len(ids)])
        return next((result for result in results if isinstance(result, Exception)), None)


def _extract(extractor: ClaimExtractor, draft: Draft, periods: Sequence[Period]) -> Extracted:
    episode = draft.episode
    stated = stated_part(episode.text, episode.speaker, episode.media)
    return extractor.extract(stated, episode.at, episode.speaker, draft.facts, periods)


def append_one(transaction: Transaction, prepared: Prepared) -> tuple[int, str]:
    appender = Appender(transaction)
    seq, id = _append(transaction, appender, ClaimWriter(transaction), prepared)
    appender.finish()
    return seq, id


def _append(
    transaction: Transaction, appender: Appender, writer: ClaimWriter, prepared: Prepared
) -> tuple[int, str]:
    seq, id = appender.add(prepared.draft.episode, prepared.indexed)
    if isinstance(prepared.extracted, Reader):
        unrefined.defer_extraction(transaction, seq, prepared.extracted)
    else:
        writer.record(seq, prepared.extracted)
    for percept in prepared.draft.percepts:
        media.set_percept(transaction, seq, percept)
    return seq, id


def _append_all(transaction: Transaction, outcomes: list[Outcome]) -> list[str | Exception]:
    appender, writer = Appender(transaction), ClaimWriter(transaction)
    results: list[str | Exception] = []
    for outcome in outcomes:
        if not isinstance(outcome, Prepared):
            results.append(outcome)
        # Keys are checked again, against other writers and the rest of this batch.
        elif not isinstance(seen := _unless_stored(transaction, outcome.draft), Draft):
            results.append(seen)
        else:
            results.append(_append(transaction, appender, writer, outcome)[1])
        if isinstance(results[-1], Exception):
            break
    appender.finish()
    return results


def _unless_stored(snapshot: Snapshot, draft: Draft | Exception) -> Draft | str | Exception:
    if isinstance(draft, Exception) or draft.episode.key is None:
        return draft
    episode = draft.episode
    forms = [episode, draft.unmasked] if draft.unmasked else [episode]
    found = (episodes.by_key(snapshot, form.key) for form in forms if form.key)
    if not (stored := next(filter(None, found), None)):
        return draft
    id, at, fingerprint = stored
    if fingerprint in [form.fingerprint for form in forms] and (
        at == episode.at or not draft.timed
    ):
        return id
    return ConflictError(
        f"the key {episode.key!r} already names {id}, which has other content; "
        "use a new key, or supersede that episode"
    )


def _replaceable(snapshot: Snapshot, id: str) -> EpisodeRow:
    row = found_episode(snapshot, id)
    if row.superseded_by:
        raise ConflictError(f"{id} is already superseded by {row.superseded_by}; supersede that")
    return row


def _warn_of_failures(outcomes: Iterable[Outcome]) -> None:
    read = [one.extracted for one in outcomes if isinstance(one, Prepared)]
    errors = [one.error for one in read if isinstance(one, Extracted) and one.error]
    if errors:
        warn(
            f"stored, but no facts were extracted from {len(errors)} episode(s) ({errors[0]}); "
            "reindex tries again",
            ExtractionWarning,
        )
