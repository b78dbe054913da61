"""Converting a model's safetensors to an int8 ONNX graph, once.

The result depends on library versions, so it cannot be pinned. Its checksum is in its file name
instead, which lets one rename publish both, even when several processes convert at once.
"""

import hashlib
import importlib.util
import tempfile
from pathlib import Path

from agidb._encode.pinned import SAFETENSORS, Model
from agidb._runtime import quantise
from agidb.errors import EncoderError

_RECIPE = 1  # raise it when the graph or its quantisation changes


def find_graph(model: Model, folder: Path) -> Path | None:
    return min(folder.glob(f"{_prefix(model)}*.onnx"), default=None)


def expected_checksum(graph: Path) -> str:
    return graph.stem.rpartition("-")[2]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_tools(model: Model) -> None:
    for package in ("onnx", "safetensors"):
        if importlib.util.find_spec(package) is None:
            raise EncoderError(
                f"the {model.name} model must be converted once, which needs {package}; install "
                "agidb with its convert extra, or name a model folder that "
                f"`agidb models pull {model.name} --to FOLDER` filled on another machine"
            )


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


def _write_float_graph(model: Model, weights: Path, target: Path) -> None:
    from safetensors.numpy import load_file

    from agidb._encode.graphs import bert, dinov2

    build_graph = {"bert": bert, "dinov2": dinov2}[str(model.converted_as)].build_graph
    target.write_bytes(build_graph(load_file(weights), model.attention_heads).SerializeToString())


def _prefix(model: Model) -> str:
    return f"int8-v{_RECIPE}-{model.hashes[SAFETENSORS][:8]}-"
