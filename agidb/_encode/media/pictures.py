"""Decoding the frames that an encoder wants, and as few others as the codec allows."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from agidb._encode.media.containers import Track, damaged, opened, picture_stream
from agidb._encode.media.sources import Source
from agidb.errors import InputError
from agidb.types.media import Intake

Pixels = NDArray[np.uint8]

_ARRAY_FORMATS = {(): "gray", (3,): "rgb24", (4,): "rgba"}
_FAR_APART_S = 2  # then a neighbour will do, and frames that no other needs are not decoded
_MAX_ASPECT = 16  # so that a thin strip is not scaled up to a huge one


def still(source: Source, intake: Intake) -> Pixels:
    """Of an animation, the first frame."""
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


def stretches(
    source: Source, track: Track, intake: Intake, seconds: float | None = None
) -> Iterator[tuple[float, float, Pixels]]:
    """The start, length and frames of each. Without `seconds`, they are as long as may be."""
    count = math.ceil(track.duration_s / (seconds or intake.seconds) - 1e-6) or 1
    length_s = seconds or track.duration_s / count
    each = min(intake.frames, math.ceil(length_s * intake.frames_per_second))
    times = [track.start_s + (at + 0.5) * length_s / each for at in range(count * each)]
    frames = (_fitted(frame, intake) for frame in _shown_at(source, track, times))
    for at in range(count):
        yield at * length_s, length_s, np.stack(list(islice(frames, each)))


def _shown_at(source: Source, track: Track, times: Sequence[float]) -> Iterator[Any]:
    """The frame on show at each time. Only the packets from the keyframe before it are decoded."""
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
    """Upright, square, and on white where it is transparent."""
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
