"""Turns a GLiNER checkpoint into a folder that runs without torch.

A relation model becomes two ONNX graphs. How many entities and pairs there are depends on the text,
and tracing the whole model, as gliner's own export does, freezes both counts. So one graph scores
entities, agidb picks the pairs, and a second graph scores those.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from agidb._base.extras import import_extra
from agidb._encode.runtime import import_onnxruntime
from agidb._language.gliner.files import (
    CONFIG,
    ENTITY_GRAPH,
    RELATION_GRAPH,
    GlinerSettings,
    read_settings,
)
from agidb.errors import ExtractorError

# The axes that vary from call to call.
_AXES = {
    "input_ids": {1: "tokens"},
    "attention_mask": {1: "tokens"},
    "words_mask": {1: "tokens"},
    "span_idx": {1: "spans"},
    "span_mask": {1: "spans"},
    "logits": {1: "words", 2: "widths_or_labels", 3: "labels_or_roles"},
    "words": {1: "words"},
    "relation_labels": {1: "relations"},
    "spans": {1: "spans"},
    "candidates": {0: "candidates"},
    "pairs": {0: "pairs"},
    "adjacency": {0: "pairs"},
    "relation_logits": {0: "pairs", 1: "relations"},
}


def export_gliner(model: str | os.PathLike[str], folder: str | os.PathLike[str]) -> Path:
    """Export a GLiNER model to ONNX, for `GlinerExtractor`. It needs `agidb[gliner]`.

    Args:
        model: A hub id, or a checkpoint's folder.
        folder: Where to write the exported model.
    """
    import_onnxruntime()  # before gliner does, which would leave its telemetry on
    gliner = import_extra("gliner", "gliner", ExtractorError)
    import_extra("onnx", "gliner", ExtractorError)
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
            checkpoint.data_processor.transformer_tokenizer.save_pretrained(target)
            _write_relation_graphs(checkpoint.model, target, settings)
        else:
            checkpoint.export_to_onnx(target, onnx_filename=ENTITY_GRAPH)
    except OSError as error:
        raise ExtractorError(f"{target} cannot be written ({error}); name another") from error
    except RuntimeError as error:  # torch has no ONNX form for some layers, such as "gcn"
        raise ExtractorError(f"{model} cannot be exported ({error}); best_spans another") from error
    return target


def _loaded(architecture: Any, model: str) -> Any:
    """Load a checkpoint, from the hub only if it or its backbone's tokenizer is not cached."""
    try:
        return architecture.from_pretrained(model, local_files_only=True)
    except Exception:  # the type depends on the missing file; any other cause comes up again
        return architecture.from_pretrained(model)


def _write_relation_graphs(network: Any, folder: Path, settings: GlinerSettings) -> None:
    """Trace `network` on a sample. `folder` already holds its tokenizer."""
    from agidb._language.gliner.inputs import InputBuilder  # loads NumPy
    from agidb._language.gliner.model import pair_tensors

    torch = _torch()
    builder = InputBuilder(folder, settings, ["person", "place"], ["lives in", "likes"])
    tensors = builder.tensors(next(builder.windows("Ana and Ben live in Oslo.")))
    sample = {name: torch.from_numpy(array) for name, array in tensors.items()}
    encoded = _trace(network, _score_entities, sample, folder / ENTITY_GRAPH)

    pairs = pair_tensors(tensors, [(0, 0), (2, 2), (5, 5)], [(0, 2), (1, 2)])
    sample = {name: encoded[name] for name in ("words", "relation_labels")}
    sample |= {name: torch.from_numpy(array) for name, array in pairs.items()}
    _trace(network, _score_pairs, sample, folder / RELATION_GRAPH)


def _torch() -> Any:
    """Import torch by name, so that type checks do not need it installed."""
    return import_extra("torch", "gliner", ExtractorError)


def _score_entities(network: Any, **inputs: Any) -> dict[str, Any]:
    # Nothing passes a threshold of 1, which keeps the model's own pairing out of the trace.
    output = network(**inputs, threshold=1.0)
    return {
        "logits": output.logits,
        "words": output.words_embedding,
        "relation_labels": output.rel_prompts_embedding,
    }


def _score_pairs(
    network: Any, words: Any, relation_labels: Any, spans: Any, candidates: Any, pairs: Any
) -> dict[str, Any]:
    torch, width = _torch(), words.shape[-1]
    entities = network.span_rep_layer(words, spans).reshape(-1, width)[candidates]
    heads, tails, labels = entities[pairs[:, 0]], entities[pairs[:, 1]], relation_labels[0]

    if hasattr(network, "relations_rep_layer"):
        links = network.relations_rep_layer(entities[None], torch.ones_like(candidates)[None])
        adjacency = links[0][pairs[:, 0], pairs[:, 1]]
    else:
        adjacency = torch.ones_like(heads[:, 0])

    if hasattr(network, "pair_rep_layer"):
        logits = network.pair_rep_layer(torch.cat([heads, tails], dim=-1)) @ labels.T
    else:
        shape = (heads.shape[0], labels.shape[0], width)
        triple = (heads[:, None], labels[None], tails[:, None])
        flat = (part.expand(shape).reshape(-1, width) for part in triple)
        logits = network.triples_score_layer(*flat).reshape(shape[:2])
    return {"adjacency": adjacency, "relation_logits": logits}


def _trace(
    network: Any, score: Callable[..., dict[str, Any]], sample: Mapping[str, Any], path: Path
) -> dict[str, Any]:
    """Write `score` as a graph with the names of its arguments and results; return the results."""

    def forward(*values: Any) -> tuple[Any, ...]:
        return tuple(score(network, **dict(zip(sample, values, strict=True))).values())

    torch = _torch()
    module = torch.nn.Module()
    module.network, module.forward = network, forward
    with torch.no_grad():
        results = score(network, **sample)
        torch.onnx.export(
            module.eval(),
            tuple(sample.values()),
            str(path),
            input_names=list(sample),
            output_names=list(results),
            dynamic_axes={name: _AXES[name] for name in [*sample, *results] if name in _AXES},
            opset_version=19,
            dynamo=False,
        )
    return results
