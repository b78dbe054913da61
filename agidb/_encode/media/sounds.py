"""Decoding a sound track to mono at 16 kHz, a stretch at a time."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from agidb._encode.media.containers import MAX_SECONDS, damaged, opened, sound_stream, too_long
from agidb._encode.media.sources import Source

RATE = 16_000

Samples = NDArray[np.float32]

_INAUDIBLE = 1e-3  # 60 dB below full scale
_MAX_BAD_PACKETS = 2  # a tag at either end of an MP3 may look like one
_PADDING = RATE // 6  # that codecs add at the end, and that is not worth a stretch of its own
_PAUSE, _PAUSE_WITHIN = RATE // 10, 3 * RATE


def stretches(source: Source, seconds: float, at_pauses: bool) -> Iterator[tuple[float, Samples]]:
    """The start and samples of each that can be heard. `at_pauses` keeps words whole."""
    most, start = round(seconds * RATE), 0
    waiting: list[Samples] = []
    size = 0
    for samples in _decoded(source):
        waiting.append(samples)
        size += len(samples)
        while size > most + _PADDING * at_pauses:
            joined = np.concatenate(waiting)
            cut = _last_pause(joined[:most]) if at_pauses else most
            yield from _if_audible(start, joined[:cut])
            start, waiting, size = start + cut, [joined[cut:]], size - cut
        if start + size > (MAX_SECONDS + 1) * RATE:  # its time stamps understated it
            raise too_long(source)
    if size:
        yield from _if_audible(start, np.concatenate(waiting)[:most])


def loudness(samples: Samples, parts: int) -> NDArray[np.float32]:
    """The root mean square of each of so many equal parts."""
    edges = np.linspace(0, len(samples), parts + 1).astype(np.intp)
    power = np.add.reduceat(np.square(samples), edges[:-1]) / np.maximum(np.diff(edges), 1)
    return np.sqrt(power, dtype=np.float32)


def _if_audible(start: int, samples: Samples) -> Iterator[tuple[float, Samples]]:
    if np.ptp(samples) > 2 * _INAUDIBLE:
        yield start / RATE, samples


def _last_pause(samples: Samples) -> int:
    tail = samples[-min(_PAUSE_WITHIN, len(samples) // 2 + 1) :]
    parts = max(len(tail) // _PAUSE, 1)
    quietest = int(loudness(tail, parts).argmin())
    return len(samples) - len(tail) + round((quietest + 0.5) * len(tail) / parts) or 1


def _decoded(source: Source) -> Iterator[Samples]:
    resampler: Any = None
    shape = None
    for frame in _frames(source):
        if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from _resampled(resampler, None, source)  # joined files may change on the way
            resampler = av.AudioResampler("flt", "mono", RATE)
        yield from _resampled(resampler, frame, source)
    yield from _resampled(resampler, None, source)


def _resampled(resampler: Any, frame: Any, source: Source) -> Iterator[Samples]:
    try:
        outputs = resampler.resample(frame) if resampler else ()
    except av.FFmpegError as error:
        raise damaged(source, str(error.strerror)) from error
    for output in outputs:
        samples: Samples = output.to_ndarray()[0]
        if not np.isfinite(samples).all():
            raise damaged(source, "some of its samples are not numbers")
        yield samples


def _frames(source: Source) -> Iterator[Any]:
    with opened(source) as container:
        bad = good = 0
        for packet in container.demux(sound_stream(container, source)):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                if (bad := bad + 1) > _MAX_BAD_PACKETS:
                    raise
                continue
            good += len(frames)
            yield from frames
        if not good:
            raise damaged(source, "none of its sound can be decoded")
