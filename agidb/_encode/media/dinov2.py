"""DINOv2, the light preset's eye: a vector for each frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.media.loading import Pinned, standardised
from agidb._encode.model_catalog import DINOV2
from agidb._encode.runtime import cores, start_session
from agidb.types.media import Intake, Latents


class Dinov2(Pinned[Any]):
    model = DINOV2
    intake = Intake(seconds=30, frames=6, frames_per_second=2, side=224)

    def encode(self, stimulus: NDArray[np.uint8]) -> Latents:
        """One frame a call, since in a batch int8 scaling lets frames affect each other."""
        rows = []
        for pixels in standardised(stimulus):
            states = self.loaded.run(None, {"pixels": pixels[np.newaxis]})[0][0]
            rows.append(states[0] + states[1:].mean(axis=0))  # what it shows, and how it looks
        return Latents(np.stack(rows))

    def _load(self) -> Any:
        return start_session(self.files().verified_graph(), threads=cores())
