"""A store and its encoder: keeping it, changing it, bringing your own, and finding model files."""

import os
import socket
import subprocess
import sys
import zlib

import numpy as np
import pytest

import agidb


class Hashing:
    """Knows that a canoe is a kayak, and nothing else."""

    def __init__(self, name="hashing", dimensions=256):
        self.name, self.dimensions = name, dimensions

    def encode(self, words):
        seeds = [zlib.crc32(word.replace("canoe", "kayak").encode()) for word in words]
        return np.array([np.random.default_rng(s).normal(size=self.dimensions) for s in seeds])


def best(db, cue):
    return db.recall(cue).matches[0].text


@pytest.fixture(scope="module")
def model_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    agidb.models.pull(to=folder)
    return folder


def test_another_encoder_of_the_same_width_is_refused(open_db):
    open_db().close()
    with pytest.raises(agidb.EncoderError, match=r"'lexical', not 'hashing'.*agidb reindex"):
        open_db(encoder=Hashing())
    assert open_db(encoder=None).stats().encoder == "lexical"


@pytest.mark.parametrize("dimensions", [48, 300])
def test_a_custom_encoder_decides_what_is_alike(open_db, dimensions):
    db = open_db(encoder=Hashing(dimensions=dimensions))
    db.observe_many(["boiler", "kayak", "violin", "garden"])
    assert best(db, "canoe") == "kayak"


@pytest.mark.parametrize(
    ("encoder", "says"), [(None, "'hashing'; pass it"), (Hashing(dimensions=8), "256 dimensions")]
)
def test_a_custom_encoder_must_be_brought_again_unchanged(open_db, encoder, says):
    open_db(encoder=Hashing()).close()
    with pytest.raises(agidb.EncoderError, match=says):
        open_db(encoder=encoder)


@pytest.mark.parametrize("encoder", [object(), Hashing(""), Hashing(dimensions=0)])
def test_what_is_no_encoder_creates_no_store(open_db, tmp_path, encoder):
    with pytest.raises(agidb.EncoderError):
        open_db(encoder=encoder)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("encode", "says"),
    [
        (lambda words: 1 / 0, "ZeroDivisionError"),
        (lambda words: None, "shape"),
        (lambda words: np.ones(256), "shape"),
        (lambda words: np.ones((len(words), 255)), "shape"),
        (lambda words: np.full((len(words), 256), np.nan), "NaN"),
    ],
)
def test_a_misbehaving_encoder_stores_nothing(open_db, encode, says):
    db = open_db(encoder=(encoder := Hashing()))
    db.observe("kayak")
    encoder.encode = encode
    for call in (db.observe, db.recall):
        with pytest.raises(agidb.EncoderError, match=f"'hashing'.*{says}"):
            call("boiler")
    with pytest.raises(agidb.BatchError, match=says):
        db.observe_many(["boiler"])
    assert [episode.text for episode in db.between()] == ["kayak"]


def test_words_that_an_encoder_lacks_are_still_found(open_db):
    encoder = Hashing()
    encoder.encode = lambda words: np.zeros((len(words), 256))
    db = open_db(encoder=encoder)
    db.observe_many(["boiler", "kayak", "violin"])
    assert best(db, "kayak") == "kayak"


def test_changing_the_encoder_covers_every_namespace_and_retires_open_engines(open_db):
    db, other = open_db(), open_db(namespace="other")
    db.observe("lunch")
    other.observe_many(["boiler", "kayak", "violin"])
    assert db.reindex(encoder=Hashing(dimensions=64)).signed == 4
    for call in (db.recall, other.observe):
        with pytest.raises(agidb.EncoderError, match="open it again"):
            call("kayak")
    reopened = open_db(encoder=Hashing(dimensions=64), namespace="other")
    assert best(reopened, "canoe") == "kayak"
    assert reopened.check().ok
    assert 'encoder = "hashing"' in (db.path / "manifest.toml").read_text()


def test_a_failed_change_of_encoder_changes_nothing(db):
    db.observe_many(["kayak", "boiler"])
    encoder = Hashing()
    encoder.encode = lambda words: np.ones((len(words), 256 if "kayak" in words else 1))
    with pytest.raises(agidb.EncoderError):
        db.reindex(encoder=encoder)
    assert best(db, "boiler") == "boiler"
    assert [file.name for file in db.path.glob("signatures/*.slots")] == ["000001.slots"]


def test_an_empty_model_folder_is_an_error_and_not_a_download(open_db, tmp_path):
    with pytest.raises(agidb.EncoderError, match="agidb models pull"):
        open_db(encoder="minilm", model_dir=tmp_path)
    assert not any(tmp_path.iterdir())


def test_model_files_with_the_wrong_hash_are_never_run(open_db, tmp_path, monkeypatch):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        file = tmp_path / "models/minilm" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("something else")
    monkeypatch.setenv("AGIDB_MODELS", str(tmp_path / "models"))
    with pytest.raises(agidb.EncoderError, match="pinned hash"):
        open_db(encoder="minilm").observe("kayak")


def test_offline_without_the_model_the_error_names_the_ways_out(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "AGIDB_MODELS": ""}
    command = [sys.executable, "-c", "import sys, agidb; agidb.open(sys.argv[1])", tmp_path / "db"]
    failed = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    for words in ("EncoderError", "agidb models pull", "model_dir=", 'encoder="lexical"'):
        assert words in failed.stderr.splitlines()[-1]
    assert not (tmp_path / "db").exists()


def test_the_default_encoder_needs_no_network_once_on_disk(open_db, model_dir, monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("sockets are blocked")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    for name, folder in (("from a folder", model_dir), ("from the cache", None)):
        db = open_db(name, encoder=None, model_dir=folder)
        db.observe_many(["I am allergic to penicillin", "The boiler was serviced"])
        assert best(db, "penicillin") == "I am allergic to penicillin"
        assert db.stats().encoder == "minilm"
    assert not attempts
