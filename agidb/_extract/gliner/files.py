"""Find the files of an exported GLiNER model, in a folder or on the hub, and read its settings."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from agidb.errors import ExtractorError

CONFIG = "gliner_config.json"
TOKENIZER = "tokenizer.json"
ENTITY_GRAPH = "model.onnx"
RELATION_GRAPH = "relations.onnx"
EXPORT_REMEDY = "write a model folder with agidb.extractors.export_gliner"

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True, slots=True)
class Settings:
    """The part of `gliner_config.json` that shapes a model's inputs and outputs."""

    max_words: int
    max_tokens: int
    max_width: int
    token_level: bool
    """Whether the model scores each word as start, end and inside, rather than whole spans."""
    has_relations: bool
    pooling: str
    entity_marker: str
    relation_marker: str
    separator: str


def model_folder(model: str | os.PathLike[str]) -> Path:
    """The folder that `model` names, downloading it first if it is a hub id."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    # "models/typo" looks like a hub id, but beside a folder "models" it is surely a path.
    if isinstance(model, str) and _HUB_ID.fullmatch(model) and not folder.parent.is_dir():
        return _download(model)
    raise ExtractorError(f"the GLiNER model {folder} is not a folder; {EXPORT_REMEDY}")


def _download(hub_id: str) -> Path:
    import huggingface_hub

    # Quantised graphs are left behind: they are reported to lose much accuracy.
    wanted = [CONFIG, TOKENIZER, RELATION_GRAPH, f"{ENTITY_GRAPH}*", f"onnx/{ENTITY_GRAPH}*"]
    try:
        return Path(huggingface_hub.snapshot_download(hub_id, allow_patterns=wanted))
    except Exception as error:  # the types depend on which HTTP library the hub client uses
        raise ExtractorError(
            f"the GLiNER model {hub_id} is no folder and cannot be downloaded "
            f"({type(error).__name__}); check the name and the network, or {EXPORT_REMEDY}"
        ) from error


def find(folder: Path, name: str) -> Path:
    """The file `name`, which conversions on the hub keep under `onnx/`."""
    for path in (folder / name, folder / "onnx" / name):
        if path.is_file():
            return path
    raise ExtractorError(f"the GLiNER model in {folder} has no {name}; {EXPORT_REMEDY}")


def read_settings(folder: Path) -> Settings:
    path = find(folder, CONFIG)
    try:
        config = json.loads(path.read_bytes())
        encoder = config.get("encoder_config") or {}
        settings = Settings(
            max_words=int(config.get("max_len", 384)),
            # RoBERTa's position table has two rows more than it has usable positions.
            max_tokens=int(encoder.get("max_position_embeddings", 512)) - 2,
            max_width=int(config.get("max_width", 12)),
            token_level=config.get("span_mode") == "token_level",
            has_relations=config.get("relations_layer") is not None,
            pooling=config.get("subtoken_pooling", "first"),
            entity_marker=config.get("ent_token", "<<ENT>>"),
            relation_marker=config.get("rel_token", "<<REL>>"),
            separator=config.get("sep_token", "<<SEP>>"),
        )
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise ExtractorError(f"{path} cannot be read ({error}); {EXPORT_REMEDY}") from error
    variants = ("labels_encoder", "labels_decoder", "precomputed_prompts_mode")
    unsupported = [key for key in variants if config.get(key)]
    if config.get("words_splitter_type", "whitespace") != "whitespace":
        unsupported.append("words_splitter_type")
    if unsupported:
        raise ExtractorError(
            f"{path} sets {unsupported[0]}, which agidb does not support; "
            "choose a uni-encoder model that splits words at white space"
        )
    return settings
