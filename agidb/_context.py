"""What every part of an open engine shares."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import field

from agidb._base.instants import Calendar
from agidb._base.masking import Masking
from agidb._base.warn import warn
from agidb._encode.encoders import Unloaded
from agidb._encode.judge import JudgeModel
from agidb._encode.signer import Signer
from agidb._store.index.term_lists import ListCache
from agidb._store.store import Snapshot, Store, Transaction
from agidb._store.tables.deferred import Deferred
from agidb.errors import Error, StoreError, UpkeepWarning
from agidb.types._frozen import frozen

USER = "user"

_CLOSING_TIMEOUT_S = 2.0


@frozen
class Context:
    store: Store
    signer: Signer
    calendar: Calendar
    namespace: str
    """The namespace that is written."""
    namespaces: tuple[str, ...]
    """The namespaces that are read, the written one first."""
    user: str
    model_dir: str | os.PathLike[str] | None
    judge: JudgeModel | None
    """None unless the store's encoder is a built-in model."""
    masking: Masking
    deferred: Deferred = field(default_factory=Deferred)
    lists: ListCache = field(default_factory=ListCache)

    @property
    def can_encode(self) -> bool:
        return not isinstance(self.signer.encoder, Unloaded)

    def read(self, *, signatures: bool = False) -> AbstractContextManager[Snapshot]:
        return self.store.read(self.namespaces, signatures=signatures)

    def read_own(self, *, signatures: bool = False) -> AbstractContextManager[Snapshot]:
        return self.store.read([self.namespace], signatures=signatures)

    @contextmanager
    def write(
        self, timeout_s: float | None = None, *, moves_time: bool = True
    ) -> Iterator[Transaction]:
        moves_time = moves_time or bool(self.deferred.frames)
        with self.store.write(
            self.namespace, self.calendar.now, timeout_s, moves_time=moves_time
        ) as transaction:
            written = self.deferred.write(transaction, self.namespaces)
            yield transaction
        self.deferred.discard(written)

    def close(self) -> None:
        try:
            self.store.require_writable()
        except StoreError:  # read-only, closed already, or inherited through a fork
            self.store.close()
            return
        try:
            if not self.deferred.is_empty:
                with self.write(_CLOSING_TIMEOUT_S, moves_time=False) as transaction:
                    self.deferred.write_uses(transaction)
        except Error as error:
            message = f"recent frames, traces and access counts were not saved: {error}"
            warn(message, UpkeepWarning)
        finally:
            self.store.close()

    def first_person(self, speaker: str | None) -> str:
        """Return whom "I" stands for when this speaker says it."""
        return self.user if speaker is None or speaker.lower() == USER else speaker
