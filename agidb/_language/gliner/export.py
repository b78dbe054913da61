"""Turn a GLiNER checkpoint into a folder that runs without torch."""

import importlib
import os
from pathlib import Path
from typing import Any

from agidb._encode.runtime import import_onnxruntime
from agidb._language.gliner.files import CONFIG, ENTITY_GRAPH, read_settings
from agidb.errors import ExtractorError


def export_gliner(model: str | os.PathLike[str], folder: str | os.PathLike[str]) -> Path:
    """Export `model`, a hub id or a checkpoint's folder, to `folder`. Needs `agidb[gliner]`."""
    import_onnxruntime()  # before gliner does, which would leave its telemetry on
    try:
        gliner = importlib.import_module("gliner")
        importlib.import_module("onnx")
    except ImportError as error:
        raise ExtractorError(
            f"exporting a GLiNER model needs {error.name}; install agidb with its gliner extra"
        ) from error
    try:
        checkpoint = _loaded(gliner.GLiNER, os.fspath(model)).eval()
    except Exception as error:  # anything from the hub, transformers or torch
        raise ExtractorError(
            f"the GLiNER checkpoint {model} cannot be loaded ({error}); "
            "check its name and the network"
        ) from error

    target = Path(folder).expanduser()
    try:
        target.mkdir(parents=True, exist_ok=True)
        checkpoint.config.to_json_file(target / CONFIG)
        settings = read_settings(target)
        if settings.has_relations:
            from agidb._language.gliner.relation_graphs import write_graphs  # loads torch

            checkpoint.data_processor.transformer_tokenizer.save_pretrained(target)
            write_graphs(checkpoint.model, target, settings)
        else:
            checkpoint.export_to_onnx(target, onnx_filename=ENTITY_GRAPH)
    except OSError as error:
        raise ExtractorError(f"{target} cannot be written ({error}); name another") from error
    except RuntimeError as error:  # torch has no ONNX form for some layers, such as "gcn"
        raise ExtractorError(f"{model} cannot be exported ({error}); choose another") from error
    return target


def _loaded(architecture: Any, model: str) -> Any:
    """Load a checkpoint, from the hub only if it or its backbone's tokenizer is not cached."""
    try:
        return architecture.from_pretrained(model, local_files_only=True)
    except Exception:  # the type depends on the missing file; any other cause comes up again
        return architecture.from_pretrained(model)
