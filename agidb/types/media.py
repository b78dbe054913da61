"""Images, sounds and clips: what is kept of them, and the protocol of their encoders."""

from collections.abc import Mapping
from datetime import date, datetime
from enum import StrEnum
from os import PathLike
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, TypeAlias, runtime_checkable

from agidb.types._frozen import frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MediaInput: TypeAlias = "str | PathLike[str] | bytes | BinaryIO | NDArray[np.uint8]"
"""A file, its path or its bytes. An image may also be a `uint8` array of (height, width, 3)."""


class MediaKind(StrEnum):
    """The kind of a file of media."""

    IMAGE = "image"
    """A still image."""
    AUDIO = "audio"
    """A sound."""
    VIDEO = "video"
    """A clip, with or without sound."""


class Role(StrEnum):
    """What a part of an episode's signature is bound to."""

    VIDEO = "video"
    """What was seen, in a clip or an image."""
    AUDIO = "audio"
    """What was heard."""
    TEXT = "text"
    """The episode's words."""
    GOAL = "goal"
    """The goal that was nearest to its text when it was stored."""
    BELIEF = "belief"
    """The belief that was nearest to its text when it was stored."""
    TIME = "time"
    """The day of the episode."""


@frozen
class Media:
    """A file that an episode refers to. The store holds no copy of it."""

    kind: MediaKind
    """Whether it is an image, a sound or a clip."""
    path: str | None
    """Where the file was, or None if it was given as bytes or as an array."""
    sha256: str
    """The hash of its content."""
    bytes: int
    """Its size."""
    duration_s: float | None = None
    """The length of a sound or a clip, in seconds."""
    silent: bool = False
    """Whether a sound or a clip has nothing to hear."""
    transcript: str | None = None
    """The speech in it, if the encoder transcribes."""


@frozen
class Intake:
    """What an encoder takes in one call."""

    seconds: float = 30.0
    """The longest stretch of a sound or a clip."""
    frames: int = 8
    """The most frames that are taken from a stretch, evenly spaced."""
    frames_per_second: float = 2.0
    """The most frames for each second, so that a short stretch gives fewer."""
    side: int = 224
    """Frames are square, with this many pixels a side."""
    short_edge: int | None = None
    """A frame is scaled to this and its centre is cut out. With None, all of it is squeezed in."""


@frozen
class Latents:
    """What a media encoder returns."""

    vectors: "NDArray[np.float32]"
    """One row or more, which cover the stimulus evenly and in order."""
    transcript: str = ""
    """The speech that was heard, if the encoder transcribes."""


@runtime_checkable
class MediaEncoder(Protocol):
    """Turns frames, samples or a text into vectors, with a fixed and local model.

    It must be deterministic, and safe to call from several threads. Its vectors should be centred
    on zero, or else all stimuli will look alike.
    """

    @property
    def name(self) -> str:
        """The name that is kept with each signature. Change it when the vectors change."""

    @property
    def dimensions(self) -> int:
        """The width of a vector, at most 8,192."""

    @property
    def intake(self) -> Intake:
        """What it takes in one call."""

    def encode(self, stimulus: Any) -> Latents:
        """Return the latents of one stretch of a stimulus.

        Args:
            stimulus: RGB `uint8` frames of (n, side, side, 3), mono `float32` samples at 16 kHz, or
                a text.
        """


@frozen
class MediaEncoders:
    """An encoder for each kind of stimulus."""

    video: MediaEncoder
    """The encoder of clips and images."""
    audio: MediaEncoder
    """The encoder of sounds."""
    text: MediaEncoder
    """The encoder of texts."""


@frozen
class Perception:
    """A stimulus as its encoders see it."""

    latents: "Mapping[str, NDArray[np.float32]]"
    """The mean of the encoder's vectors, for each role."""
    signatures: "Mapping[str, NDArray[np.uint8]]"
    """The hypervector for each role."""
    signature: "NDArray[np.uint8]"
    """What is seen and heard, each bound to its role: this is what `sense` compares."""
    transcript: str
    """The speech that was heard, if the encoder transcribes."""


@frozen
class Filler:
    """Something that a role may have held."""

    value: str | date
    """The id of an episode, a goal or a belief, or a day."""
    similarity: float
    """How well it matches: 0 at chance, and 1 for the same bits."""


@frozen
class Calibration:
    """A threshold of surprise for media, and what it was fitted on."""

    threshold: float
    """The surprise at which a frame becomes an episode."""
    window: int
    """How many of the latest signatures a frame is compared with."""
    encoders: str | None
    """The names of the video and audio encoders, joined by "+". None for ready signatures."""
    interval_s: float
    """The seconds between the samples that it was fitted on."""
    neural_threshold: float
    """The multiple of its mean above which the brain's response counted as surprise."""
    correlation: float
    """How well the two kinds of surprise agreed on the samples that were fitted."""
    held_out_correlation: float
    """How well they agreed on the samples that were held out."""
    samples: int
    """How many samples there were, fitted and held out."""
    stimulus: str
    """The name of the stimulus."""
    stimulus_sha256: str
    """The hash of the stimulus."""
    brain: str
    """The name of the brain's responses."""
    brain_sha256: str
    """The hash of those responses."""
    measured: bool
    """False if the brain's responses were predicted by a model."""
    recorded_at: datetime | None = None
    """When the store was given it."""
