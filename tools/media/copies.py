"""How often a re-encoded, cropped or noisy copy recalls its original first.

python -m tools.media.copies light --images FILE.mat
python -m tools.media.copies light --voice en-us --voice piper:en_GB-cori-high
"""

import argparse
import json
import tempfile
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.io import loadmat

import agidb

from .samples import COPIES, ORIGINALS, spoken


def images_in(path: Path) -> list[np.ndarray]:
    lists = (one for one in loadmat(path, simplify_cells=True).values() if isinstance(one, list))
    return [item["image"] for items in lists for item in items if "image" in item]


def sentences(count: int) -> list[str]:
    lines = (files("agidb.evals") / "data/extraction.jsonl").read_text("utf-8").splitlines()
    texts = (json.loads(line)["text"] for line in lines)
    return [text for text in texts if len(text) > 35][:count]


def measure(preset: str, kind: str, stimuli: list[np.ndarray], every_way: bool) -> None:
    """The last fifth are first tried as cues, to see whether a stranger is doubted."""
    rng, ways = np.random.default_rng(0), list(COPIES[kind].items())
    right, doubted = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, agidb.open(folder, media=preset) as db:
        ids = []
        for at, stimulus in enumerate(stimuli):
            file = {kind: ORIGINALS[kind](stimulus)}
            if at >= len(stimuli) * 0.8:
                doubted["not yet stored"].append(db.recall(**file).low_confidence)
            ids.append(db.observe_multimodal(**file))
        for at, (id, stimulus) in enumerate(zip(ids, stimuli, strict=True)):
            for name, copy in ways if every_way else [ways[at % len(ways)]]:
                found = db.recall(**{kind: copy(stimulus, rng)})
                right[name].append(found.matches[0].episode_id == id)
                doubted[name].append(found.low_confidence)
        role = "video" if kind == "image" else kind
        stored = [db.media.fillers(id)[role] for id in ids]
    pairs = [agidb.hdc.hamming(a, b) for at, a in enumerate(stored) for b in stored[:at]]
    print(f"{preset}, {len(ids)} of {kind}: {1 - np.mean(pairs) / 8192:.3f} of two's bits agree")
    for name, flags in doubted.items():
        first = f"{sum(right[name])} first, " if name in right else ""
        print(f"  {name}: of {len(flags)}, {first}{sum(flags)} doubted", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=["light", "full"])
    parser.add_argument("--images", type=Path, help="a .mat file of structs with an image each")
    parser.add_argument("--voice", action="append", default=[], help="one store for each")
    parser.add_argument("--sentences", type=int, default=100)
    parser.add_argument("--one-copy", action="store_true", help="of each, the ways taking turns")
    options = parser.parse_args()
    if options.images:
        measure(options.preset, "image", images_in(options.images), not options.one_copy)
    for voice in options.voice:
        print(voice)
        speech = [spoken(text, voice) for text in sentences(options.sentences)]
        measure(options.preset, "audio", speech, not options.one_copy)


if __name__ == "__main__":
    main()
