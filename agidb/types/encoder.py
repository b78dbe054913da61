"""The protocol for bringing your own encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@runtime_checkable
class Encoder(Protocol):
    """Turns words into vectors. It must be deterministic, and safe to call from several threads.

    It may also have a method `knows(word)`, which says whether a word is real and so is no typo.
    The word is given in lower case and without accents.
    """

    @property
    def name(self) -> str:
        """The name that a store records and insists on. Change it when the vectors change."""

    @property
    def dimensions(self) -> int:
        """The width of a vector, at most 8,192."""

    def encode(self, words: Sequence[str]) -> "NDArray[np.float32]":
        """Return one row for each word, with zeros for a word that is unknown.

        agidb puts a vector hashed from the word's spelling in place of such a row.

        Args:
            words: The words and punctuation marks of a running text, in order.
        """
