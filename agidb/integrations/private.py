"""The files that agidb keeps for itself in `~/.agidb`."""

import hashlib
from pathlib import Path

from agidb._base.atomic_write import replace_file


def place(*names: str) -> Path:
    return Path.home().joinpath(".agidb", *names)


def digest(*parts: object) -> str:
    """Return a file name that stands for any texts."""
    return hashlib.sha256(ascii([*map(str, parts)]).encode()).hexdigest()[:16]


def make_folder(folder: Path) -> None:
    """Create a folder and its parents. Unlike `mkdir`, it makes each new level private."""
    if not folder.parent.exists():
        make_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def save(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    replace_file(path, data, 0o600)
