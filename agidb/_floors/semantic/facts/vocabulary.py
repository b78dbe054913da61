"""The ontology as a store's users have extended it."""

import functools

import numpy as np
from numpy.typing import NDArray

from agidb._encode.lexical import LexicalEncoder
from agidb._encode.signer import Signer
from agidb._language.ontology import Ontology
from agidb._store.store import Snapshot
from agidb._store.tables import claims
from agidb.types.extraction import Predicate


class Vocabulary:
    def __init__(self, signer: Signer) -> None:
        self._signer = signer
        self._built = functools.lru_cache(maxsize=4)(self._build)

    def ontology(self, snapshot: Snapshot) -> Ontology:
        return self._built(snapshot.kept("predicates", lambda: claims.registered(snapshot)))

    def _build(self, registered: tuple[Predicate, ...]) -> Ontology:
        knows_meaning = not isinstance(self._signer.encoder, LexicalEncoder)
        return Ontology(registered, self._embed if knows_meaning else None)

    def _embed(self, wording: str) -> NDArray[np.float32]:
        gist: NDArray[np.float32] = self._signer.vectors(wording.split()).sum(axis=0)
        return gist
