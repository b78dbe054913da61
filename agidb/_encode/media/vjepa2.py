"""V-JEPA 2, the full preset's eye: a vector for each pair of frames, in the context of all."""

import numpy as np
from numpy.typing import NDArray

from agidb._encode.media.loading import Pinned, standardised
from agidb._encode.media.torch_models import TorchModel
from agidb._encode.model_catalog import CONFIG, VJEPA2
from agidb.types.media import Intake, Latents


class Vjepa2(Pinned[TorchModel]):
    model = VJEPA2
    intake = Intake(seconds=30, frames=64, frames_per_second=16, side=256, short_edge=292)

    def encode(self, stimulus: NDArray[np.uint8]) -> Latents:
        """An image is a clip of the fewest frames that the model takes."""
        together = self.config["tubelet_size"]
        frames = np.concatenate([stimulus, stimulus[-1:].repeat(-len(stimulus) % together, axis=0)])
        clip = standardised(frames)[np.newaxis]
        states = self.loaded.states("pixel_values_videos", clip, skip_predictor=True)
        return Latents(states.reshape(len(frames) // together, -1, self.dimensions).mean(axis=1))

    def _load(self) -> TorchModel:
        return TorchModel("VJEPA2Model", self.files().all_verified()[CONFIG].parent)
