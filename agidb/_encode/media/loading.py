"""What the built-in encoders share: files that are fetched, and a model that is loaded, on use."""

import json
import os
import threading
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from agidb._encode.model_catalog import CONFIG, Model
from agidb._encode.model_files import ModelFiles

T = TypeVar("T")

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Lazy(ABC, Generic[T]):
    """Threads may share one."""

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
    """So a program that only stores photographs never fetches a model for sound."""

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
    """As vision models take them: by ImageNet's statistics, with the channels before the rows."""
    scaled = (frames.astype(np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    return np.ascontiguousarray(scaled.transpose(0, 3, 1, 2))
