"""Finds the directions that an encoder's latents share, and writes them into the package.

    python -m tools.media.fit light image --count 240 --directions 16

The stimuli are cuts of scikit-image's sample photographs, or synthesised speech and plain sounds.
None of them is in `tools.media.copies`. A store's signatures depend on the result, so a
released encoder must never be fitted again under the same name.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import agidb
from agidb._encode.media.hypervectors import FITS, Fit, signs, similarities

from .samples import COPIES, ORIGINALS, RATE, Rng, cut, hissing, spoken

PHOTOS = (
    "astronaut brick camera cell chelsea clock coffee coins colorwheel grass gravel "
    "hubble_deep_field immunohistochemistry logo moon page retina rocket text"
)
VOICES = (
    *("en-gb", "en-us+f3", "en+m3", "en-us+m1", "de", "es"),
    *("piper:en_US-john-medium", "piper:en_US-ljspeech-medium") * 3,
)


def pictures(rng: Rng) -> Iterator[np.ndarray]:
    """Half of them stand on a plain ground, as things in catalogues and on screens do."""
    from skimage import data

    photos = [Image.fromarray(getattr(data, name)()).convert("RGB") for name in PHOTOS.split()]
    while True:
        for photo in photos:
            side = int(rng.integers(128, 400))
            part = Image.fromarray(cut(np.asarray(photo), rng, rng.uniform(0.3, 0.9), 2))
            canvas = part.resize((side, side))
            if rng.random() < 0.5:
                canvas = Image.new("RGB", (side, side), (int(rng.integers(256)),) * 3)
                canvas.paste(part.resize((side * 2 // 3,) * 2), (side // 6,) * 2)
            yield np.asarray(canvas)


def sounds(rng: Rng) -> Iterator[np.ndarray]:
    lines = (Path(__file__).parents[1] / "fit/notes.txt").read_text("utf-8").splitlines()[1:]
    texts = [part.strip() for line in lines for part in line.split("|")]
    while True:
        if rng.random() < 0.1:
            time = np.arange(rng.integers(RATE, 5 * RATE)) / RATE
            notes = rng.uniform(100, 2000, 8)[(time * rng.uniform(0.2, 4)).astype(int) % 8]
            sound = 0.3 * np.sin(2 * np.pi * np.cumsum(notes) / RATE)
        else:
            speed, pitch = str(rng.integers(140, 190)), str(rng.integers(30, 70))
            text = ". ".join(rng.choice(texts, rng.integers(1, 3)))
            sound = spoken(text, rng.choice(VOICES), "-s", speed, "-p", pitch)
        yield hissing(sound, rng, rng.uniform(5, 35)) if rng.random() < 0.3 else sound


def fitted(originals: np.ndarray, copies: np.ndarray, count: int) -> Fit:
    """The strongest directions, among stimuli and between copies, are shrunk to the next one."""
    centre = np.concatenate([originals, copies]).mean(axis=0)
    spread = np.concatenate([originals - centre, originals - copies])
    _, strengths, directions = np.linalg.svd(spread, full_matrices=False)
    shares = 1 - strengths[count] / strengths[:count]
    return Fit(centre, directions[:count] * np.sqrt(shares)[:, np.newaxis])


def held_out(originals: np.ndarray, copies: np.ndarray, count: int) -> tuple[list[float], ...]:
    """Each copy's similarity to its original and to its best rival, under a fit without it."""
    own, rival = [], []
    for fold in np.array_split(np.arange(len(originals)), 4):
        fit = fitted(np.delete(originals, fold, 0), np.delete(copies, fold, 0), count)
        stored = signs(fit.standardised(originals[fold]))
        for at, cue in enumerate(signs(fit.standardised(copies[fold]))):
            found = similarities(cue, stored)
            own.append(found[at])
            rival.append(np.delete(found, at).max())
    return own, rival


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=["light", "full"])
    parser.add_argument("kind", choices=list(COPIES))
    parser.add_argument("--count", type=int, default=240, help="stimuli, each with one copy")
    parser.add_argument("--directions", type=int, default=48)
    parser.add_argument("--cache", type=Path, help="an .npy file that keeps the latents")
    options = parser.parse_args()

    encoders, rng = agidb.media.encoders(options.preset), np.random.default_rng(0)
    role, stimuli = ("video", pictures) if options.kind == "image" else ("audio", sounds)
    if options.cache and options.cache.exists():
        latents = np.load(options.cache)
    else:
        rows, ways = [], list(COPIES[options.kind].values())
        for at, stimulus in zip(range(options.count), stimuli(rng), strict=False):
            files = ORIGINALS[options.kind](stimulus), ways[at % len(ways)](stimulus, rng)
            perceived = (agidb.media.perceive(encoders, **{options.kind: one}) for one in files)
            rows.append([one.latents[role] for one in perceived])
        latents = np.array(rows)
        if options.cache:
            np.save(options.cache, latents)

    originals, copies = latents[:, 0], latents[:, 1]
    fit = fitted(originals, copies, options.directions)
    own, rival = (np.median(one) for one in held_out(originals, copies, options.directions))
    name = getattr(encoders, role).name
    print(f"{name}: a copy's median similarity is {own:.2f}, and its best rival's {rival:.2f}")
    np.savez(
        FITS / name,
        centre=fit.centre,
        directions=fit.directions.astype(np.float16),
        even_odds=(own + rival) / 2,
        spread=(own - rival) / 6,  # which gives the median copy 0.95
    )


if __name__ == "__main__":
    main()
