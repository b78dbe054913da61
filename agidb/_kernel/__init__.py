"""The hot loops, in Cython over intrinsics. Every loop over arrays runs without the GIL.

A scan is bound by memory, not arithmetic, so the kernel is built to read few bytes:

- `backend` picks an instruction set once. A back end (`isa/`) only turns a run of rows into
  distances; the scans feed it runs small enough to stay in the first-level cache.
- `slots` scans a large scope by its sketches, a quarter of each prefix. Filters apply inside the
  scan, and a row is read only if its slot is near enough and its segment is mixed.
- `ranking` runs a whole recall's ranking in one call, over `slots` and `postings`.
- `algebra` serves `agidb.hdc`, and `signing` and `words` the encoders.
- `sealed` opens an encrypted store's slots, and keeps their lanes.

The kernel checks shapes and bounds itself, so damaged files cannot make it read out of range.
"""

from importlib.util import find_spec
from pathlib import Path

_FOLDER = Path(__file__).parent

# Only a clone has the sources. In its folder, Python prefers it to a copy that pip has installed.
if not all(find_spec(f"{__name__}.{source.stem}") for source in _FOLDER.glob("*.pyx")):
    raise ImportError(
        f"agidb was imported from the clone at {_FOLDER.parents[1]}, whose kernel is not compiled "
        "for this Python; run `python -m pip install -e .` in that folder, or start Python in "
        "another folder to use an installed agidb"
    )
