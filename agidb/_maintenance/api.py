"""Checking a store, describing it, copying it, and rebuilding what is derived."""

from dataclasses import replace

from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._encode.media import presets
from agidb._floors.episodic.api import Episodic
from agidb._floors.episodic.captions import stated_part
from agidb._floors.semantic.facts.extraction import ClaimWriter, Extracted
from agidb._floors.semantic.updates.detector import UpdateDetector
from agidb._kernel import backend
from agidb._language.times import find_times
from agidb._maintenance import doctor
from agidb._maintenance.backup import back_up
from agidb._maintenance.compaction import compact
from agidb._maintenance.reindexing import Rebuild
from agidb._store import folder, integrity
from agidb._store.store import Transaction
from agidb._store.tables import (
    audit,
    beliefs,
    claims,
    episodes,
    events,
    extractions,
    media,
    sentence_marks,
    unrefined,
    verdicts,
)
from agidb.errors import DamagedStoreError, InputError
from agidb.types.encoder import Encoder
from agidb.types.maintenance import (
    BackupReport,
    CheckReport,
    CompactReport,
    DoctorReport,
    ReindexReport,
    Stats,
)
from agidb.types.self_model import EventKind

_BATCH = 256


class Maintenance:
    def __init__(self, context: Context, episodic: Episodic, detector: UpdateDetector) -> None:
        self._context, self._episodic, self._detector = context, episodic, detector

    def check(self) -> CheckReport:
        problems: list[str] = []
        try:
            with self._context.read() as snapshot:
                problems += integrity.database_problems(snapshot)
                if problems:  # and the other checks would only stumble over the same damage
                    return CheckReport(tuple(problems))
                problems += integrity.index_problems(snapshot)
            problems += doctor.extraction_problems(self._context)
            problems += doctor.erasure_problems(self._context)
            problems += doctor.signature_problems(self._context)
        except DamagedStoreError as error:
            problems.append(str(error))
        return CheckReport(tuple(problems))

    def doctor(self, repair: bool = False) -> DoctorReport:
        return doctor.examine(self._context, bool(repair))

    def backup(self, path: object) -> BackupReport:
        return back_up(self._context, path)

    def compact(self) -> CompactReport:
        return compact(self._context)

    def stats(self) -> Stats:
        context = self._context
        with context.read() as snapshot:
            counts = integrity.counts(snapshot)
            counts["failed_extractions"] = len(extractions.failed(snapshot))
            counts["unrefined"] = unrefined.count(snapshot)
            counts["unmarked"] = sentence_marks.count_waiting(snapshot)
            counts["awaiting_judge"] = self._detector.waiting(snapshot)
            found = snapshot.format
            others = integrity.used_namespaces(snapshot)
        return Stats(
            path=context.store.path,
            format=found,
            encoder=context.store.settings.encoder,
            kernel=backend.name(),
            timezone=str(context.calendar.zone),
            namespaces=context.namespaces,
            counts=counts,
            bytes=folder.size_in_bytes(context.store.path),
            other_namespaces=tuple(name for name in others if name != context.namespace),
        )

    def reindex(
        self, signatures: bool, all_facts: bool, encoder: str | Encoder | None, senses: object
    ) -> ReindexReport:
        self._context.store.require_writable()
        chosen = None if senses is None else presets.checked_choice(senses)
        with self._context.read_own() as snapshot:
            seqs = (extractions.extractable if all_facts else extractions.failed)(snapshot)
        rebuild = Rebuild(self._context, encoder) if signatures or encoder is not None else None
        if seqs and self._episodic.extractor is None:
            if all_facts or not (rebuild or chosen):
                raise InputError("there is no extractor to run; open the store with one")
            seqs = []  # failed extractions must not stand in the way of a repair
        failed: dict[str, str] = {}
        for start in range(0, len(seqs), _BATCH):
            failed |= self._extract_again(seqs[start : start + _BATCH])
        if seqs:
            with self._context.write() as transaction:
                counts = {"extracted": len(seqs) - len(failed), "failed": len(failed)}
                audit.append(transaction, "reindex", counts=counts)
                events.log(transaction, EventKind.REINDEXED)
        extracted, sensed = len(seqs) - len(failed), 0
        if chosen:
            from agidb._floors.episodic.media import reindex_media

            sensed, unsigned = reindex_media(self._context, chosen)
            failed |= unsigned
        signed, resumed = rebuild.run() if rebuild else (0, 0)
        return ReindexReport(signed, extracted, failed, resumed, sensed)

    def _extract_again(self, seqs: list[int]) -> dict[str, str]:
        with self._context.read_own() as snapshot:
            rows = list(episodes.by_seq(snapshot, seqs).values())
            claim_extractor = self._episodic.claim_extractor(snapshot)
        lessons = []
        for row in rows:
            periods = find_times(row.text, self._context.calendar.moment(row.at), generous=True)
            stated = stated_part(row.text, row.speaker, media.parsed(row.media))
            lessons.append(
                (row, claim_extractor.extract(stated, row.at, row.speaker, None, periods))
            )
        with self._context.write() as transaction:
            present = episodes.by_seq(transaction, seqs)  # some may be unlearned by now
            lessons = [(row, extracted) for row, extracted in lessons if row.seq in present]
            for row, extracted in lessons:
                _relearn(transaction, row.seq, extracted)
            verdicts.requeue(transaction, present)  # since verdicts name claims
        return {row.id: extracted.error for row, extracted in lessons if extracted.error}


def _relearn(transaction: Transaction, episode: int, extracted: Extracted) -> None:
    """Replace an episode's claims. Those found again keep their ids and their retractions."""
    if not extracted.error:
        extractions.clear_failure(transaction, episode)
        unseen = beliefs.keep_stated(transaction, episode, extracted.found.beliefs)
        extracted = replace(extracted, found=replace(extracted.found, beliefs=unseen))
        stored = claims.of_episodes(transaction, [episode])
        kept = [row for row in stored if row.known_to == LATEST or row.retraction is not None]
        found = {_content(claim) for claim in extracted.claims}
        lost = [row for row in kept if row.known_to == LATEST and _content(row) not in found]
        claims.close(transaction, lost, None)
        known = set(map(_content, kept))
        extracted = replace(
            extracted, claims=tuple(c for c in extracted.claims if _content(c) not in known)
        )
    ClaimWriter(transaction).record(episode, extracted)


def _content(claim: claims.ClaimRow | claims.NewClaim) -> tuple[object, ...]:
    period = (claim.valid_from, claim.valid_to)
    return claim.subject_key, claim.relation, claim.object_key, claim.negated, period
