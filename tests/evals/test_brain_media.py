"""Images, films and sounds as the stimulus of a brain evaluation, through stand-in encoders."""

import json
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from click.testing import CliRunner
from media_samples import Reader
from PIL import Image
from scipy.io import savemat
from scipy.spatial.distance import pdist

import agidb
from agidb.cli import main

COLOURS = np.random.default_rng(0).integers(20, 236, (12, 3), np.uint8)
IMAGES = np.stack([np.full((32, 32, 3), colour) for colour in COLOURS])
MIXING = np.random.default_rng(1).normal(size=(3, 64))  # few dimensions give ±1 signs few planes
SEEN = (COLOURS - 128.0) @ MIXING
RATE = 16_000


class Colour:
    name, dimensions, intake = "colour", 64, agidb.Intake(side=16)

    def encode(self, frames):
        return agidb.Latents(((frames.mean(axis=(1, 2)) - 128) @ MIXING).astype(np.float32))


class Pitch:
    name, dimensions, intake = "pitch", 8, agidb.Intake()

    def encode(self, samples):
        tenths = samples[: len(samples) // 1600 * 1600].reshape(-1, 1600)
        bands = np.abs(np.fft.rfft(tenths))[:, :800].reshape(-1, 8, 100).max(axis=2)
        return agidb.Latents(bands.astype(np.float32))


@pytest.fixture(autouse=True)
def stand_ins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encoders = agidb.MediaEncoders(Colour(), Pitch(), Reader())
    monkeypatch.setattr(agidb.media, "encoders", lambda preset, model_dir: encoders)
    np.save("seen.npy", pdist(SEEN, "cosine"))


def evaluate(command):
    return CliRunner().invoke(main, ["eval", *command.split(), "--json"], catch_exceptions=False)


def report(command):
    result = evaluate(command)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def assert_aligned(result):
    (region,) = result["regions"].values()
    assert region["scores"]["raw latents"]["r"] > 0.98
    assert region["scores"]["signatures"]["r"] > 0.9


def test_a_folder_is_read_in_natural_order():
    Path("shown").mkdir()
    for number, image in enumerate(IMAGES, start=1):
        Image.fromarray(image).save(f"shown/image{number}.png")
    Path("shown/README").touch()
    result = report("bams shown --brain-rdm seen.npy")
    assert_aligned(result)
    assert result["encoders"] == "colour+pitch"
    assert "image1.png to image12.png" in result["notes"][0]
    assert "README" in result["notes"][1]


@pytest.mark.parametrize("layout", ["first", "last", "structs of several sizes"])
def test_a_mat_file_gives_its_images_and_not_its_tables(layout):
    structs = np.empty(len(IMAGES), [("kind", object), ("pixels", object)])
    for index, image in enumerate(IMAGES):
        structs[index] = ("patch", image[index:])
    shown = {"first": IMAGES, "last": np.moveaxis(IMAGES, 0, 3)}.get(layout, structs)
    savemat("set.mat", {"shown": shown, "categories": np.eye(12, 3)})
    assert_aligned(report("bams set.mat --brain-rdm seen.npy"))


def test_a_film_is_encoded_once_and_kept(monkeypatch):
    with av.open("film.mkv", "w") as film:
        stream = film.add_stream("ffv1", rate=4, width=32, height=32)
        for image in np.repeat(IMAGES, 8, axis=0):
            film.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        film.mux(stream.encode())
    first = report("bams film.mkv --brain-rdm seen.npy --interval 2 --keep film.npz")
    assert_aligned(first)
    monkeypatch.delattr(agidb.media, "encoders")
    assert report("bams film.npz --brain-rdm seen.npy --interval 2") == first
    assert "samples of 2 s" in evaluate("bams film.npz --brain-rdm seen.npy --interval 1").stderr
    assert "needs --interval" in evaluate("bams film.mkv --brain-rdm seen.npy").stderr


def test_a_sound_is_calibrated_to_its_odd_notes(open_db):
    random = np.random.default_rng(0)
    odd = random.random(240) < 0.1
    pitches = np.where(odd, random.choice([2500, 4500, 6500], 240), 500)
    tones = np.sin(2 * np.pi * pitches[:, np.newaxis] * np.arange(RATE // 2) / RATE)
    with wave.open("tones.wav", "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((tones * 9000).astype("<i2").tobytes())
    np.save("brain.npy", random.normal(size=(240, 40)) * (1 + 9 * odd[:, np.newaxis]))
    db = open_db(media=agidb.media.encoders("light", None))
    options = "--interval 0.5 --predicted --save --db memory.agidb"
    result = report(f"calibrate tones.wav --brain brain.npy {options}")
    assert db.sensory.calibration().threshold == result["calibration"]["threshold"]
    assert db.sense(audio="tones.wav").promoted
    assert result["fit"]["validated"]
    fitted = result["calibration"]
    assert fitted["held_out_correlation"] > 0.9
    assert (fitted["encoders"], fitted["measured"]) == ("colour+pitch", False)
