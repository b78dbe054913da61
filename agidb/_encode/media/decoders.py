"""Decodes the frames that an encoder wants, and sound as mono at 16 kHz, a segment at a time."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from agidb._encode.media.containers import (
    MAX_SECONDS,
    Track,
    damaged,
    opened,
    picture_stream,
    sound_stream,
    too_long,
)
from agidb._encode.media.sources import MediaSource
from agidb.errors import InputError
from agidb.types.media import Intake

Pixels = NDArray[np.uint8]

_ARRAY_FORMATS = {(): "gray", (3,): "rgb24", (4,): "rgba"}
_FAR_APART_S = 2  # then a neighbour will do, and frames that no other needs are not decoded
_MAX_ASPECT = 16  # so that a thin strip is not scaled up to a huge one

RATE = 16_000

Samples = NDArray[np.float32]

_INAUDIBLE = 1e-3  # 60 dB below full scale
_MAX_BAD_PACKETS = 2  # a tag at either end of an MP3 may look like one
_PADDING = RATE // 6  # that codecs add at the end, and that is not worth a stretch of its own
_PAUSE, _PAUSE_WITHIN = RATE // 10, 3 * RATE


def still(source: MediaSource, intake: Intake) -> Pixels:
    """Decode an image, or the first frame of an animation."""
    if isinstance(source.content, np.ndarray):
        layout = _ARRAY_FORMATS[source.content.shape[2:]]
        return _fitted(av.VideoFrame.from_ndarray(source.content, format=layout), intake)
    with opened(source) as container:
        if not (stream := picture_stream(container, source)):
            raise InputError(f"{source} has no picture; pass a sound as audio")
        # Otherwise what a cut-off file lacks is filled in with grey.
        stream.codec_context.options["err_detect"] = "explode"
        if not (frame := next(container.decode(stream), None)):
            raise damaged(source, "it holds no picture")
        return _fitted(frame, intake)


def video_segments(
    source: MediaSource, track: Track, intake: Intake, seconds: float | None = None
) -> Iterator[tuple[float, float, Pixels]]:
    """Yield each segment's start, length and frames. By default they are as long as may be."""
    count = math.ceil(track.duration_s / (seconds or intake.seconds) - 1e-6) or 1
    length_s = seconds or track.duration_s / count
    each = min(intake.frames, math.ceil(length_s * intake.frames_per_second))
    times = [track.start_s + (at + 0.5) * length_s / each for at in range(count * each)]
    frames = (_fitted(frame, intake) for frame in _shown_at(source, track, times))
    for at in range(count):
        yield at * length_s, length_s, np.stack(list(islice(frames, each)))


def _shown_at(source: MediaSource, track: Track, times: Sequence[float]) -> Iterator[Any]:
    """Yield the frame on show at each time, decoding only from the keyframe before it."""
    keyframes_s = [-math.inf, *sorted(track.keyframes_s)]
    needs = [keyframes_s[bisect_right(keyframes_s, time) - 1] for time in times]
    with opened(source) as container:
        stream = picture_stream(container, source)
        stream.codec_context.thread_type = "AUTO"
        # A stream with no time stamps is timed by counting its frames, and so needs them all.
        if track.keyframes_s and len(times) * _FAR_APART_S <= track.duration_s:
            stream.codec_context.skip_frame = "NONREF"
        done, shown, group_s, has_skipped = 0, None, -math.inf, False
        rate, decoded = float(stream.guessed_rate or 25), 0
        for packet in container.demux(stream):
            if packet.is_keyframe and packet.pts is not None:
                group_s = float(packet.pts * packet.time_base)
            if packet.size and group_s < needs[done]:
                has_skipped = True
                continue
            if has_skipped:
                stream.codec_context.flush_buffers()
                has_skipped = False
            for frame in packet.decode():
                time = track.start_s + decoded / rate if frame.time is None else frame.time
                while time > times[done]:
                    yield shown or frame
                    if (done := done + 1) == len(times):
                        return
                shown, decoded = frame, decoded + 1
        if not shown:
            raise damaged(source, "no frame of it can be decoded")
        yield from [shown] * (len(times) - done)


def _fitted(frame: Any, intake: Intake) -> Pixels:
    """Make a frame upright and square, and white where it is transparent."""
    width = height = side = intake.side
    if intake.short_edge:
        scale = intake.short_edge / min(frame.width, frame.height)
        width, height = (
            min(round(edge * scale), _MAX_ASPECT * side) for edge in (frame.width, frame.height)
        )
    scaled = frame.reformat(width, height, "rgba", interpolation="BICUBIC").to_ndarray()
    top, left = (height - side) // 2, (width - side) // 2
    square = np.rot90(scaled[top : top + side, left : left + side], round(frame.rotation / 90))
    colour, opacity = square[..., :3], square[..., 3:]
    if opacity.min() < 255:
        colour = np.rint(255 - (255 - colour) * (opacity / 255))
    return np.ascontiguousarray(colour, np.uint8)


def audio_segments(
    source: MediaSource, seconds: float, at_pauses: bool
) -> Iterator[tuple[float, Samples]]:
    """Yield the start and samples of each audible segment. `at_pauses` keeps words whole."""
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
    """Return the root mean square of each of so many equal parts."""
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


def _decoded(source: MediaSource) -> Iterator[Samples]:
    resampler: Any = None
    shape = None
    for frame in _audio_frames(source):
        if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from _resampled(resampler, None, source)  # joined files may change on the way
            resampler = av.AudioResampler("flt", "mono", RATE)
        yield from _resampled(resampler, frame, source)
    yield from _resampled(resampler, None, source)


def _resampled(resampler: Any, frame: Any, source: MediaSource) -> Iterator[Samples]:
    try:
        outputs = resampler.resample(frame) if resampler else ()
    except av.FFmpegError as error:
        raise damaged(source, str(error.strerror)) from error
    for output in outputs:
        samples: Samples = output.to_ndarray()[0]
        if not np.isfinite(samples).all():
            raise damaged(source, "some of its samples are not numbers")
        yield samples


def _audio_frames(source: MediaSource) -> Iterator[Any]:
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
