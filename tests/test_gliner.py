"""What GlinerExtractor does without a model. `test_gliner_parity.py` covers the rest."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
import pytest

from agidb.errors import ExtractorError, InputError
from agidb.extractors import GlinerExtractor, export_gliner

TOKENIZER = json.dumps(
    {
        "version": "1.0",
        "added_tokens": [],
        "model": {
            "type": "WordLevel",
            "vocab": {"?": 0, "<<ENT>>": 1, "<<SEP>>": 2, "<<REL>>": 3},
            "unk_token": "?",
        },
    }
)
ALL_BUT_GRAPHS = {"gliner_config.json": "{}", "tokenizer.json": TOKENIZER}


def test_importing_extractors_loads_no_runtime() -> None:
    script = "import sys, agidb.extractors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"onnxruntime", "tokenizers", "huggingface_hub", "torch", "gliner"} & set(loaded)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "has no gliner_config.json.*export_gliner"),
        ({"gliner_config.json": "[]"}, "gliner_config.json cannot be read"),
        ({"gliner_config.json": '{"labels_encoder": "bert"}'}, "labels_encoder"),
        ({"gliner_config.json": "{}"}, "has no tokenizer.json"),
        (ALL_BUT_GRAPHS | {"tokenizer.json": "{"}, "tokenizer.json cannot be read"),
        (ALL_BUT_GRAPHS, "has no model.onnx"),
        (ALL_BUT_GRAPHS | {"model.onnx": "half a download"}, "model.onnx cannot be loaded"),
        (ALL_BUT_GRAPHS | {"gliner_config.json": '{"relations_layer": "dot"}'}, "relations.onnx"),
    ],
)
def test_names_the_file_that_is_wrong(tmp_path: Path, files: dict[str, str], cause: str) -> None:
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(ExtractorError, match=cause):
        GlinerExtractor(tmp_path)


def test_only_a_hub_id_is_downloaded(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def offline(*args: object, **kwargs: object) -> str:
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(ExtractorError, match="cannot be downloaded"):
        GlinerExtractor()
    with pytest.raises(ExtractorError, match="is not a folder"):
        GlinerExtractor("models/typo")


@pytest.mark.parametrize(
    "argument",
    [
        {"entities": []},
        {"entities": "person"},
        {"entities": ["person", " "]},
        {"relations": ["a <<REL>> b"]},
        {"threshold": 1},
    ],
)
def test_refuses_bad_settings(tmp_path: Path, argument: dict[str, Any]) -> None:
    with pytest.raises(InputError, match=next(iter(argument))):
        GlinerExtractor(tmp_path, **argument)


def test_export_names_the_extra(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "gliner", None)
    with pytest.raises(ExtractorError, match="gliner extra"):
        export_gliner(tmp_path, tmp_path / "out")
