"""Remembering images, sounds and clips, and signing them again with other encoders."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agidb._base import arguments
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.media import pipeline, presets
from agidb._encode.media.pipeline import EncodedMedia
from agidb._encode.media.sources import MediaSource, checked_source
from agidb._encode.model_catalog import hashes_of
from agidb._floors.episodic import captions
from agidb._floors.episodic.api import Episodic
from agidb._floors.episodic.drafts import Draft, draft_of
from agidb._floors.episodic.media_encoders import MediaEncoderCache
from agidb._store.manifest import update_manifest
from agidb._store.tables import audit, episodes, events, media
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.media import Percept
from agidb.errors import InputError, MediaWarning
from agidb.types.media import Media, MediaEncoders, MediaKind, Role
from agidb.types.self_model import EventKind


class Multimodal:
    def __init__(
        self, context: Context, episodic: Episodic, encoder_cache: MediaEncoderCache
    ) -> None:
        self._context, self._episodic, self._encoder_cache = context, episodic, encoder_cache

    def observe(self, item: Mapping[str, object], sources: Sequence[MediaSource]) -> str:
        draft = self.draft(item, sources)
        if id := self._episodic.stored_already(draft):
            return id
        sensed = self._encoder_cache.sense(sources, draft.episode.media)
        id = self.store(draft, sensed)
        for source, medium in zip(sources, sensed.media, strict=True):
            if medium.silent and medium.kind is MediaKind.AUDIO:
                message = f"stored, but {source} is silent, so no other sound will find it"
                warn(message, MediaWarning)
        return id

    def draft(self, item: Mapping[str, object], sources: Sequence[MediaSource]) -> Draft:
        """Return a draft whose media are checked and hashed, but not yet decoded."""
        self._context.store.require_writable()
        described = tuple(map(pipeline.described, sources))
        text = captions.label(described) if item["text"] is None else item["text"]
        hashes = [one.sha256 for one in described]
        draft = draft_of({**item, "text": text}, self._context, hashes)
        return replace(draft, episode=replace(draft.episode, media=described))

    def store(self, draft: Draft, sensed: EncodedMedia) -> str:
        text = captions.with_transcripts(draft.episode.text, sensed.media)
        arguments.checked_text("the text with its transcript", text, arguments.MAX_TEXT_BYTES)
        percepts = (*_percepts(sensed), self._encoder_cache.text_percept(text))
        self._pin([percept.role for percept in percepts])
        episode = replace(draft.episode, text=text, media=sensed.media)
        return self._episodic.observe_draft(replace(draft, episode=episode, percepts=percepts))

    def _pin(self, roles: Sequence[str]) -> None:
        with self._context.read() as snapshot:
            pinned = media.pinned(snapshot)
        names = self._encoder_cache.names(pinned, roles)
        if names.items() <= pinned.items():
            return
        with self._context.write() as transaction:
            self._encoder_cache.require_pinned(
                transaction, roles
            )  # another writer may have been first
            for role, name in names.items():
                media.pin(transaction, role, name)
        update_manifest(self._context.store, hashes_of)


def reindex_media(context: Context, choice: str | MediaEncoders) -> tuple[int, dict[str, str]]:
    """Sign stored media with other encoders. Return the count signed, and the failures by id.

    The new encoders are pinned first, so that running it again carries on where it stopped.
    """
    encoder_cache = MediaEncoderCache(context, choice)
    encoders, own = encoder_cache.encoders({}), encoder_cache.names({}, presets.ENCODED)
    for role in presets.ENCODED:
        presets.fetch(getattr(encoders, role))
    with context.write() as transaction:
        for role in presets.ENCODED:
            media.pin(transaction, role, own.get(role))
        names = {str(role): getattr(encoders, role).name for role in presets.ENCODED}
        outdated = media.signed_by_others(transaction, names)
    update_manifest(context.store, hashes_of)
    failed: dict[str, str] = {}
    signed = 0
    for seq, namespace in outdated:
        with context.store.read([namespace]) as snapshot:
            row = episodes.by_seq(snapshot, [seq]).get(seq)
        if row is None:  # unlearned meanwhile
            continue
        try:
            percepts = _sensed_again(encoders, encoder_cache, row)
        except InputError as error:
            failed[row.id] = str(error)
            continue
        with context.store.write(namespace, context.calendar.now) as transaction:
            for percept in percepts if episodes.by_seq(transaction, [seq]) else ():
                media.set_percept(transaction, seq, percept)
        signed += 1
    with context.write() as transaction:
        audit.append(transaction, "reindex", counts={"media": signed, "failed": len(failed)})
        events.log(transaction, EventKind.REINDEXED)
    return signed, failed


def _sensed_again(
    encoders: MediaEncoders, encoder_cache: MediaEncoderCache, row: EpisodeRow
) -> list[Percept]:
    stored = media.parsed(row.media)
    sensed = pipeline.encode_media(encoders, [_source_of(one) for one in stored], stored)
    return [*_percepts(sensed), encoder_cache.text_percept(row.text)]


def _source_of(medium: Media) -> MediaSource:
    if medium.path is None:
        raise InputError(f"its {medium.kind} was not given as a file; observe it again")
    source = checked_source(medium.kind, medium.path)
    if source.identity()[0] != medium.sha256:
        raise InputError(f"{source} has changed since it was observed; put the original back")
    return source


def _percepts(sensed: EncodedMedia) -> list[Percept]:
    return [
        Percept(Role(role), one.encoder, one.signatures.tobytes())
        for role, one in sensed.roles.items()
    ]
