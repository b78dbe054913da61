"""Synthesised speech, and copies of images and sounds as they turn up: squeezed, cut or noisy."""

import functools
import io
import subprocess
from collections.abc import Callable

import av
import numpy as np
from PIL import Image
from scipy.io import wavfile
from scipy.signal import resample_poly

RATE = 16_000

Rng = np.random.Generator


def spoken(text: str, voice: str, *options: str) -> np.ndarray:
    """`voice` is espeak-ng's, or a Piper voice such as "piper:en_US-john-medium"."""
    if voice.startswith("piper:"):
        speaker = _piper(voice.removeprefix("piper:"))
        samples = np.concatenate([part.audio_float_array for part in speaker.synthesize(text)]) / 2
        return resample_poly(samples, RATE, speaker.config.sample_rate)
    command = ["espeak-ng", "-v", voice, *options, "--stdout", "--stdin"]
    wave = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    return resample_poly(np.frombuffer(wave[44:], "<i2") / 32768, RATE, 22_050)


@functools.cache
def _piper(name: str):
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    file = f"{name[:2]}/{name.replace('-', '/')}/{name}.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file + end, token=False) for end in ("", ".json"))
    )


def wav(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    wavfile.write(file, RATE, (np.clip(samples, -1, 1) * 32767).astype(np.int16))
    return file.getvalue()


def mp3(samples: np.ndarray, bit_rate: int) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", RATE, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[np.newaxis], "fltp", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def hissing(samples: np.ndarray, rng: Rng, decibels_below: float) -> np.ndarray:
    return samples + rng.normal(0, samples.std() * 10 ** (-decibels_below / 20), len(samples))


def image_file(pixels: np.ndarray, format: str = "PNG", **options: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(file, format, **options)
    return file.getvalue()


def cut(array: np.ndarray, rng: Rng, share: float, axes: int) -> np.ndarray:
    """A random part that keeps this share of each of the first axes."""
    sizes = [round(share * size) for size in array.shape[:axes]]
    starts = [
        rng.integers(whole - size + 1) for whole, size in zip(array.shape, sizes, strict=False)
    ]
    return array[
        tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))
    ]


COPIES: dict[str, dict[str, Callable[[np.ndarray, Rng], bytes]]] = {
    "image": {
        "re-encoded": lambda pixels, _: image_file(pixels, "JPEG", quality=20),
        "cropped": lambda pixels, rng: image_file(cut(pixels, rng, 0.75, 2)),
        "noisy": lambda pixels, rng: image_file(pixels + rng.normal(0, 20, pixels.shape)),
    },
    "audio": {
        "re-encoded": lambda samples, _: mp3(samples, 24_000),
        "cropped": lambda samples, rng: wav(cut(samples, rng, 0.7, 1)),
        "noisy": lambda samples, rng: wav(hissing(samples, rng, 10)),
    },
}
ORIGINALS = {"image": image_file, "audio": wav}
