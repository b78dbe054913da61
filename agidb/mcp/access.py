"""Who is calling, and what they may do. The operator decides it, and never a tool's argument."""

from dataclasses import dataclass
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
    """What an engine is opened on. Callers with equal scopes share one."""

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
    """A remote caller's. It is the source of their writes, unless they name another."""
