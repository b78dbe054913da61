"""Which functional network each parcel or vertex belongs to, read from an atlas's names."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb.errors import InputError
from agidb.evals.brain import arrays, tables
from agidb.evals.brain.arrays import ArraySource

SIX = ("default mode", "visual", "auditory", "language", "dorsal attention", "frontoparietal")
ASSOCIATIVE = (
    "default mode",
    "language",
    "dorsal attention",
    "ventral attention",
    "frontoparietal",
)

# Each with its number in Yeo's seven-network annotation. A, B and C are Yeo 17's subnetworks.
_SPELLINGS = {
    "default mode": r"default( ?mode)?|dmn|7networks 7",
    "visual": r"vis(ual|cent|peri)?\d?|7networks 1",
    "auditory": r"aud(itory)?",
    "language": r"lang(uage)?",
    "dorsal attention": r"dors(al)? ?att(n|ention)|dan|7networks 3",
    "ventral attention": r"(sal)?vent(ral)? ?att(n|ention)|salience|van|7networks 4",
    "frontoparietal": r"cont(rol)?|fronto ?parietal|fpc?n|7networks 6",
}
_PATTERNS = {name: re.compile(rf"\b({words})[abc]?\b") for name, words in _SPELLINGS.items()}
_HEADINGS = ("network", "network name", "network_name", "name", "label", "roi name", "parcel")
_BACKGROUND = ("background", "unknown", "???")


@dataclass(frozen=True, slots=True)
class Atlas:
    """The network of each column of the responses; "" for a column in none of those scored."""

    networks: NDArray[np.str_]
    unmapped: tuple[str, ...]

    @classmethod
    def of(cls, labels: Sequence[str]) -> "Atlas":
        unmapped = dict.fromkeys(label for label in labels if not network_of(label))
        return cls(np.array([network_of(label) or "" for label in labels]), tuple(unmapped))

    def columns(self, *networks: str) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.networks, networks))

    def describe_unmapped(self) -> str:
        examples = ", ".join(label or "(blank)" for label in self.unmapped[:3])
        return (
            f"{len(self.columns('')):,} of {len(self.networks):,} columns are in no network that "
            f"is scored, such as {examples}."
        )


@functools.lru_cache(maxsize=4096)
def network_of(label: str) -> str | None:
    """Return the first network that a label such as `7Networks_LH_Default_PFC_1` names."""
    words = re.sub(r"[\W_]+", " ", label.lower())
    hits = [(hit.start(), name) for name, each in _PATTERNS.items() if (hit := each.search(words))]
    return min(hits)[1] if hits else None


def read_atlas(source: ArraySource, shape: Sequence[int]) -> Atlas:
    """Read the labels for responses of `shape`, which may lack the atlas's leading background."""
    if source.suffix in arrays.BINARY_SUFFIXES:
        names = arrays.read(
            source, "a list of names", lambda a: a.ndim == 1 and a.dtype.kind in "US"
        )
        labels = [
            (n.decode("latin-1") if isinstance(n, bytes) else n).strip() for n in names.tolist()
        ]
    else:
        labels = _text_labels(source)
    if len(labels) not in shape and labels and labels[0].lower() in _BACKGROUND:
        labels = labels[1:]
    atlas = Atlas.of(labels)
    if not any(atlas.networks):
        raise InputError(
            f"no label in {source} names a network (the first is {''.join(labels[:1])!r:.40}); "
            "give each column a name such as Default, Vis or 7Networks_LH_Cont_Par_1"
        )
    if len(labels) not in shape:
        raise InputError(
            f"{source} has {len(labels):,} labels, but the responses have {shape[-1]:,} columns "
            f"(and {shape[0]:,} rows); give one label for each parcel or vertex"
        )
    return atlas


def _text_labels(source: ArraySource) -> list[str]:
    rows = [cells for _, cells in tables.rows(source.path) if any(cells)]
    if len(rows) == 1:
        return rows[0]
    for count, cells in enumerate(rows, start=1):
        if any(map(network_of, cells)):
            break
        if (column := tables.column_named(cells, _HEADINGS)) is not None:
            return [" ".join(row[column : column + 1]) for row in rows[count:]]
    # A look-up table has a number before the name and a colour after it.
    return [" ".join(c for c in row if tables.number(c) is None) or row[0] for row in rows]
