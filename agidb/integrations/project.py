"""Which project a folder belongs to. Git is never run, since a GUI client may have no PATH."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agidb._base.atomic_write import replace_file, retry_on_windows
from agidb._base.patterns import lazy_pattern
from agidb._base.text_files import decode
from agidb.errors import InputError

NAME_FILE = "agidb-namespace"

_REMOTE_SECTION = lazy_pattern(r'\[\s*remote\s+"(.*)"\s*\]', re.IGNORECASE)
_URL_SETTING = lazy_pattern(r'url\s*=\s*"?([^"]+)', re.IGNORECASE)
_URL = lazy_pattern(r"[a-z][a-z0-9+.-]*://(?:.*@)?(?P<host>[^/:]+)(?::\d*)?(?P<path>/[^?#]*)", re.I)
_SCP_LIKE = lazy_pattern(r"(?:.*@)?(?P<host>[^/\\:]{2,}):(?!//)(?P<path>[^?#]*)")


class Checkout(NamedTuple):
    root: Path
    """The top of the working tree."""
    common: Path
    """The `.git` folder, which all its worktrees share."""


def namespace_of(folder: Path, *, keep: bool = True) -> str:
    """Return the namespace of the project that a folder is in, such as "site-3f9a2c1b7d4e".

    A repository is named once, after its remote if it has one, and keeps the name in its `.git`
    folder. So the name survives a move or a new remote, and worktrees share it. Without `keep`,
    nothing is written.
    """
    folder = Path(folder).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name the project's folder")
    repository = repository_of(folder)
    if repository is None:
        return _named_by_place(folder)
    kept = repository.common / NAME_FILE
    if name := _text_of(kept).strip():
        return name.splitlines()[0].strip()
    main = repository.common.parent if repository.common.name == ".git" else repository.common
    name = _named_by_remote(repository.common) or _named_by_place(main)
    if keep:
        with suppress(OSError):  # a read-only repository gets the same name each time anyway
            replace_file(kept, f"{name}\n".encode(), 0o666)
    return name


def is_set_up(folder: Path) -> bool:
    """Return whether `agidb init` has pointed the project's assistants at its own namespace."""
    repository = repository_of(folder.resolve())
    servers = _text_of((repository.root if repository else folder) / ".mcp.json")
    return '"agidb"' in servers and '"--project"' in servers


def repository_of(folder: Path) -> Checkout | None:
    for root in (folder, *folder.parents):
        own = root / ".git"
        if os.path.isfile(own):  # a worktree or a submodule
            own = root / _text_of(own).removeprefix("gitdir:").strip()
        if os.path.isfile(own / "HEAD"):
            return Checkout(root, (own / _text_of(own / "commondir").strip()).resolve())
    return None


def _named_by_place(folder: Path) -> str:
    """Name a project by path and inode, which is new for a new folder and survives `git init`."""
    return _name(folder.name, f"{os.path.normcase(folder)}\n{folder.stat().st_ino}")


def _named_by_remote(common: Path) -> str | None:
    """Name a project by its remote's host and path, the same over SSH and HTTPS."""
    remotes = _remotes(common / "config")
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    found = _URL.match(url) or _SCP_LIKE.match(url)
    if not found:
        return None
    path = found["path"].strip("/").removesuffix(".git").lower()
    return _name(path.rpartition("/")[2], f"{found['host'].lower()}/{path}")


def _remotes(config: Path) -> dict[str, str]:
    remotes: dict[str, str] = {}
    section = None
    for line in map(str.strip, _text_of(config).splitlines()):
        if line.startswith("["):
            section = _REMOTE_SECTION.match(line)
        elif section and (url := _URL_SETTING.match(line)):
            remotes.setdefault(section[1], url[1].strip())
    return remotes


def _name(label: str, identity: str) -> str:
    readable = re.sub(r"[^\w.]+", "-", label).strip("-.")[:40] or "project"
    return f"{readable}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}"


def _text_of(path: Path) -> str:
    try:
        return decode(retry_on_windows(path.read_bytes), errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return ""
