"""Converts a model's safetensors to an int8 ONNX graph, once.

The result depends on library versions, so it cannot be pinned. Its checksum is in its file name
instead, which lets one rename publish both, even when several processes convert at once.
"""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from agidb._encode.model_catalog import SAFETENSORS, Model
from agidb._encode.runtime import quantise
from agidb.errors import EncoderError

_RECIPE = 1  # raise it when the graph or its quantisation changes


def find_graph(model: Model, folder: Path) -> Path | None:
    return min(folder.glob(f"{_prefix(model)}*.onnx"), default=None)


def expected_checksum(graph: Path) -> str:
    return graph.stem.rpartition("-")[2]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def convert(model: Model, weights: Path, folder: Path) -> Path:
    """Write the graph into `folder`, whole or not at all."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="converting-", dir=folder) as scratch:
            exact, small = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
            _write_float_graph(model, weights, exact)
            quantise(exact, small)
            return small.replace(folder / f"{_prefix(model)}{checksum(small)}.onnx")
    except OSError as error:
        raise EncoderError(
            f"cannot write the {model.name} model to {folder}: {error.strerror}; "
            f"fill another folder with `agidb models pull {model.name} --to FOLDER` and name it"
        ) from error


def _write_float_graph(model: Model, file: Path, target: Path) -> None:
    from safetensors.numpy import load_file

    from agidb._encode.graphs import bert, deberta, dinov2

    architecture = {"bert": bert, "deberta": deberta, "dinov2": dinov2}[str(model.converted_as)]
    weights = load_file(file)
    if model.adapters:
        _adapt(weights, model.adapters)
    target.write_bytes(architecture.build_graph(weights, model.attention_heads).SerializeToString())


def _adapt(weights: dict[str, Any], adapters: Path) -> None:
    """Add `up @ down` to the weight of the same name, and take the heads as they are."""
    with np.load(adapters) as file:
        learned = {name: array.astype(np.float32) for name, array in file.items()}
    for name, weight in weights.items():
        layer = name.partition(".")[2].removesuffix(".weight")
        if f"{layer}.up" in learned:
            weights[name] = weight + learned[f"{layer}.up"] @ learned[f"{layer}.down"]
    weights |= {
        name: array for name, array in learned.items() if not name.endswith((".up", ".down"))
    }


def _prefix(model: Model) -> str:
    adapted = f"+{checksum(model.adapters)[:8]}" if model.adapters else ""
    return f"int8-v{_RECIPE}-{model.hashes[SAFETENSORS][:8]}{adapted}-"
