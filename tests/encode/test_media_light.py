"""The light preset with its real weights, which are 155 MB to download."""

import shutil
import socket

import pytest
from media_samples import RATE, drawing, encoded, noisy, spoken, tone, wav

import agidb

needs_a_voice = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


@pytest.fixture
def db(open_db):
    return open_db(media="light")


def test_a_copy_or_a_still_finds_its_original_with_no_network(db, open_db, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    ids = [db.observe_multimodal(image=drawing(seed)) for seed in (0, 1)]
    ids.append(db.observe_multimodal(video=encoded([drawing(2)] * 5)))
    reopened = open_db(readonly=True)
    for seed, id in enumerate(ids):
        found = reopened.recall(image=noisy(drawing(seed)[20:, :220], 8))
        assert found.matches[0].episode_id == id
    assert "dinov2-small/model.safetensors" in (db.path / "manifest.toml").read_text()


@needs_a_voice
def test_speech_is_transcribed_and_other_sounds_are_not(db):
    id = db.observe_multimodal(audio=spoken("The meeting has been moved to Friday afternoon."))
    hiss = db.observe_multimodal(audio=wav(noisy(tone(3, 2), 0.1)))
    assert "Friday afternoon" in db.get(id).text
    assert db.get(hiss).media[0].transcript is None
    assert db.recall("when is the meeting?").matches[0].episode_id == id
    assert db.recall(audio=wav(tone(3, 1)[: RATE // 2])).matches[0].episode_id == hiss


def test_a_recall_never_downloads(db, open_db, tmp_path, monkeypatch):
    db.observe_multimodal(image=drawing(0))
    for variable in ("HF_HUB_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    with pytest.raises(agidb.EncoderError, match=r"never downloads.*models pull dinov2-small"):
        open_db().recall(image=drawing(0))


def test_a_pulled_folder_is_enough(open_db, tmp_path, monkeypatch):
    folder = agidb.models.pull("light", to=tmp_path / "stick")
    for variable in ("HF_HUB_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    db = open_db(media="light", model_dir=folder)
    assert db.get(db.observe_multimodal(image=drawing(0))).media
    assert not (tmp_path / "empty").exists()
