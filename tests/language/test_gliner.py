"""What GlinerExtractor does without a model. `test_gliner_parity.py` covers the rest."""

import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
import pytest
from mock_llm import MockLLM, Reply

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
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(ExtractorError, match="cannot be downloaded"):
        GlinerExtractor()
    with pytest.raises(ExtractorError, match="is not a folder"):
        GlinerExtractor("models/typo")


def hub_answer(path: str) -> Reply:
    """What a hub says of a model whose graph is no graph."""
    commit, files = "a" * 40, ALL_BUT_GRAPHS | {"model.onnx": "no graph"}
    path = path.partition("?")[0]
    if "/resolve/" in path:
        body = files[path.rpartition("/")[2]].encode()
        etag = hashlib.sha256(body).hexdigest()
        headers = {"X-Repo-Commit": commit, "ETag": etag, "Content-Length": str(len(body))}
        return Reply(body, headers=headers)
    tree = [{"type": "file", "path": one, "size": len(files[one]), "oid": commit} for one in files]
    info = {"id": "m", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
    return Reply(json.dumps(tree if "/tree/" in path else info).encode())


@pytest.mark.parametrize("model", [(), ("me/private@v1",)])
def test_the_hub_is_asked_once_and_signed_in_only_for_a_named_model(
    tmp_path: Path, model: tuple[str, ...]
) -> None:
    script = "import sys, agidb.extractors as e; e.GlinerExtractor(*sys.argv[1:])"
    with MockLLM(hub_answer, by_path=True) as hub:
        environment = {name: one for name, one in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_TOKEN": "mine"}

        def requests_to_load() -> list[str]:
            hub.requests.clear()
            command = [sys.executable, "-c", script, *model]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert "model.onnx cannot be loaded" in done.stderr
            return [
                str(one.headers) for one in hub.requests if re.search("models|resolve", one.path)
            ]

        first = requests_to_load()
        assert {("Bearer mine" in one, "python/" in one) for one in first} == {(bool(model), False)}
        assert (requests_to_load(), hub.requests) == ([], [])
        next(tmp_path.rglob("tokenizer.json")).unlink()
        assert requests_to_load()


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
