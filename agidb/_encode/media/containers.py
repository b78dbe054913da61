"""Opens a media file with PyAV, and finds what it holds without decoding it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import av

from agidb._encode.media.sources import MAX_PIXELS, MediaSource, checked_source, too_many_pixels
from agidb.errors import InputError, LimitError
from agidb.types.media import MediaKind

MAX_SECONDS = 3600

# Playlists and scripts are left out: they would make FFmpeg open other files and addresses.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,h264,hevc,ivf,mxf,yuv4mpegpipe,"
    "wav,w64,aiff,caf,au,flac,mp3,aac,ac3,amr,wv,"
    "gif,apng,mjpeg,png_pipe,jpeg_pipe,webp_pipe,bmp_pipe,tiff_pipe,ppm_pipe,pgm_pipe,gif_pipe"
)
_STATING_THEIR_LENGTH = ("mov", "matroska", "avi", "flac")  # others' lengths may be estimates
_MIN_SHARE_PRESENT, _SLACK_S = 0.9, 0.5
_TIMELESS_FRAME_S = 0.04
# Before version 19, which dropped this keyword, a tag that is not UTF-8 would refuse its file.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)


@dataclass(slots=True)
class Track:
    """The extent and keyframes of one stream, on the file's own clock."""

    start_s: float = float("inf")
    end_s: float = float("-inf")
    keyframes_s: list[float] = field(default_factory=list)

    @property
    def duration_s(self) -> float:
        return max(self.end_s - self.start_s, 0.0)


@dataclass(frozen=True, slots=True)
class Contents:
    picture: Track | None
    sound: Track | None

    @property
    def duration_s(self) -> float:
        return max(track.duration_s for track in (self.picture, self.sound) if track)


@contextmanager
def opened(source: MediaSource) -> Iterator[Any]:
    options = {"format_whitelist": _FORMATS, "max_pixels": str(MAX_PIXELS)}
    with source.open() as file:
        try:
            container = av.open(file, "r", options=options, **_ANY_TAGS)
        except (av.FFmpegError, OSError, ValueError) as error:
            size = f" or over {MAX_PIXELS:,} pixels" * (source.kind is MediaKind.IMAGE)
            raise InputError(
                f"{source} is damaged{size}, or is no {source.kind} format that agidb reads; "
                "copy it again, or convert it to PNG, JPEG, WAV, MP3 or MP4"
            ) from error
        with container:
            try:
                yield container
            except av.FFmpegError as error:
                raise damaged(source, str(error.strerror)) from error


def damaged(source: MediaSource, cause: str) -> InputError:
    return InputError(f"{source} is damaged ({cause}); copy it again, or encode it anew")


def picture_stream(container: Any, source: MediaSource) -> Any:
    """Return the picture stream or None. A song's cover counts only where an image is wanted."""
    cover = av.stream.Disposition.attached_pic
    streams = [
        stream
        for stream in container.streams.video
        if source.kind is MediaKind.IMAGE or not stream.disposition & cover
    ]
    if not streams:
        return None
    if source.kind is MediaKind.IMAGE and len(streams) > 2:
        raise InputError(f"{source} is stored in tiles, as HEIC is; convert it to JPEG or PNG")
    decoder = _decoder(streams[0], source)
    if decoder.width * decoder.height > MAX_PIXELS:
        raise too_many_pixels(source)
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    return streams[0]


def sound_stream(container: Any, source: MediaSource) -> Any:
    """Return the first sound stream, or None."""
    if stream := next(iter(container.streams.audio), None):
        _decoder(stream, source)
    return stream


def clip_or_sound(file: object) -> MediaSource:
    source = checked_source(MediaKind.VIDEO, file)
    with opened(source) as container:
        has_picture = picture_stream(container, source)
    return source if has_picture else replace(source, kind=MediaKind.AUDIO)


def surveyed(source: MediaSource) -> Contents:
    """Find a file's tracks from its packets, since a header may lack or overstate the length."""
    with opened(source) as container:
        stated_s = (container.duration or 0) / av.time_base
        is_stated = container.format.name.startswith(_STATING_THEIR_LENGTH)
        _require_length(source, stated_s * is_stated)
        picture = picture_stream(container, source) if source.kind is MediaKind.VIDEO else None
        sound = sound_stream(container, source)
        _require_track(source, picture, sound)
        streams = [stream for stream in (picture, sound) if stream]
        tracks = {stream.index: Track() for stream in streams}
        reached_s = 0.0
        for packet in container.demux():
            if not packet.size:
                continue
            track = tracks.get(packet.stream.index) or Track()
            _note(track, packet, packet.stream is picture)
            _require_length(source, track.duration_s)
            reached_s = max(reached_s, track.end_s)
        found = [tracks[stream.index] if stream else None for stream in (picture, sound)]
    contents = Contents(*(track if track and track.duration_s else None for track in found))
    if not (contents.picture if picture else contents.sound):
        raise damaged(source, "it holds nothing to play")
    if is_stated and reached_s + _SLACK_S < _MIN_SHARE_PRESENT * stated_s:
        raise damaged(source, f"it ends after {reached_s:.1f} of its {stated_s:.1f} s")
    return contents


def _note(track: Track, packet: Any, is_picture: bool) -> None:
    length_s = float(packet.duration * packet.time_base) if packet.duration else _TIMELESS_FRAME_S
    if packet.pts is None:
        start_s = max(track.end_s, 0.0)
    else:
        start_s = float(packet.pts * packet.time_base)
        if is_picture and packet.is_keyframe:
            track.keyframes_s.append(start_s)
    track.start_s, track.end_s = min(track.start_s, start_s), max(track.end_s, start_s + length_s)


def _decoder(stream: Any, source: MediaSource) -> Any:
    if stream.codec_context is None:
        raise InputError(f"{source} needs a codec that PyAV lacks; convert it to MP4 or WAV")
    return stream.codec_context


def _require_track(source: MediaSource, picture: object, sound: object) -> None:
    if source.kind is MediaKind.VIDEO and not picture:
        raise InputError(f"{source} has no picture; pass a sound as audio")
    if source.kind is MediaKind.AUDIO and not sound:
        raise InputError(f"{source} has no sound track; pass it as an image or a video")


def _require_length(source: MediaSource, seconds: float) -> None:
    if seconds > MAX_SECONDS + _SLACK_S:
        raise too_long(source)


def too_long(source: MediaSource) -> LimitError:
    return LimitError(f"{source} is over the limit of {MAX_SECONDS // 60} minutes; split it")
