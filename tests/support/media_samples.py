"""Small media files made on the spot, and encoders for them that need no model."""

import io
import subprocess
import wave

import av
import numpy as np
from PIL import Image, ImageDraw

import agidb

RATE = 16_000


class Eye:
    name, dimensions = "toy eye", 8 * 8 * 3
    intake = agidb.Intake(seconds=12, frames=4, frames_per_second=1, side=32)

    def __init__(self, name=None):
        self.name, self.seen = name or self.name, []

    def encode(self, frames):
        self.seen.append(frames)
        blocks = frames.reshape(len(frames), 8, 4, 8, 4, 3).mean(axis=(2, 4))
        return agidb.Latents(blocks.reshape(len(frames), -1) - 127.5)


class Ear:
    """It hears the words that it was taught for a pitch."""

    name, dimensions, intake = "toy ear", 400, agidb.Intake(seconds=10)

    def __init__(self, words=None):
        self.words, self.heard = words or {}, []

    def encode(self, samples):
        self.heard.append(samples)
        windows = np.pad(samples, (0, -len(samples) % 800)).reshape(-1, 800)
        spectra = np.abs(np.fft.rfft(windows))[:, :400]
        pitch = round((spectra.sum(axis=0).argmax() - 10) / 5)
        return agidb.Latents(spectra - spectra.mean(), self.words.get(pitch, ""))


class Reader:
    name, dimensions, intake = "toy reader", 64, agidb.Intake()

    def encode(self, text):
        bits = np.unpackbits([agidb.hdc.symbol(word)[:8] for word in text.split()], axis=1)
        return agidb.Latents(bits - 0.5)


def toys(words=None, eye=None):
    return agidb.MediaEncoders(Eye(eye), Ear(words), Reader())


def picture(seed, side=64):
    """Blocks of random colours."""
    blocks = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return blocks.repeat(side // 8, axis=0).repeat(side // 8, axis=1)


def drawing(seed):
    rng, image = np.random.default_rng(seed), Image.new("RGB", (240, 240), "white")
    pen = ImageDraw.Draw(image)
    for _ in range(2 + 9 * seed):
        left, top, width, height = rng.integers(10, 120, 4)
        shape = (pen.ellipse, pen.rectangle, pen.line)[seed]
        shape((left, top, left + width, top + height), tuple(rng.integers(0, 200, 3)))
    return np.asarray(image)


def spoken(text):
    command = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text]
    return subprocess.run(command, capture_output=True, check=True).stdout


def noisy(array, deviation):
    changed = array + np.random.default_rng(0).normal(0, deviation, array.shape)
    return changed.clip(0, 255).astype(np.uint8) if array.dtype == np.uint8 else changed


def tone(pitch, seconds=1.0, rate=RATE):
    return 0.3 * np.sin(2 * np.pi * (200 + 100 * pitch) * np.arange(round(seconds * rate)) / rate)


def wav(samples, rate=RATE, channels=1):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, rate, 0, "NONE", ""))
        writer.writeframes((samples.repeat(channels) * 32767).astype("<i2").tobytes())
    return file.getvalue()


def encoded(
    frames=(), samples=None, *, format="mp4", codecs=("mpeg4", "libmp3lame"), rate=5, **options
):
    """A clip or a sound. `options` go to the container.

    The sound is MP3, since the AAC encoder of PyAV 19 can hang on a pure tone after silence.
    """
    file = io.BytesIO()
    with av.open(file, "w", format=format, options=options) as container:
        if len(frames):
            video = container.add_stream(codecs[0], rate, bit_rate=400_000)
            video.height, video.width = frames[0].shape[:2]
            video.gop_size = 7
        if samples is not None:
            audio = container.add_stream(codecs[1], RATE, layout="mono")
            sound = av.AudioFrame.from_ndarray(samples.astype("f4")[np.newaxis], "fltp", "mono")
            sound.sample_rate = RATE
            container.mux([*audio.encode(sound), *audio.encode(None)])
        for frame in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        if len(frames):
            container.mux(video.encode(None))
    return file.getvalue()


def scenes(*seeds, seconds=3, rate=5):
    return [picture(seed) for seed in seeds for _ in range(seconds * rate)]


def saved(path, content):
    """An array is saved as an image, in the format of the path's suffix."""
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        Image.fromarray(content).save(path)
    return path
