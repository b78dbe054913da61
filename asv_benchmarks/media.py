"""Media: the cost of a clip with each preset, and of signing, binding and scanning."""

import io
import os
import tempfile
from pathlib import Path

import av
import numpy as np

import agidb
from tools.media.samples import RATE, spoken

from . import stores
from .timing import Figures, Suite, in_turn, milliseconds, random_vectors

_SPEECH = (
    "We walked down to the harbour after breakfast and watched the boats come in. "
    "The ferry was late again, so we bought some coffee and sat on the wall. "
)


def clip(seconds: int = 30) -> bytes:
    """H.264 of 1280 by 720 at 30 frames a second, which pans over a photograph, with speech."""
    from skimage import data

    photo = data.rocket().repeat(4, axis=0).repeat(4, axis=1)
    speech = spoken(_SPEECH * 4, "piper:en_US-john-medium")[: seconds * RATE].astype(np.float32)
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        video = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=1280, height=720)
        audio = container.add_stream("aac", RATE, layout="mono")
        sound = av.AudioFrame.from_ndarray(speech[np.newaxis], "fltp", "mono")
        sound.sample_rate = RATE
        container.mux([*audio.encode(sound), *audio.encode(None)])
        for at in range(30 * seconds):
            view = np.ascontiguousarray(photo[at : at + 720, at : at + 1280])
            container.mux(video.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        container.mux(video.encode(None))
    return file.getvalue()


class Clips(Suite):
    params = (
        ("light", "full") if os.environ.get("AGIDB_BENCH_FULL") else ("light",),
        ("loading, with an image and a sound s", "image s", "30 s clip s"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, preset: str) -> Figures:
        file = stores.built("clip.mp4", lambda path: path.write_bytes(clip()))
        image = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
        with tempfile.TemporaryDirectory() as folder, agidb.open(folder, media=preset) as db:
            short = clip(1)
            first = milliseconds(db.observe_multimodal, image=image, audio=short)
            images = [milliseconds(db.observe_multimodal, image=image) for _ in range(3)]
            runs = range(5 if preset == "light" else 1)
            clips = [milliseconds(db.observe_multimodal, video=file) for _ in runs]
        figures = (first, np.median(images), np.median(clips))
        return {name: ms / 1000 for name, ms in zip(self.params[1], figures, strict=True)}


class _Random:
    """Costs nothing, so that what is left is the store's own time."""

    name, dimensions, intake = "random", 384, agidb.Intake(side=16)

    def encode(self, stimulus: object) -> agidb.Latents:
        return agidb.Latents(np.random.default_rng().standard_normal((1, 384), np.float32))


class Signatures(Suite):
    params = (
        (10_000,),
        ("sign 1024 ms", "sign 3072 ms", "bind six ms", "recall among the images ms"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, images: int) -> Figures:
        rng, encoders = np.random.default_rng(0), agidb.MediaEncoders(*[_Random()] * 3)

        def pixels() -> np.ndarray:
            return rng.integers(0, 256, (16, 16, 3), np.uint8)

        def fill(path: Path) -> None:
            with agidb.open(path, encoder="lexical", media=encoders) as db:
                for _ in range(images):
                    db.observe_multimodal(image=pixels())

        latent = rng.standard_normal(3072, np.float32)
        fillers = dict(zip(agidb.Role, random_vectors(6), strict=True))
        with agidb.open(stores.built(f"images-{images}", fill), media=encoders) as db:
            calls = (
                lambda _: agidb.media.sign(latent[:1024]),
                lambda _: agidb.media.sign(latent),
                lambda _: agidb.media.bind(fillers),
                lambda _: db.recall(image=pixels()),
            )
            taken = in_turn(dict(zip(self.params[1], calls, strict=True)), range(40))
        return {name: float(np.median(times)) for name, times in taken.items()}
