"""The files that agidb keeps for itself in `~/.agidb`, and replacing a file in one step."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path


def place(*names: str) -> Path:
    return Path.home().joinpath(".agidb", *names)


def digest(*parts: object) -> str:
    """A file name that stands for any texts."""
    return hashlib.sha256(ascii([*map(str, parts)]).encode()).hexdigest()[:16]


def make_folder(folder: Path) -> None:
    """Unlike `mkdir(parents=True)`, it makes each new level private."""
    if not folder.parent.exists():
        make_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def save(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    replace(path, data, 0o600)


def replace(path: Path, data: bytes, mode: int, like: os.stat_result | None = None) -> None:
    """A new file gets `mode` less the umask. With `like`, it gets that file's mode and owner."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, like.st_uid, like.st_gid)
            draft.chmod(like.st_mode & 0o7777)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
