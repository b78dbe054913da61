"""w2v-BERT 2.0, the full preset's ear: a vector for every 20 ms."""

from typing import Any

import numpy as np

from agidb._encode.media.loading import Pinned
from agidb._encode.media.sounds import RATE, Samples
from agidb._encode.media.torch_models import TorchModel, library
from agidb._encode.model_catalog import CONFIG, W2V_BERT
from agidb.types.media import Intake, Latents

_LAYERS = 12  # of 24: the middle ones hold what is said, whatever the noise
_MIN_SAMPLES = RATE // 10


class W2vBert(Pinned[tuple[Any, TorchModel]]):
    model = W2V_BERT
    intake = Intake(seconds=60)

    def encode(self, stimulus: Samples) -> Latents:
        extractor, model = self.loaded
        samples = np.pad(stimulus, (0, max(_MIN_SAMPLES - len(stimulus), 0)))
        features = extractor(samples, sampling_rate=RATE, return_tensors="np")["input_features"]
        return Latents(model.states("input_features", features.astype(np.float32)))

    def _load(self) -> tuple[Any, TorchModel]:
        folder = self.files().all_verified()[CONFIG].parent
        extractor = library("transformers").SeamlessM4TFeatureExtractor.from_pretrained(folder)
        return extractor, TorchModel("Wav2Vec2BertModel", folder, num_hidden_layers=_LAYERS)
