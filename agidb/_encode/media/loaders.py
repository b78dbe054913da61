"""What the built-in media encoders share: fetching files and loading a model on first use.

Only this module imports PyTorch and transformers, which the full preset needs.
"""

import json
import os
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from agidb._base.extras import import_extra
from agidb._encode.model_catalog import CONFIG, Model
from agidb._encode.model_files import ModelFiles
from agidb._encode.runtime import import_onnxruntime
from agidb.errors import EncoderError

T = TypeVar("T")

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Lazy(ABC, Generic[T]):
    """An encoder whose model is loaded on first use. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._loaded: T | None = None

    @abstractmethod
    def _load(self) -> T: ...

    @property
    def loaded(self) -> T:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
            return self._loaded


class Pinned(Lazy[T]):
    """A catalogued encoder, fetched on first use, so that storing photos fetches no sound model."""

    model: Model
    width_key = "hidden_size"

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        super().__init__()
        self.name, self._folder = self.model.name, folder
        self._files: ModelFiles | None = None
        self._config: dict[str, Any] = {}

    def files(self, *, download: bool = True) -> ModelFiles:
        with self._lock:
            if self._files is None:
                self._files = ModelFiles(self.model, self._folder, download=download)
            return self._files

    @property
    def config(self) -> dict[str, Any]:
        self._config = self._config or json.loads(self.files().verified(CONFIG).read_bytes())
        return self._config

    @property
    def dimensions(self) -> int:
        return int(self.config[self.width_key])


def standardised(frames: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Scale frames by ImageNet's statistics and put channels first, as vision models expect."""
    scaled = (frames.astype(np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    return np.ascontiguousarray(scaled.transpose(0, 3, 1, 2))


def library(name: str) -> Any:
    import_onnxruntime()  # before transformers does
    return import_extra(name, "media-full", EncoderError)


class TorchModel:
    """A transformers model, on a GPU if there is one."""

    def __init__(self, architecture: str, folder: Path, **config: object) -> None:
        self._torch, transformers = library("torch"), library("transformers")
        self.device = "cpu"
        if self._torch.cuda.is_available():
            self.device = "cuda"
        elif self._torch.backends.mps.is_available():
            self.device = "mps"
        logs = transformers.logging
        verbosity, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
        logs.set_verbosity_error()  # it would list the weights that are left out on purpose
        logs.disable_progress_bar()
        try:
            model, report = getattr(transformers, architecture).from_pretrained(
                folder,
                local_files_only=True,
                use_safetensors=True,
                dtype=self._torch.float32,
                output_loading_info=True,
                **config,
            )
        finally:
            logs.set_verbosity(verbosity)
            if had_bars:
                logs.enable_progress_bar()
        if missing := report["missing_keys"]:
            raise EncoderError(f"{folder} lacks the weights {min(missing)}; fetch the model again")
        self._model = model.to(self.device).eval()

    def states(self, name: str, batch: NDArray[Any], **options: object) -> NDArray[np.float32]:
        """Return the last layer's states, for a batch of one that the model takes as `name`."""
        with self._torch.inference_mode():
            given = {name: self._torch.from_numpy(batch).to(self.device)}
            output = self._model(**given, **options).last_hidden_state
        states: NDArray[np.float32] = output[0].cpu().numpy()
        return states
