"""Read a stimulus (media, latents or signatures) and compute its signatures."""

import mimetypes
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import agidb
from agidb import hdc
from agidb.errors import InputError
from agidb.evals.brain import arrays, rsa, stimuli
from agidb.evals.brain.arrays import Array, ArraySource
from agidb.evals.brain.rsa import Floats
from agidb.evals.brain.stimuli import Stimuli

_KINDS = ("image", "audio", "video")
_UNLISTED_KINDS = {  # which Python knows only where the system lists them
    ".webp": "image",
    ".flac": "audio",
    ".m4a": "audio",
    ".ogg": "audio",
    ".m4v": "video",
    ".mkv": "video",
}
_SMALLEST_SIDE = 8


@dataclass(frozen=True, slots=True)
class StimulusReader:
    load_encoders: Callable[[], "agidb.MediaEncoders"]
    """Called only for media, so ready arrays need no model."""
    advance: Callable[[int, int], None] = lambda done, total: None

    def read(self, source: ArraySource, interval_s: float | None, notes: list[str]) -> Stimuli:
        if source.path.is_dir():
            found = self._of_folder(source, notes)
        elif source.suffix in arrays.BINARY_SUFFIXES | arrays.TEXT_SUFFIXES:
            found = stimuli.kept(source) or self._of_array(source)
        elif interval_s is None:
            raise InputError(
                f"{source} is taken for a film or a sound, which needs --interval; "
                "for separate stimuli, name a folder of them, or a .npy, .npz or .mat file"
            )
        else:
            encoders = self.load_encoders()
            followed = agidb.media.follow(encoders, source.path, interval_s)
            found = self._collected(str(source), [source], followed, encoders, 0)
            found = replace(found, interval_s=interval_s)
        if found.interval_s not in (None, interval_s):
            raise InputError(
                f"{source} was cut into samples of {found.interval_s:g} s; pass that --interval, "
                "or name the film or sound itself"
            )
        if found.count < rsa.MIN_SAMPLES:
            raise InputError(
                f"{source} gives {found.count} samples; use a longer stimulus, or more"
            )
        return found

    def _of_folder(self, source: ArraySource, notes: list[str]) -> Stimuli:
        shown = [path for path in source.path.iterdir() if not path.name.startswith(".")]
        files = sorted((path for path in shown if path.is_file() and _kind(path)), key=_natural)
        if not files:
            raise InputError(
                f"{source.path} holds no image, sound or clip; name a folder that does"
            )
        notes.append(
            f"The stimuli are in the order of their names: {files[0].name} to {files[-1].name}."
        )
        if others := sorted(set(shown) - set(files)):
            notes.append(f"Not media, and so left out: {len(others)}, such as {others[0].name}.")
        media = [{str(_kind(path)): path} for path in files]
        return self._of_each(
            source.path.resolve().name, [ArraySource(path) for path in files], media
        )

    def _of_array(self, source: ArraySource) -> Stimuli:
        array = arrays.read(source, "images, latents or signatures", _could_be_stimuli(source))
        if images := _images(array):
            return self._of_each(str(source), [source], [{"image": image} for image in images])
        name, sha256 = str(source), arrays.digest([source])
        if (signatures := _signatures(array)) is not None:
            return Stimuli(name, sha256, signatures)
        latents = np.array(array, np.float32)
        if (bad := ~np.isfinite(latents).all(axis=1) | ~latents.any(axis=1)).any():
            raise InputError(
                f"row {bad.argmax()} of {source} (counting from 0) is all zeros or not finite; "
                "give a latent for every sample"
            )
        return Stimuli(name, sha256, agidb.media.sign(latents), {"given": latents})

    def _of_each(
        self, name: str, sources: list[ArraySource], media: list[dict[str, Any]]
    ) -> Stimuli:
        encoders = self.load_encoders()
        perceptions = (agidb.media.perceive(encoders, **medium) for medium in media)
        return self._collected(name, sources, perceptions, encoders, len(media))

    def _collected(
        self,
        name: str,
        sources: list[ArraySource],
        perceptions: Iterable["agidb.Perception"],
        encoders: "agidb.MediaEncoders",
        total: int,
    ) -> Stimuli:
        latents, signatures, transcripts = [], [], []
        for done, perception in enumerate(perceptions, start=1):
            latents.append(perception.latents)
            signatures.append(perception.signature)
            transcripts.append(perception.transcript)
            self.advance(done, max(done, total))
        return Stimuli(
            name,
            arrays.digest(sources),
            np.array(signatures, np.uint8),
            _by_role(latents),
            transcripts,
            f"{encoders.video.name}+{encoders.audio.name}",
        )


def _by_role(samples: Sequence[Mapping[str, Array]]) -> dict[str, Floats]:
    zeros = {role: np.zeros_like(vector) for each in samples for role, vector in each.items()}
    return {role: np.stack([each.get(role, zeros[role]) for each in samples]) for role in zeros}


def _kind(path: Path) -> str | None:
    kind = (mimetypes.guess_type(path.name)[0] or "").partition("/")[0]
    return kind if kind in _KINDS else _UNLISTED_KINDS.get(path.suffix.lower())


def _natural(path: Path) -> tuple[list[int | str], str]:
    """Return a sort key that puts 2.png before 10.png."""
    parts = re.split(r"(\d+)", path.name.lower())
    return [int(part) if part.isdecimal() else part for part in parts], path.name


def _could_be_stimuli(source: ArraySource) -> Callable[[Array], bool]:
    """Return a test for the stimulus array. In a file that holds images, only they pass."""
    if source.suffix in (".mat", ".npz") and source.name is None:
        with arrays.opened(source) as variables:
            if any(_images(array) for array in variables.values()):
                return lambda array: bool(_images(array))
    return lambda array: bool(_images(array)) or (arrays.is_numeric(array) and array.ndim == 2)


def _images(array: Array) -> list[Array]:
    """Return each image as height by width by RGB, or none unless the array holds 8-bit images."""
    if array.ndim == 4 and array.shape[2] == 3 and array.shape[3] > 4:  # as MATLAB stacks them
        array = np.moveaxis(array, 3, 0)
    if array.ndim not in ((1,) if array.dtype == object else (3, 4)):
        return []
    images = [np.atleast_3d(image) for image in array]
    if not all(_is_image(image) for image in images):
        return []
    return [np.broadcast_to(image[..., :3], (*image.shape[:2], 3)) for image in images]


def _is_image(image: Array) -> bool:
    shaped = image.ndim == 3 and image.shape[2] in (1, 3, 4)
    return shaped and image.dtype == np.uint8 and min(image.shape[:2]) >= _SMALLEST_SIDE


def _signatures(array: Array) -> Array | None:
    """Pack rows of 1,024 bytes or 8,192 bits, of any type, as signatures. Otherwise return None."""
    if array.shape[1] == hdc.BYTES and np.isin(array, np.arange(256)).all():
        return np.array(array, np.uint8, order="C")
    if array.shape[1] == hdc.BITS and np.isin(array, (-1, 0, 1)).all():
        return np.packbits(array > 0, axis=1)
    return None
