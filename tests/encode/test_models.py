"""Converting, caching and running models, on tiny random BERTs in a stand-in hub cache."""

import errno
import json
import logging
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pytest
from numpy.typing import NDArray

from agidb import models
from agidb._encode import conversion, reranker
from agidb._encode.bert import Bert
from agidb._encode.model_catalog import MODELS, Model
from agidb._encode.model_files import ModelFiles
from agidb._encode.runtime import start_session
from agidb._encode.word_pieces import SentencePieces
from agidb._encode.words import split_words
from agidb.errors import EncoderError

pytest.importorskip("onnx")
save_file = pytest.importorskip("safetensors.numpy").save_file

Weights = dict[str, NDArray[Any]]
WIDTH, HEADS, LAYERS, VOCABULARY = 24, 3, 2, 128
ENGLISH = {"[UNK]": 100, "[CLS]": 101, "[SEP]": 102, "[": 103, "]": 104, "sep": 105, "tea": 106}
PIECES = ["<s>", "<pad>", "</s>", "<unk>", "▁", "▁tea", "▁to", "day", ",", "▁?", "?", "▁(", ")"]
PIECES += ["tea", "我", "住", "北", "京", "北京", "。", "น้ำ", "น้", "ำ", "-"]


def random_weights(*, classifier: bool) -> Weights:
    random = np.random.default_rng(0)
    shapes: dict[str, tuple[int, ...]] = {
        "embeddings.word_embeddings": (VOCABULARY, WIDTH),
        "embeddings.position_embeddings": (256, WIDTH),
        "embeddings.token_type_embeddings": (2, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
        "pooler.dense": (WIDTH, WIDTH),
    }
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{part}"] = (WIDTH, WIDTH)
        shapes[f"{layer}.intermediate.dense"] = (2 * WIDTH, WIDTH)
        shapes[f"{layer}.output.dense"] = (WIDTH, 2 * WIDTH)
        for part in ("attention.output", "output"):
            shapes[f"{layer}.{part}.LayerNorm"] = (WIDTH,)
    if classifier:
        shapes["classifier"] = (1, WIDTH)
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal("LayerNorm" in name, 0.2, shape).astype("f4")
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]).astype("f4")
    return weights


def reference_bert(weights: Weights, ids: list[int], segments: list[int]) -> Any:
    def dense(x: Any, name: str) -> Any:
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x: Any, name: str) -> Any:
        standard = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "token_type": segments, "position": list(range(len(ids)))}
    x = sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
    x = norm(x, "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        query, key, value = (
            dense(x, f"{layer}.attention.self.{role}").reshape(len(ids), HEADS, -1)
            for role in ("query", "key", "value")
        )
        shares = np.exp(np.einsum("qhd,khd->hqk", query, key) / math.sqrt(WIDTH / HEADS))
        mixed = np.einsum("hqk,khd->qhd", shares / shares.sum(-1, keepdims=True), value)
        attention = f"{layer}.attention.output"
        x = norm(x + dense(mixed.reshape(x.shape), f"{attention}.dense"), attention)
        hidden = dense(x, f"{layer}.intermediate.dense")
        hidden *= (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2
        x = norm(x + dense(hidden, f"{layer}.output.dense"), f"{layer}.output")
    if "classifier.weight" in weights:
        return dense(np.tanh(dense(x[0], "pooler.dense")), "classifier")
    return x


def tokenizer_definition(name: str) -> dict[str, Any]:
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    if name == "multilingual":
        return {
            "version": "1.0",
            "added_tokens": [{"id": 2, "content": "</s>", "special": True, **flags}],
            "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
            "model": {"type": "Unigram", "unk_id": 3, "vocab": [[text, -1.0] for text in PIECES]},
        }
    return {
        "version": "1.0",
        "added_tokens": [{"id": 102, "content": "[SEP]", "special": True, **flags}],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": {**{f"w{n}": n for n in range(100)}, **ENGLISH},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def publish(model: Model, hub: Path) -> Model:
    """Put a tiny model where the hub client would have cached the real one."""
    folder = hub / f"models--{model.repository.replace('/', '--')}" / "snapshots" / model.revision
    folder.mkdir(parents=True)
    weights, tokenizer = folder / "model.safetensors", folder / "tokenizer.json"
    save_file(random_weights(classifier=model.name == "ms-marco"), weights)
    tokenizer.write_text(json.dumps(tokenizer_definition(model.name)))
    return replace(
        model,
        hashes={file.name: conversion.checksum(file) for file in (weights, tokenizer)},
        attention_heads=HEADS,
    )


without_judge = pytest.mark.filterwarnings("ignore:.*but the judge model is not on this machine")


@pytest.fixture(autouse=True)
def hub(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    def no_network(*arguments: object, **options: object) -> NoReturn:
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", no_network)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("AGIDB_MODELS", raising=False)
    for name in ("multilingual", "ms-marco"):
        monkeypatch.setitem(MODELS, name, publish(MODELS[name], tmp_path / "hub"))
    return tmp_path / "hub"


def bert(name: str) -> Bert:
    return Bert(ModelFiles(MODELS[name]))


def words_of(text: str) -> list[str]:
    return [word.text for _, word in split_words(text)]


@pytest.mark.parametrize("classifier", [False, True])
@pytest.mark.parametrize("length", [1, 9])
def test_the_float_graph_is_bert(tmp_path: Path, classifier: bool, length: int) -> None:
    from agidb._encode.graphs.bert import build_graph

    weights = random_weights(classifier=classifier)
    stored = {f"bert.{name}": array for name, array in weights.items()} if classifier else weights
    (tmp_path / "bert.onnx").write_bytes(build_graph(stored, HEADS).SerializeToString())
    ids, segments = list(range(5, 5 + length)), [int(at > 3) for at in range(length)]
    inputs = {"input_ids": np.array([ids]), "token_type_ids": np.array([segments])}
    output = start_session(tmp_path / "bert.onnx").run(None, inputs)[0][0]
    np.testing.assert_allclose(output, reference_bert(weights, ids, segments), atol=1e-4)


def test_the_int8_graph_is_close() -> None:
    expected = reference_bert(random_weights(classifier=False), [0, 5, 9, 2], [0, 0, 1, 1])
    error = bert("multilingual").run([0, 5], [9, 2]) - expected
    assert np.linalg.norm(error) < 0.06 * np.linalg.norm(expected)


@without_judge
def test_conversion_leaves_logging_alone(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(logging.root, "handlers", [])
    models.pull("multilingual")
    assert logging.root.handlers == []


def test_a_converted_model_needs_neither_its_weights_nor_the_extra(
    hub: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    first = models.encoder("multilingual").encode(["tea"])
    for weights in hub.rglob("*.safetensors"):
        weights.unlink()
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert np.array_equal(models.encoder("multilingual").encode(["tea"]), first)


@without_judge
def test_a_pulled_folder_works_alone(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    own_folder = models.pull("multilingual", to=tmp_path / "stick")
    expected = models.encoder("multilingual").encode(["tea"])
    for variable in ("HF_HUB_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    for package in ("onnx", "safetensors"):
        monkeypatch.setitem(sys.modules, package, None)
    for folder in (tmp_path / "stick", own_folder):
        encoder = models.encoder("multilingual", model_dir=folder)
        assert np.array_equal(encoder.encode(["tea"]), expected)


def test_a_folder_of_the_publishers_files_is_converted_in_place(hub: Path, tmp_path: Path) -> None:
    folder = next(hub.glob("*multilingual*/snapshots/*"))
    assert models.encoder("multilingual", model_dir=folder).encode(["tea"]).any()
    assert len(list(folder.rglob("*.onnx"))) == 1
    assert not (tmp_path / "cache").exists()


@without_judge
def test_a_damaged_graph_is_noticed() -> None:
    (graph,) = models.pull("multilingual").iterdir()
    graph.write_bytes(graph.read_bytes()[:-1])
    with pytest.raises(EncoderError, match="delete it"):
        models.encoder("multilingual").encode(["tea"])
    graph.unlink()
    assert models.encoder("multilingual").encode(["tea"]).any()


def test_other_weights_are_not_converted(hub: Path) -> None:
    next(hub.glob("*multilingual*/snapshots/*/*.safetensors")).write_bytes(b"other")
    with pytest.raises(EncoderError, match="pinned hash"):
        models.pull("multilingual")


def test_a_failed_conversion_leaves_nothing(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fill_the_disk(graph: Path, target: Path) -> NoReturn:
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(conversion, "quantise", fill_the_disk)
    with pytest.raises(EncoderError, match="No space left"):
        models.pull("multilingual")
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_refusals_name_the_ways_out(tmp_path: Path) -> None:
    with pytest.raises(EncoderError, match=r"could not be downloaded.*lexical"):
        models.encoder("minilm")
    with pytest.raises(EncoderError, match="pull ms-marco --to"):
        reranker.load_reranker("ms-marco", tmp_path)
    with pytest.raises(EncoderError, match="no encoder 'ms-marco'"):
        models.encoder("ms-marco")
    with pytest.raises(EncoderError, match="no re-ranker 'minilm'"):
        reranker.load_reranker("minilm", None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tea, today?", [("▁tea", 1), (",", 1), ("▁to|day", 1), ("?", 1)]),
        ("(tea-tea)", [("▁(", 1), ("tea", 1), ("-", 1), ("tea", 1), (")", 1)]),
        ("我住北京。", [("▁|我", 1), ("住", 1), ("北京", 2), ("。", 1)]),
        ("น้ำ", [("▁|น้ำ", 2)]),
        ("我龘住", [("▁|我", 1), ("<unk>", 1), ("▁|住", 1)]),
    ],
)
def test_only_real_word_starts_are_marked(text: str, expected: list[tuple[str, int]]) -> None:
    units = SentencePieces(bert("multilingual")).units(words_of(text))
    assert [("|".join(PIECES[at] for at in ids), words) for ids, words in units] == expected


def test_words_share_their_piece_and_unknown_ones_are_zero() -> None:
    vectors = models.encoder("multilingual").encode(["北", "京", "龘", "</s>", ""])
    whole = bert("multilingual").run([0, PIECES.index("▁"), PIECES.index("北京"), 3, 3, 3, 2])
    np.testing.assert_allclose(vectors[:2], [whole[1:3].sum(axis=0) / 2] * 2, rtol=1e-6)
    assert not vectors[2:].any()


def test_any_run_of_words_gets_a_row_each() -> None:
    encoder, random = models.encoder("multilingual"), np.random.default_rng(0)
    words = [*PIECES, "", " ", "\0", "龘", "tea" * 400]
    for count in (0, 1, 2, 700):
        assert len(encoder.encode(random.choice(words, count).tolist())) == count


def test_whole_words_are_known() -> None:
    spelling = SentencePieces(bert("multilingual"))
    assert list(filter(spelling.is_whole, ["tea", "today", "北", "龘", ""])) == ["tea", "北"]


@pytest.mark.parametrize(
    ("cue", "text", "asked", "answer"),
    [
        ("w1", "tea w2", [1], [106, 2]),
        ("[SEP]", "[SEP]", [103, 105, 104], [103, 105, 104]),
        ("w1 " * 500, "w2 " * 50_000, [1] * 64, [2] * (256 - 64 - 3)),
        ("", "", [], []),
    ],
    ids=["plain", "special tokens are text", "long", "blank"],
)
def test_the_pair_that_is_scored(cue: str, text: str, asked: list[int], answer: list[int]) -> None:
    model = bert("ms-marco")
    expected = model.run([101, *asked, 102], [*answer, 102])
    assert np.array_equal(reranker.Reranker(model).scores(cue, [text]), expected)


def test_scores_depend_on_neither_other_texts_nor_threads() -> None:
    ranker, texts = reranker.Reranker(bert("ms-marco")), [f"w{n} " * n for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda text: ranker.scores("tea", [text]), texts)))
    assert np.array_equal(ranker.scores("tea", texts), alone)
    assert ranker.scores("tea", []).shape == (0,)
