"""Brain responses: reading them, and lining their rows up with the stimulus's samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb.errors import InputError
from agidb.evals.brain import arrays, networks, tables
from agidb.evals.brain.arrays import Array, ArraySource
from agidb.evals.brain.networks import Atlas
from agidb.evals.brain.rsa import Floats

Indices = NDArray[np.intp]

SCAN_LAG_S = 5.0
_SPARE_ROWS = 2  # the two lengths are rounded separately
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Timing:
    """How the rows of a time series lie against the stimulus."""

    interval_s: float
    measured: bool
    lag_s: float | None = None
    """By default a scan's; predictions have theirs taken out already."""
    times: ArraySource | None = None
    trim: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.interval_s < math.inf or not math.isfinite(self.lag_s or 0):
            raise InputError(
                "the interval and the lag must be finite seconds, the interval above 0"
            )

    @property
    def lag(self) -> int:
        """Return the lag in samples."""
        seconds = SCAN_LAG_S * self.measured if self.lag_s is None else self.lag_s
        return math.floor(seconds / self.interval_s + 0.5)


@dataclass(frozen=True, slots=True)
class Subject:
    name: str
    values: Array
    rows: Indices
    """The row of each sample that is compared."""
    usable: NDArray[np.bool_]
    """The columns that are finite in those rows, and not constant."""

    def patterns(self, columns: Indices) -> Floats:
        return self.values[np.ix_(self.rows, columns)].astype(np.float64)


@dataclass(frozen=True, slots=True)
class Aligned:
    samples: Indices
    """The samples of the stimulus for which every subject has a response."""
    subjects: list[Subject]
    atlas: Atlas | None


class Responses:
    """The subjects' responses, read before the stimulus is encoded so a bad file fails early."""

    def __init__(
        self,
        sources: Sequence[ArraySource],
        labels: ArraySource | None,
        timing: Timing | None,
        notes: list[str],
    ) -> None:
        self._timing, self._notes = timing, notes
        self._subjects: list[tuple[str, Array]] = []
        headings = [self._read(source) for source in sources]
        self._starts = _starts(timing.times, timing.interval_s) if timing and timing.times else None
        if labels:
            self._atlas: Atlas | None = networks.read_atlas(labels, self._subjects[0][1].shape)
        else:
            self._atlas = _atlas_of_headings(headings)
        if self._atlas and self._atlas.unmapped:
            notes.append(self._atlas.describe_unmapped())

    def align(self, count: int) -> Aligned:
        """Line the rows up with a stimulus of `count` samples."""
        shared, placed = np.ones(count, bool), []
        for name, array in self._subjects:
            values = self._upright(name, array, count)
            rows = self._rows(name, len(values), count)
            shared &= (rows >= 0) & _has_data(values)[rows]
            placed.append((name, values, rows))
        samples = np.flatnonzero(shared)
        if not len(samples):
            raise InputError("no sample has a response in every subject; check the files and --lag")
        if len(samples) < count:
            self._notes.append(
                f"{count - len(samples):,} of {count:,} samples are left out, "
                "for lack of a response."
            )
        subjects = [self._subject(name, values, rows[samples]) for name, values, rows in placed]
        return Aligned(samples, subjects, self._atlas)

    def _read(self, source: ArraySource) -> list[str] | None:
        headings = None
        if source.suffix in arrays.TEXT_SUFFIXES:
            array, headings = tables.read_numbers(source.path)
        else:
            array = arrays.read(source, "responses (samples by parcels)", _could_be_responses)
        first = array if array.ndim == 2 else array[0]
        if first.shape[0] == first.shape[1] and np.allclose(first, first.T):
            raise InputError(
                f"{source} is symmetric, so it holds no responses; give dissimilarities to "
                "`agidb eval bams --brain-rdm`"
            )
        if array.ndim == 2:
            self._subjects.append((str(source), array))
        else:
            self._notes.append(f"{source}: {len(array)} subjects, along its first axis.")
            self._subjects += [(f"{source}[{n}]", one) for n, one in enumerate(array)]
        return headings

    def _upright(self, name: str, array: Array, samples: int) -> Array:
        """Orient an array as samples by columns, going by the labels, or else by the length."""
        rows, columns = array.shape
        if self._atlas:
            labelled = len(self._atlas.networks)
            if labelled not in array.shape:
                raise InputError(
                    f"{name} has {columns:,} columns, and there are {labelled:,} labels; "
                    "give every subject the same parcels"
                )
            transposed = columns != labelled
        else:
            transposed = not self._fits(rows, samples) and self._fits(columns, samples)
        if transposed:
            self._notes.append(f"{name} has its samples in columns, and was transposed.")
        return array.T if transposed else array

    def _fits(self, rows: int, samples: int) -> bool:
        if self._starts is not None:
            return rows == len(self._starts)
        if not self._timing:
            return rows == samples
        lag = self._timing.lag
        return min(lag, 0) - _SPARE_ROWS <= rows - samples <= max(lag, 0) + _SPARE_ROWS

    def _rows(self, name: str, rows: int, samples: int) -> Indices:
        """Return the row that answers each sample, or -1."""
        timing = self._timing
        trim = timing is not None and timing.trim
        if not self._fits(rows, samples) and (self._starts is not None or not trim):
            raise InputError(f"{name} has {rows:,} rows, but {self._mismatch(samples)}")
        starts = np.arange(rows) if self._starts is None else self._starts
        answered = starts - (timing.lag if timing else 0)
        if self._starts is not None and answered[-1] >= samples + _SPARE_ROWS and not trim:
            raise InputError(
                f"the times run to sample {starts[-1]:,}, but the stimulus has {samples:,}; "
                "give them in seconds, or pass --trim to compare the part that both have"
            )
        inside = (answered >= 0) & (answered < samples)
        placed = np.full(samples, -1, np.intp)
        placed[answered[inside]] = np.flatnonzero(inside)
        return placed

    def _mismatch(self, samples: int) -> str:
        if self._starts is not None:
            return f"--times has {len(self._starts):,}; give one time for each row"
        if not self._timing:
            return (
                f"there are {samples:,} stimuli; give one row for each, in their order, "
                "or --interval for a time series"
            )
        return (
            f"the stimulus has {samples:,} samples of {self._timing.interval_s:g} s; check "
            "--interval, give --times if rows were dropped, or pass --trim if both start together"
        )

    def _subject(self, name: str, values: Array, rows: Indices) -> Subject:
        low, high = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            block = values[rows[first : first + _ROWS_AT_ONCE]]
            low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
        usable = np.isfinite(low) & np.isfinite(high) & (low < high)
        if not usable.all():
            self._notes.append(
                f"{name}: {np.count_nonzero(~usable):,} of {len(usable):,} columns are left out, "
                "being constant or having missing values."
            )
        return Subject(name, values, rows, usable)


def _could_be_responses(array: Array) -> bool:
    return arrays.is_numeric(array) and array.ndim in (2, 3) and array.size > 0


def _has_data(values: Array) -> NDArray[np.bool_]:
    """Mark the rows that hold data. A censored volume is all NaN, or all zeros."""
    blocks = (values[row : row + _ROWS_AT_ONCE] for row in range(0, len(values), _ROWS_AT_ONCE))
    return np.concatenate([(np.isfinite(block) & (block != 0)).any(axis=1) for block in blocks])


def _atlas_of_headings(headings: list[list[str] | None]) -> Atlas | None:
    atlases = [Atlas.of(names) for names in headings if names]
    atlases = [atlas for atlas in atlases if any(atlas.networks)]
    if any(not np.array_equal(atlas.networks, atlases[0].networks) for atlas in atlases):
        raise InputError("the subjects' headings differ; give all the same parcels, in one order")
    return atlases[0] if atlases else None


def _starts(source: ArraySource, interval_s: float) -> Indices:
    """Read the sample at which each row starts."""
    seconds = arrays.read(
        source,
        "one start time for each row",
        lambda array: arrays.is_numeric(array) and array.size > 1 and array.size in array.shape,
    ).ravel()
    samples = np.floor(seconds / interval_s + 0.5)
    if not np.isfinite(samples).all() or (np.diff(samples) < 1).any():
        raise InputError(
            f"the times in {source} do not rise by at least the interval, {interval_s:g} s; "
            "give each row's start in seconds, in order"
        )
    starts: Indices = samples.astype(np.intp)
    return starts
