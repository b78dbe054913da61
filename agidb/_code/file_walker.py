"""Finding a repository, and listing the files in it that Git would not ignore."""

import functools
import os
import re
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agidb._base.extras import needs_extra
from agidb._code.languages import reader_of_manifest
from agidb._code.source_files import UnreadableError, decoded, read
from agidb.errors import InputError, LimitError
from agidb.types.code import Skipped

MAX_ENTRIES = 1_000_000

_NEVER = frozenset({".git", ".hg", ".svn", ".jj", "__pycache__", ".dart_tool", ".agidb"})
_INSTALLED = frozenset({"node_modules", "site-packages", "bower_components"})
_MARKERS = {
    ".git": "another repository",
    "pyvenv.cfg": "a virtual environment",
    "conda-meta": "a virtual environment",
    "CACHEDIR.TAG": "a cache",
}


@dataclass(slots=True)
class Listing:
    files: dict[str, os.stat_result] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


def root_of(given: object) -> Path:
    """Return the folder that is named, or else the project around the current one."""
    if given is not None and not isinstance(given, str | os.PathLike):
        raise InputError(f"root must be a str or a Path, not {type(given).__name__}")
    text = "." if given is None else os.fsdecode(given)
    if not text.strip() or not os.path.isdir(os.path.expanduser(text)):
        raise InputError(f"{text!r} is not a folder; name the repository's root")
    folder = Path(os.path.expanduser(text)).resolve()
    if given is not None:
        return folder
    home = Path(os.path.expanduser("~")).resolve()
    around = [one for one in (folder, *folder.parents[:-1]) if not home.is_relative_to(one)]
    if not around:
        raise InputError(f"{folder} is not a project; go into a repository, or name its root")
    repository = next((one for one in around if os.path.exists(one / ".git")), None)
    return repository or next((one for one in around if _has_manifest(one)), folder)


def _has_manifest(folder: Path) -> bool:
    with suppress(OSError):
        names = os.listdir(folder)
        return any(
            name in ("pyproject.toml", "setup.py") or reader_of_manifest(name) for name in names
        )
    return False


def listing(root: Path, wanted: Callable[[str], bool]) -> Listing:
    """List the files whose names `wanted` accepts. No link is followed."""
    found, seen = Listing(), 0
    pending: list[tuple[str, _Rules | None]] = [("", _rules(None, "", root / ".git/info/exclude"))]
    while pending:
        prefix, rules = pending.pop()
        try:
            with os.scandir(f"{root}/{prefix}") as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            found.skipped.append(Skipped(prefix or ".", f"cannot be read ({error.strerror})"))
            continue
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            raise LimitError(
                f"{root} holds over {MAX_ENTRIES:,} files; name a smaller folder, "
                "or list the large ones in .gitignore"
            )
        if reason := prefix and _foreign(prefix, entries):
            found.skipped.append(Skipped(prefix, reason))
            continue
        if ".gitignore" in entries:
            rules = _rules(rules, prefix, root / prefix / ".gitignore")
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False) and not _is_junction(entry):
                if name not in _NEVER and not (rules and rules.ignore(f"{prefix}{name}/")):
                    _enter(found, pending, f"{prefix}{name}/", rules)
            elif (wanted(name) or entry.is_symlink() or _is_junction(entry)) and not (
                rules and rules.ignore(prefix + name)
            ):
                _note(found, root, prefix + name, entry, wanted)
    return found


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Return whether it is a junction, a link that Windows reports as a plain folder."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _enter(
    found: Listing, pending: "list[tuple[str, _Rules | None]]", prefix: str, rules: "_Rules | None"
) -> None:
    if prefix.split("/")[-2] in _INSTALLED:
        found.skipped.append(Skipped(prefix, "installed packages"))
    else:
        pending.append((prefix, rules))


def _foreign(prefix: str, entries: dict[str, os.DirEntry[str]]) -> str | None:
    if "modules.txt" in entries and f"/{prefix}".endswith("/vendor/"):
        return "installed packages"
    return next((reason for marker, reason in _MARKERS.items() if marker in entries), None)


def _note(
    found: Listing, root: Path, path: str, entry: os.DirEntry[str], wanted: Callable[[str], bool]
) -> None:
    if not path.isascii() and (shown := path.encode(errors="replace").decode()) != path:
        found.skipped.append(Skipped(shown, "its name is not UTF-8"))
    elif entry.is_file(follow_symlinks=False):
        with suppress(OSError):  # deleted since it was listed
            found.files[path] = entry.stat(follow_symlinks=False)
    elif (wanted(entry.name) or os.path.isdir(entry)) and _leads_out(root, entry):
        found.skipped.append(Skipped(path, "a link out of the repository"))


def _leads_out(root: Path, entry: os.DirEntry[str]) -> bool:
    """Return whether a link leaves the repository. Other targets are listed by their own name."""
    return not Path(os.path.realpath(entry)).is_relative_to(root)


class _Rules:
    """One .gitignore, over those of the folders around it. The last line that matches decides."""

    def __init__(self, outer: "_Rules | None", prefix: str, text: str) -> None:
        with needs_extra("code"):
            from pathspec import GitIgnoreSpec

        self._outer, self._prefix = outer, prefix
        self._lines: list[tuple[str, re.Pattern[str], bool]] = []
        for written in text.split("\n"):
            line = re.sub(r"/\*\* *$", "/**/?*", written)  # all in a folder, but not the folder
            with suppress(ValueError, re.error):  # Git passes over a bad line too
                for pattern in GitIgnoreSpec.from_lines([line]).patterns:
                    if pattern.regex and pattern.include is not None:
                        self._lines.insert(0, (_literal_in(line), pattern.regex, pattern.include))
        self._decided: dict[str, bool] = {}

    def ignore(self, path: str) -> bool:
        """Return whether to ignore a path. A folder's path ends in "/"."""
        if (decided := self._decided.get(path)) is None:
            decided = self._decided[path] = self._decide(path)
        return decided

    def _decide(self, path: str) -> bool:
        relative = path.removeprefix(self._prefix)
        for literal, regex, ignores in self._lines:
            if literal in relative and (hit := regex.search(relative)) and _is_whole(hit):
                return ignores
        return self._outer is not None and self._outer.ignore(path)


def _literal_in(line: str) -> str:
    """Return text that every match must hold, which is far quicker to look for."""
    return max(re.split(r"[*?/!\\\s]", line.partition("[")[0]), key=len)


def _is_whole(hit: re.Match[str]) -> bool:
    """Return whether a line matches the whole path. Lines about folders applied on entry."""
    return hit.groupdict().get("ps_d") is None or hit.end("ps_d") == len(hit.string)


_compiled = functools.lru_cache(maxsize=1024)(_Rules)


def _rules(outer: _Rules | None, prefix: str, file: Path) -> _Rules | None:
    try:
        return _compiled(outer, prefix, decoded(read(file)))
    except UnreadableError:
        return outer
