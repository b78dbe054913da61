"""Signing every episode again, to repair the signature file or to change the encoder."""

from dataclasses import replace

from agidb._context import Context
from agidb._encode import encoders
from agidb._encode.signer import Signer, new_projection
from agidb._extract.times import find_times
from agidb._floors.indexing import index_episode
from agidb._store import integrity
from agidb._store.appending import SlotWriter
from agidb._store.signatures import SignatureFile, remove_unfinished
from agidb._store.store import Snapshot
from agidb.errors import DamagedStoreError, StoreError
from agidb.types.encoder import Encoder

_BATCH = 256


class Rebuild:
    """Signs every episode into a new file, and takes the write lock only for the last few."""

    def __init__(self, context: Context, encoder: str | Encoder | None) -> None:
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
        self._file = SignatureFile.unfinished(context.store.path, context.store.entropy(8).hex())
        self._last_slots: dict[int | None, int] = {}
        self._last_seq = self._signed = 0
        self._finished = False

    def run(self) -> int:
        store = self._context.store
        remove_unfinished(store.path)  # so that interrupted attempts never fill the disk
        try:
            self._sign_all()
        except StoreError as error:
            if self._signed and not self._finished and not self._file.path.exists():
                raise StoreError(
                    f"another reindex of {store.path} has taken over from this one; let it finish"
                ) from error
            raise
        finally:
            self._file.remove()
        store.remove_leftovers()
        store.write_manifest(self._settings, encoders.file_hashes(self._settings.encoder))
        return self._signed

    def _sign_all(self) -> None:
        while True:
            with self._context.read() as snapshot:
                if self._sign_batch(snapshot) < _BATCH:
                    break
        with self._context.write() as transaction:
            while self._sign_batch(transaction):
                pass
            transaction.generation += 1
            transaction.change_settings(self._settings)
            if self._signed:
                self._file.become(transaction.generation)
            self._finished = True

    def _sign_batch(self, snapshot: Snapshot) -> int:
        batch = integrity.placements_after(snapshot, self._last_seq, _BATCH)
        writer = SlotWriter(self._file)
        for place, passages, speaker, text in batch:
            periods = find_times(text, self._context.calendar.moment(place.at), generous=True)
            indexed = index_episode(text, speaker, periods, self._signer)
            if len(indexed.starts) != passages:
                raise DamagedStoreError(
                    "an episode's text no longer fits its slots; restore the store from a backup"
                )
            writer.add(place, indexed, self._last_slots.get(place.session))
            if place.session:
                self._last_slots[place.session] = place.first_slot
            self._last_seq = place.seq
        writer.flush()
        self._signed += len(batch)
        return len(batch)
