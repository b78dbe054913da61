"""Who is calling, and what they may do. The operator decides it, and never a tool's argument."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path


class Right(Flag):
    READ = auto()
    WRITE = auto()
    UNLEARN = auto()
    ERASE = auto()
    PROJECT = auto()
    """To read the files of the project that the server runs in. No token has it."""
    PATHS = auto()
    """To name any file on the server's machine. No token has it."""


@dataclass(frozen=True, slots=True)
class Scope:
    """The arguments that an engine is opened with. Callers with equal scopes share one."""

    path: Path
    namespace: str = "default"
    read_namespaces: tuple[str, ...] = ()
    user: str | None = None
    readonly: bool = False


@dataclass(frozen=True, slots=True)
class Access:
    scope: Scope
    rights: Right = Right.READ | Right.WRITE | Right.UNLEARN
    remote_name: str | None = None
    """The token's name, or None for the assistant on the same machine."""
    is_current: Callable[[], bool] = field(default=lambda: True, compare=False)
    """Whether it still holds. A token may be revoked or expire while its request waits."""
    lists_all: bool = True
    """Whether every tool that the rights allow is listed, or only the everyday ones."""

    @property
    def attribution(self) -> dict[str, str | None]:
        """Return a write's default source and speaker, so teammates can tell whose "I" it is."""
        speaker = self.scope.user if self.remote_name else None
        return {"source": self.remote_name, "speaker": speaker}
