"""What every part of an open engine shares."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass

from agidb._arguments.moments import Calendar
from agidb._encode.signer import Signer
from agidb._store.store import Snapshot, Store, Transaction

USER = "user"


@dataclass(frozen=True, slots=True)
class Context:
    store: Store
    signer: Signer
    calendar: Calendar
    namespace: str
    """The one that is written."""
    namespaces: tuple[str, ...]
    """All that are read, the written one first."""
    user: str
    model_dir: str | os.PathLike[str] | None

    def read(self, *, signatures: bool = False) -> AbstractContextManager[Snapshot]:
        return self.store.read(self.namespaces, signatures=signatures)

    def read_own(self) -> AbstractContextManager[Snapshot]:
        return self.store.read([self.namespace])

    def write(self, patience_s: float | None = None) -> AbstractContextManager[Transaction]:
        return self.store.write(self.namespace, self.calendar.now, patience_s)

    def first_person(self, speaker: str | None) -> str:
        """Whom "I" stands for when this speaker says it."""
        return self.user if speaker is None or speaker.lower() == USER else speaker
