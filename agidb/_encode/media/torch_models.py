"""The only door to PyTorch and transformers, which the full preset needs."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.runtime import import_onnxruntime
from agidb.errors import EncoderError


def library(name: str) -> Any:
    import_onnxruntime()  # before transformers does
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise EncoderError(
            f"the full preset needs {name}; install agidb with its media-full extra"
        ) from error


class TorchModel:
    """On a GPU if there is one."""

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
        """The last layer's, for a batch of one that the model takes under this name."""
        with self._torch.inference_mode():
            given = {name: self._torch.from_numpy(batch).to(self.device)}
            output = self._model(**given, **options).last_hidden_state
        states: NDArray[np.float32] = output[0].cpu().numpy()
        return states
