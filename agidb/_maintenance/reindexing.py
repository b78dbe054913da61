"""Signing everything again, to repair the signatures or to change the encoder."""

import hashlib
import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from agidb._context import Context
from agidb._encode import encoders
from agidb._encode.model_catalog import hashes_of
from agidb._encode.passages import split_passages
from agidb._encode.signer import Signer, new_projection
from agidb._maintenance.signature_rewrite import Rewrite, SlotSource
from agidb._store.connections import failures_explained
from agidb._store.index import drafts
from agidb._store.index.drafts import AbandonedDraft
from agidb._store.index.signatures import remove_files
from agidb._store.manifest import update_manifest
from agidb._store.store import signature_file_of
from agidb._store.tables import audit, events, records, unrefined
from agidb.types.encoder import Encoder
from agidb.types.self_model import EventKind

_KIND = "reindex"


class Rebuild:
    """Signs everything again, resuming an interrupted rebuild that had the same encoder."""

    def __init__(self, context: Context, encoder: str | Encoder | None = None) -> None:
        self._context = context
        self._settings, self._signer = context.store.settings, context.signer
        if encoder is not None and encoders.encoder_name(encoder) != self._settings.encoder:
            loaded = encoders.load_encoder(encoder, context.model_dir)
            projection = new_projection(loaded.dimensions)
            self._signer = Signer(loaded, projection)
            self._settings = replace(
                self._settings,
                encoder=loaded.name,
                dimensions=loaded.dimensions,
                projection=projection,
            )
        identity = hashlib.sha256(self._settings.encoder.encode() + self._settings.projection)
        self._kind = f"{_KIND}-{identity.hexdigest()[:16]}"
        self._record_signatures: dict[str, tuple[bytes, bytes]] = {}

    def run(self) -> tuple[int, int]:
        """Rebuild, and return how many episodes were signed and how many of those were resumed."""
        store = self._context.store
        with self._context.read() as snapshot:
            texts = records.all_signed_texts(snapshot)
        self._sign_records(texts)  # so that few are left for the write lock
        with failures_explained(store.path), ExitStack() as files:
            rewrite = Rewrite(self._context, self._signer, self._kind, self._resumed(files))
            with rewrite.finished(resumable=True) as transaction:
                records.replace_signatures(
                    transaction, self._sign_records(records.all_signed_texts(transaction))
                )
                self._context.deferred.write_uses(transaction)  # this engine may write no more
                unrefined.drop_held(transaction)
                transaction.change_settings(self._settings)
                episodes = rewrite.draft.episodes
                change = f"{store.settings.encoder} to {self._settings.encoder}"
                reason = None if self._settings == store.settings else f"encoder {change}"
                audit.append(transaction, "reindex", reason=reason, counts={"signed": episodes})
                events.log(transaction, EventKind.REINDEXED)
                rewrite.draft.commit(transaction)
            files.close()
            remove_files(drafts.left_behind(store.path, self._kind))
        update_manifest(store, hashes_of)
        return episodes, max(episodes - rewrite.signed, 0)

    def _resumed(self, files: ExitStack) -> list[SlotSource]:
        """Open the furthest earlier attempt, and remove the rest, lest they fill the disk."""
        folder, found = self._context.store.path, {}
        opened = partial(signature_file_of(folder, 0, self._context.store.keys).open, os.O_RDONLY)
        for path in drafts.left_behind(folder, self._kind):
            with suppress(FileNotFoundError), opened(path) as file:
                found[path] = len(AbandonedDraft(file))
        furthest = max(found, key=found.__getitem__, default=None)
        remove_files(set(drafts.left_behind(folder, _KIND)) - {furthest})
        with suppress(FileNotFoundError):
            if furthest:
                return [AbandonedDraft(files.enter_context(opened(furthest))).slots_of]
        return []

    def _sign_records(self, texts: dict[int, str]) -> dict[int, tuple[bytes, bytes]]:
        for text in set(texts.values()).difference(self._record_signatures):
            signed = self._signer.sign(split_passages(text), None)
            self._record_signatures[text] = (signed.prefixes.tobytes(), signed.details.tobytes())
        return {record: self._record_signatures[text] for record, text in texts.items()}
