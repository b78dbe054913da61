"""The built-in encoders of images and clips: DINOv2 and V-JEPA 2."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.media.loaders import Pinned, TorchModel, standardised
from agidb._encode.model_catalog import CONFIG, DINOV2, VJEPA2
from agidb._encode.runtime import cores, start_session
from agidb.types.media import Intake, Latents


class Dinov2(Pinned[Any]):
    """The light preset's picture encoder: a vector for each frame."""

    model = DINOV2
    intake = Intake(seconds=30, frames=6, frames_per_second=2, side=224)

    def encode(self, stimulus: NDArray[np.uint8]) -> Latents:
        """Encode one frame a call, since in a batch int8 scaling lets frames affect each other."""
        rows = []
        for pixels in standardised(stimulus):
            states = self.loaded.run(None, {"pixels": pixels[np.newaxis]})[0][0]
            rows.append(states[0] + states[1:].mean(axis=0))  # what it shows, and how it looks
        return Latents(np.stack(rows))

    def _load(self) -> Any:
        return start_session(self.files().verified_graph(), threads=cores())


class Vjepa2(Pinned[TorchModel]):
    """The full preset's picture encoder: a vector for each pair of frames, in context."""

    model = VJEPA2
    intake = Intake(seconds=30, frames=64, frames_per_second=16, side=256, short_edge=292)

    def encode(self, stimulus: NDArray[np.uint8]) -> Latents:
        """Encode a clip. An image is one of the fewest frames that the model takes."""
        together = self.config["tubelet_size"]
        frames = np.concatenate([stimulus, stimulus[-1:].repeat(-len(stimulus) % together, axis=0)])
        clip = standardised(frames)[np.newaxis]
        states = self.loaded.states("pixel_values_videos", clip, skip_predictor=True)
        return Latents(states.reshape(len(frames) // together, -1, self.dimensions).mean(axis=1))

    def _load(self) -> TorchModel:
        return TorchModel("VJEPA2Model", self.files().all_verified()[CONFIG].parent)
