"""Storing incoming records in one transaction. Storing one twice changes nothing."""

import base64
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from agidb._floors.beliefs.stances import Stances
from agidb._floors.semantic.consolidation.clusters import statement_of
from agidb._floors.semantic.facts.extraction import ClaimWriter
from agidb._forgetting.plan import stands
from agidb._language.name_keys import head_term, name_key
from agidb._language.ontology import Ontology
from agidb._store.forgetting import tombstones
from agidb._store.forgetting.reasons import MASK
from agidb._store.index.appending import Appender, Indexed, NewEpisode
from agidb._store.kinds import KINDS_BY_TYPE, RecordKind
from agidb._store.store import Transaction
from agidb._store.tables import (
    beliefs,
    claims,
    episodes,
    events,
    extractions,
    media,
    records,
    statements,
    unrefined,
    verdicts,
)
from agidb._store.tables.claims import NewClaim
from agidb._store.tables.concepts import Alias, Mention
from agidb._store.tables.media import Percept
from agidb._store.tables.records import Origin, SignedText
from agidb._store.transfer import imported, merge_writes
from agidb._store.transfer.export_rows import REASON_FIELDS, reason_id
from agidb._store.transfer.finder import Finder
from agidb._transfer.format import ExportRecord, cause_of, is_derived
from agidb.errors import LimitError
from agidb.types.extraction import Predicate
from agidb.types.media import Media, Role
from agidb.types.self_model import EventKind

_MAX_SALTS = 256


class MissingRecordError(Exception):
    """An incoming record needs another that the store lacks. The message is that one's id."""


class Applier:
    """Stores records. It sets the transaction's time to each one's, so the caller must reset it."""

    def __init__(
        self, transaction: Transaction, finder: Finder, ontology: Ontology, stances: Stances
    ) -> None:
        self._transaction, self._finder = transaction, finder
        self._ontology, self._stances = ontology, stances
        self._appender, self._recorder = Appender(transaction), ClaimWriter(transaction)
        self._observed_at = merge_writes.last_observed_at(transaction)
        self._versions: set[int] = set()
        self._by_type: dict[str, Callable[[ExportRecord], bool]] = {
            "salt": self._salt,
            "tombstone": self._tombstone,
            "predicate": self._predicate,
            "medium": self._medium,
            "percept": self._percept,
            "supersession": self._supersession,
            "dismissal": self._dismissal,
            "fact": self._fact,
            "mention": self._mention,
            "alias": self._alias,
            "statement": self._statement,
            "use": self._use,
            "fading": self._fading,
        }

    def apply(self, record: ExportRecord, signed: Any) -> bool:
        """Store a record, given its index entries or signed text. Return whether it was news."""
        type = record["type"]
        if self._finder.is_forgotten(reason_id(record)):
            record = record | {REASON_FIELDS[type]: MASK}
        if type == "episode":
            return not self._finder.seq("episodes", record["id"]) and self._episode(record, signed)
        if type not in KINDS_BY_TYPE:
            return self._by_type[type](record)
        if is_new := not self._finder.seq("records", record["id"]):
            self._record(KINDS_BY_TYPE[type], record, signed)
        return is_new

    def finish(self) -> None:
        self._appender.finish()
        if self._versions:
            lineages = episodes.unlink_versions(self._transaction, self._versions)
            episodes.link_versions(self._transaction, lineages)

    def _episode(self, record: ExportRecord, indexed: Indexed) -> bool:
        """Store an episode. Of two with one key, the later keeps it, and supersedes a copy."""
        transaction, first_stored = self._transaction, (record["id"], record["recorded_at"])
        fingerprint = record["fingerprint"] and bytes.fromhex(record["fingerprint"])
        names = ("text", "at", "speaker", "session_id", "source", "trace_id", "metadata", "key")
        given: dict[str, Any] = {name: record[name] for name in (*names, "facts_given")}
        episode = NewEpisode(**given, fingerprint=fingerprint)
        holder = merge_writes.key_holder(transaction, episode.key) if episode.key else None
        if holder and holder[1:3] < first_stored[::-1]:
            merge_writes.drop_key(transaction, holder[0])
        elif holder:
            episode = replace(episode, key=None, fingerprint=None)
        # Fading takes the times of these events to rise with the episodes' seqs.
        transaction.now = self._observed_at = max(self._observed_at, record["recorded_at"])
        seq, _ = self._appender.add(episode, indexed, first_stored)
        if record["extraction_error"] == unrefined.NOT_EXTRACTED:
            unrefined.defer_extraction(transaction, seq, unrefined.Reader())
        elif record["extraction_error"] is not None:
            extractions.record_failure(transaction, seq, record["extraction_error"])
        # Two copies of a file differ in their path and when they were saved, but not in their keys.
        is_copy = holder and imported.DERIVED_KEY.fullmatch(record["key"])
        if holder and (is_copy or (fingerprint and holder[3] == fingerprint)):
            old, new = (holder[0], seq) if episode.key else (seq, holder[0])
            self._join(old, new, imported.STORED_TWICE)
        return True

    def _record(
        self, kind: RecordKind[Any], record: ExportRecord, signed_text: SignedText | None
    ) -> None:
        """Store a record of any of the declared kinds."""
        transaction = self._transaction

        def seq_of(id: str | None) -> int | None:
            return records.seq_of(transaction, kind, id) if id else None

        def needed(id: str | None) -> int | None:
            if not (seq := seq_of(id)) and id:
                raise MissingRecordError(id)
            return seq

        parent, rival = needed(record["revises"]), needed(record.get("rival"))
        episode = self._seq(record["episode_id"]) if record.get("episode_id") else None
        sides = [(id, True) for id in record.get("evidence", ())]
        sides += [(id, False) for id in record.get("against", ())]
        evidence = [(self._finder.seq("episodes", id) or 0, supports) for id, supports in sides]
        if not stands(evidence, parent is not None, bool):
            raise MissingRecordError(sides[0][0])
        seq, _ = records.add(
            transaction,
            kind,
            kind.imported_row(record, seq_of),
            Origin(*map(record.get, Origin._fields)),
            event=None if is_derived(record) else ...,
            parent=parent,
            episode=episode,
            rival=rival,
            lists={name: record[name] or () for name in kind.lists},
            signed_text=signed_text,
            id=record["id"],
            at=record["recorded_at"],
        )
        beliefs.cite(transaction, seq, {cited: side for cited, side in evidence if cited})

    def _medium(self, record: ExportRecord) -> bool:
        medium = Media(*(record[field.name] for field in fields(Media)))
        return media.add(self._transaction, self._seq(record["episode_id"]), medium)

    def _percept(self, record: ExportRecord) -> bool:
        """Store media signatures. The store's encoder wins; a store with none takes this one."""
        transaction, role, encoder = self._transaction, record["role"], record["encoder"]
        episode, pinned = self._seq(record["episode_id"]), media.pinned(transaction).get(role)
        held = media.percepts_of(transaction, episode).get(role)
        if held and (held.encoder == pinned or encoder != pinned):
            return False
        percept = Percept(role, encoder, base64.b64decode(record["signatures"]))
        media.set_percept(transaction, episode, percept)
        if not pinned and role != Role.TEXT:  # which may be the other store's text encoder
            media.pin(transaction, role, encoder)
        return True

    def _supersession(self, record: ExportRecord) -> bool:
        old, new = self._seq(record["supersedes"]), self._seq(record["episode_id"])
        return self._join(old, new, record["reason"])

    def _dismissal(self, record: ExportRecord) -> bool:
        earlier, later = self._seq(record["episode_id"]), self._seq(record["update_id"])
        return verdicts.dismiss(self._transaction, earlier, later, record["recorded_at"])

    def _join(self, old: int, new: int, reason: str | None) -> bool:
        if joined := merge_writes.join_lineages(self._transaction, old, new, reason):
            self._versions.add(new)
        return joined

    def _fact(self, record: ExportRecord) -> bool:
        transaction, finder, id = self._transaction, self._finder, record["id"]
        episode = self._seq(record["episode_id"])
        if is_new := not finder.seq("claims", id):
            transaction.now = record["known_from"]
            claims.insert(transaction, episode, self._claim(record), id)
        correction = finder.seq("episodes", record["corrected_by"])
        if record["known_to"] is None or (record["corrected_by"] and not correction):
            return is_new  # without its correction, a fact holds
        reason = record["retraction"]
        closed = merge_writes.close_claim(transaction, id, record["known_to"], reason, correction)
        return is_new or closed

    def _claim(self, record: ExportRecord) -> NewClaim:
        object_key = name_key(record["object"]) if record["ends"] is None else record["ends"]
        derived = {
            "subject_key": name_key(record["subject"]),
            "relation": self._ontology.resolve(record["predicate"]).name,
            "object_key": object_key,
            "head": head_term(object_key),
            "valid_to": merge_writes.open_end(record["valid_to"]),
            "precedence": record["begun_by"],
        }
        return NewClaim._make(map((record | derived).get, NewClaim._fields))

    def _mention(self, record: ExportRecord) -> bool:
        episode = record["episode_id"] and self._seq(record["episode_id"])
        words = (record["name"], record["concept_type"])
        mention = Mention(record["concept"], episode, *words, record["known_from"])
        if is_new := not merge_writes.has_mention(self._transaction, mention):
            self._recorder.replay(mention)
        return is_new

    def _alias(self, record: ExportRecord) -> bool:
        alias = Alias(record["alias"], record["concept"], record["name"], record["kind"])
        known_to = merge_writes.open_end(record["known_to"])
        return merge_writes.merge_alias(self._transaction, alias, record["known_from"], known_to)

    def _predicate(self, record: ExportRecord) -> bool:
        """Store a predicate. The latest holds; an earlier one is logged so it can be erased."""
        transaction, name, at = self._transaction, record["name"], record["recorded_at"]
        times = claims.registrations(transaction, name)
        if at in times:
            return False
        transaction.now = at
        if at < max(times, default=at):
            events.log(transaction, EventKind.PREDICATE_REGISTERED, detail=name)
        else:
            lists = (tuple(record["wordings"]), tuple(record["ended_by_not"]))
            claims.register(transaction, Predicate(name, record["single_valued"], *lists))
        return True

    def _statement(self, record: ExportRecord) -> bool:
        transaction, seq = self._transaction, self._seq(record["episode_id"])
        if merge_writes.is_seen(transaction, seq):
            return False
        slot, speaker, text = statements.text_of(transaction, seq)
        statement = statement_of(seq, slot, self._stances.reading(text, speaker))
        if merge_writes.is_seen(transaction, first := self._seq(record["cluster"])):
            statement = statement._replace(cluster=first)
        statements.save(transaction, [statement], record["seen_at"])
        return True

    def _use(self, record: ExportRecord) -> bool:
        episode = self._seq(record["episode_id"])
        return merge_writes.merge_use(
            self._transaction, episode, record["count"], record["last_at"]
        )

    def _fading(self, record: ExportRecord) -> bool:
        episode = self._seq(record["episode_id"])
        return merge_writes.merge_fading(self._transaction, episode, record["since"])

    def _salt(self, record: ExportRecord) -> bool:
        salt, known = bytes.fromhex(record["salt"]), tombstones.salts(self._transaction)
        if is_new := salt not in known:
            if len(known) >= _MAX_SALTS:
                raise LimitError(
                    f"a store takes tombstones from {_MAX_SALTS} others; import into another"
                )
            tombstones.add_salt(self._transaction, salt)
        return is_new

    def _tombstone(self, record: ExportRecord) -> bool:
        """Store a tombstone for what this store never had. What it had is forgotten by now."""
        id, finder = record["id"], self._finder
        if finder.is_unlearned(id) or finder.seq("claims", id):
            return False
        digest = record["key_hash"] and bytes.fromhex(record["key_hash"])
        tombstone = tombstones.Tombstone(id, record["erased"], digest, cause_of(record))
        return tombstones.add(self._transaction, tombstone)

    def _seq(self, episode_id: str) -> int:
        if seq := self._finder.seq("episodes", episode_id):
            return seq
        raise MissingRecordError(episode_id)
