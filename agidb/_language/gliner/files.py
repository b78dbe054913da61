"""Find the files of an exported GLiNER model, in a folder or on the hub, and read its settings."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from agidb._encode import hub
from agidb.errors import ExtractorError

DEFAULT_MODEL = "onnx-community/gliner_large-v2.1"  # Apache-2.0, unlike GLiNER's v1 models
CONFIG = "gliner_config.json"
TOKENIZER = "tokenizer.json"
ENTITY_GRAPH = "model.onnx"
RELATION_GRAPH = "relations.onnx"
EXPORT_REMEDY = "write a model folder with agidb.extractors.export_gliner"

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?")


@dataclass(frozen=True, slots=True)
class GlinerSettings:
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
    """Return the folder that `model` names. A hub id is downloaded only if it is not cached."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    # "models/typo" looks like a hub id, but beside a folder "models" it is surely a path.
    if isinstance(model, str) and _HUB_ID.fullmatch(model) and not folder.parent.is_dir():
        repository, _, revision = model.partition("@")
        cached = hub.snapshot(repository, revision or "main")
        return cached if _is_whole(cached) else _download(repository, revision or "main")
    raise ExtractorError(f"the GLiNER model {folder} is not a folder; {EXPORT_REMEDY}")


def _is_whole(folder: Path) -> bool:
    try:
        graphs = [ENTITY_GRAPH, *[RELATION_GRAPH] * read_settings(folder).has_relations]
        return all(find(folder, name) for name in (TOKENIZER, *graphs))
    except ExtractorError:
        return False


def _download(hub_id: str, revision: str) -> Path:
    # Quantised graphs are left behind: they are reported to lose much accuracy.
    wanted = [TOKENIZER, RELATION_GRAPH, f"{ENTITY_GRAPH}*", f"onnx/{ENTITY_GRAPH}*"]
    is_own = hub_id != DEFAULT_MODEL  # and so may be private or gated
    try:
        folder = hub.download_matching(hub_id, revision, wanted, signed_in=is_own)
        # Last, so that a download that broke off among a graph's weights does not look whole.
        hub.download_file(hub_id, folder.name, CONFIG, signed_in=is_own)
        return folder
    except Exception as error:  # the types depend on which HTTP library the hub client uses
        raise ExtractorError(
            f"the GLiNER model {hub_id} is no folder and cannot be downloaded "
            f"({type(error).__name__}); check the name and the network, or {EXPORT_REMEDY}"
        ) from error


def find(folder: Path, name: str) -> Path:
    """Return the path of the file `name`, which conversions on the hub keep under `onnx/`."""
    for path in (folder / name, folder / "onnx" / name):
        if path.is_file():
            return path
    raise ExtractorError(f"the GLiNER model in {folder} has no {name}; {EXPORT_REMEDY}")


def read_settings(folder: Path) -> GlinerSettings:
    path = find(folder, CONFIG)
    try:
        config = json.loads(path.read_bytes())
        encoder = config.get("encoder_config") or {}
        settings = GlinerSettings(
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
            "best_spans a uni-encoder model that splits words at white space"
        )
    return settings
