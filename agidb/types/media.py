"""Images, sounds and clips: what is kept of them, and the protocol of their encoders."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from os import PathLike
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, TypeAlias, runtime_checkable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MediaInput: TypeAlias = "str | PathLike[str] | bytes | BinaryIO | NDArray[np.uint8]"
"""A file, its path or its bytes. An image may also be a `uint8` array of (height, width, 3)."""


class MediaKind(StrEnum):
    IMAGE = "image"
    AUDIO = "audio"
    VIDEO = "video"


class Role(StrEnum):
    """What a part of an episode's signature is bound to. An image has the role `VIDEO`."""

    VIDEO = "video"
    AUDIO = "audio"
    TEXT = "text"
    GOAL = "goal"
    BELIEF = "belief"
    TIME = "time"


@dataclass(frozen=True, slots=True)
class Media:
    """A file that an episode refers to. The store holds no copy of it."""

    kind: MediaKind
    path: str | None
    """None if it was given as bytes or as an array."""
    sha256: str
    bytes: int
    duration_s: float | None = None
    silent: bool = False
    """Whether a sound or a clip has nothing to hear."""
    transcript: str | None = None


@dataclass(frozen=True, slots=True)
class Intake:
    """What an encoder takes in one call."""

    seconds: float = 30.0
    """The longest stretch of a sound or a clip."""
    frames: int = 8
    """The most that are taken from a stretch, evenly."""
    frames_per_second: float = 2.0
    """So that a short stretch gives fewer."""
    side: int = 224
    """Frames are square, with this many pixels a side."""
    short_edge: int | None = None
    """A frame is scaled to this and its centre is cut out. With None, all of it is squeezed in."""


@dataclass(frozen=True, slots=True)
class Latents:
    vectors: "NDArray[np.float32]"
    """One row or more, which cover the stimulus evenly and in order."""
    transcript: str = ""


@runtime_checkable
class MediaEncoder(Protocol):
    """Frozen and local. It must be deterministic, and safe to call from several threads."""

    @property
    def name(self) -> str:
        """Kept with each signature. Change it when the vectors change."""

    @property
    def dimensions(self) -> int: ...

    @property
    def intake(self) -> Intake: ...

    def encode(self, stimulus: Any) -> Latents:
        """RGB `uint8` frames of (n, side, side, 3), mono `float32` samples at 16 kHz, or a text."""


@dataclass(frozen=True, slots=True)
class MediaEncoders:
    video: MediaEncoder
    """For images too."""
    audio: MediaEncoder
    text: MediaEncoder


@dataclass(frozen=True, slots=True)
class Perception:
    """A stimulus as its encoders see it. The keys are roles."""

    latents: "Mapping[str, NDArray[np.float32]]"
    """Mean-pooled, and otherwise as the encoders gave them."""
    signatures: "Mapping[str, NDArray[np.uint8]]"
    signature: "NDArray[np.uint8]"
    """What is seen and heard, each bound to its role: this is what `sense` compares."""
    transcript: str


@dataclass(frozen=True, slots=True)
class Filler:
    """Something that a role may have held."""

    value: str | date
    """The id of an episode, a goal or a belief, or a day."""
    similarity: float
    """0 at chance, and 1 for the same bits."""


@dataclass(frozen=True, slots=True)
class Calibration:
    """A threshold of surprise for media, and what it was fitted on."""

    threshold: float
    window: int
    """How many of the latest signatures a frame is compared with."""
    encoders: str | None
    """The names of those for video and audio, joined by "+". None for ready signatures."""
    interval_s: float
    neural_threshold: float
    correlation: float
    held_out_correlation: float
    samples: int
    stimulus: str
    stimulus_sha256: str
    brain: str
    brain_sha256: str
    measured: bool
    """False if the brain's responses were predicted by a model."""
    recorded_at: datetime | None = None
