"""A stimulus as agidb represents it, and how much all its samples have in common."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb import hdc
from agidb.errors import InputError
from agidb.evals.brain import arrays, rsa
from agidb.evals.brain.arrays import ArraySource
from agidb.evals.brain.rsa import Floats

_KEPT_MARK = "agidb_stimuli"
_LATENTS = "latents_"
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class CommonDirection:
    """How alike all samples are. Unrelated ones have a cosine of 0, and share half their bits."""

    latent_cosine: dict[str, float]
    bit_agreement: float


@dataclass(frozen=True, slots=True)
class Stimuli:
    """A row for each image, clip or interval."""

    name: str
    sha256: str
    signatures: NDArray[np.uint8]
    latents: dict[str, Floats] = field(default_factory=dict)
    """By role; zeros where a sample lacks it."""
    transcripts: list[str] = field(default_factory=list)
    encoders: str | None = None
    interval_s: float | None = None
    """Of a film or a sound, which was cut at it."""

    @property
    def count(self) -> int:
        return len(self.signatures)

    def joined_latents(self) -> Floats:
        """Join the roles' latents, each weighing the same, as it does in a signature."""
        return np.hstack([rsa.unit_rows(latents) for latents in self.latents.values()])

    def common_direction(self) -> CommonDirection:
        """Compute the means over all pairs from sums, so that no pair is formed."""
        cosines = {}
        for role, latents in self.latents.items():
            units = rsa.unit_rows(latents[latents.any(axis=1)])
            if (count := len(units)) > 1:
                total = units.sum(axis=0)
                cosines[role] = float(total @ total - count) / (count * (count - 1))
        signatures, ones = self.signatures, np.zeros(hdc.BITS)
        count = len(signatures)
        for first in range(0, count, _ROWS_AT_ONCE):
            ones += np.unpackbits(signatures[first : first + _ROWS_AT_ONCE], axis=1).sum(axis=0)
        differing = float((ones * (count - ones)).mean()) / (count * (count - 1) / 2)
        return CommonDirection(cosines, 1 - differing)

    def keep(self, path: Path) -> None:
        """Save as an .npz file that `kept` reads, which spares encoding the stimulus again."""
        provenance = [self.name, self.sha256, self.encoders or "", str(self.interval_s or "")]
        content: dict[str, arrays.Array] = {
            _KEPT_MARK: np.array(provenance),
            "signatures": self.signatures,
            "transcripts": np.array(self.transcripts, str),
            **{_LATENTS + role: latents for role, latents in self.latents.items()},
        }
        with path.open("wb") as file:
            np.savez(file, **content)  # type: ignore[arg-type]


def kept(source: ArraySource) -> Stimuli | None:
    """Load what `Stimuli.keep` wrote. Return None for another file, or a part of one."""
    if source.suffix != ".npz" or source.selection:
        return None
    with arrays.opened(source) as file:
        if _KEPT_MARK not in file:
            return None
        if absent := {"signatures", "transcripts"} - set(file):
            raise InputError(f"{source} has lost its {min(absent)}; write it again with --keep")
        name, sha256, encoders, interval_s = file[_KEPT_MARK].tolist()
        return Stimuli(
            name,
            sha256,
            file["signatures"],
            {key.removeprefix(_LATENTS): file[key] for key in file if key.startswith(_LATENTS)},
            file["transcripts"].tolist(),
            encoders or None,
            float(interval_s) if interval_s else None,
        )
