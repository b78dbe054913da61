"""A store's folder: what is in it, whether it is one, and its manifest."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import apsw

from agidb._base.atomic_write import replace_file, sync_folder
from agidb._base.patterns import lazy_pattern
from agidb._store.migrations import refuse_newer
from agidb.errors import DamagedStoreError, InputError, StoreError

MANIFEST, DATABASE, SIGNATURES = "manifest.toml", "meta.sqlite", "signatures"
KEYS, KEYS_LOCK = "keys.json", "keys.lock"
NEXT_DATABASE, NEXT_KEYS = "next.sqlite", "next-keys.json"  # while a store is being converted
VACUUMED = "vacuum.sqlite"  # while an erasure rewrites the database

_SYSTEM_FILES = lazy_pattern(
    r"\.DS_Store|\._.+|\.localized|\.directory|Icon\r|(eh)?[Tt]humbs\.db|[Dd]esktop\.ini"
    r"|lost\+found|\.git(keep|ignore)",
    re.ASCII,
)
GENERATION, UNFINISHED = lazy_pattern(r"[0-9]{6,}\.slots"), re.compile(r"[a-z0-9-]+\.unfinished")
_KEY_FILES = lazy_pattern(r"keys\.lock|\.?(next-)?keys\.json(\.[0-9a-f]{8}\.unfinished)?")
_OWN_FILES = lazy_pattern(  # and locks, which are empty
    r"meta\.sqlite(-wal|-shm|-journal)?|manifest\.toml[a-z0-9_]*"
    r"|\.manifest\.toml\.[0-9a-f]{8}\.unfinished"
    rf"|{_KEY_FILES.pattern}|(next|vacuum)\.sqlite(-wal|-shm|-journal)?"
    rf"|signatures/({GENERATION.pattern}|{UNFINISHED.pattern})"
    r"|code/[0-9a-f]{24}/[0-9a-f]{24}\.sqlite(-journal)?"
)
_OWN_FOLDERS = lazy_pattern(r"signatures|code(/[0-9a-f]{24})?")
_NETWORK_SYSTEMS = lazy_pattern(
    r"nfs\d?|cifs|smb\w*|afs|afpfs|webdav|ceph|lustre|fuse\.(ssh|s3|gluster)fs"
)


def checked_path(path: object) -> Path:
    """Return a store's absolute path, so that a later change of directory moves nothing."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a str or a Path, not {type(path).__name__}")
    text = os.fsdecode(path)
    if not text.strip() or "\0" in text or text == ":memory:":
        raise InputError(f"{text!r} is not a path; a store is a folder, such as memory.agidb")
    try:
        return Path(text).expanduser().resolve()
    except (RuntimeError, OSError, UnicodeError) as error:  # an unknown ~user, or a loop of links
        raise InputError(f"{text!r} leads nowhere ({error}); name another folder") from error


def holds_store(path: Path) -> bool:
    """Return True for a store, and False where one could be created. Refuse anything else."""
    refuse_network(path)
    if not path.exists():
        return False
    if not path.is_dir():
        raise StoreError(f"{path} is a file, not an agidb store; a store is a folder")
    names = {entry.name for entry in path.iterdir() if not _SYSTEM_FILES.fullmatch(entry.name)}
    manifest = read_manifest(path) if MANIFEST in names else {}
    if isinstance(version := manifest.get("format"), int) and "encoder" in manifest:
        refuse_newer(path, version)
        # SQLite would take an emptied file for a new database.
        if not (path / DATABASE).exists() or not (path / DATABASE).stat().st_size:
            raise DamagedStoreError(f"{path} has lost its {DATABASE}; restore it from a backup")
        return True
    if {DATABASE, SIGNATURES} <= names:  # the manifest is written last, and can be written again
        return True
    if KEYS_LOCK in names:  # an encrypted store gets its keys first
        names = {name for name in names if not _KEY_FILES.fullmatch(name)}
    if not names or (names == {SIGNATURES} and not any((path / SIGNATURES).iterdir())):
        return False
    raise StoreError(f"{path} is not an agidb store and is not empty; name a new or empty folder")


def create(path: Path, database_uri: str) -> None:
    """Make an empty store, private to its owner. SQLite gives journals the database's mode."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # an empty folder that another user lent
        path.chmod(0o700)
    (path / SIGNATURES).mkdir(mode=0o700, exist_ok=True)
    # Through SQLite: closing a descriptor of our own would drop the locks of other threads.
    flags = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    apsw.Connection(database_uri, flags=flags).close()
    with suppress(PermissionError):  # on a file system without modes
        (path / DATABASE).chmod(0o600)
    sync_folder(path)
    sync_folder(path.parent)


def write_manifest(path: Path, fields: Mapping[str, str | int], hashes: Mapping[str, str]) -> None:
    """Write a readable copy of the settings, by which a newer format is refused unopened."""

    def line(name: str, value: str | int) -> str:
        return f"{name} = {json.dumps(value, ensure_ascii=False)}\n"

    text = "# Written by agidb from the settings in meta.sqlite.\n"
    text += "".join(line(name, value) for name, value in fields.items())
    text += "\n[model_files]\n" + "".join(line(f'"{file}"', sha) for file, sha in hashes.items())
    target = path / MANIFEST
    if target.exists() and target.read_bytes() == text.encode():
        return
    replace_file(target, text.encode(), 0o600)


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def strays(path: Path, within: str = "") -> Iterator[str]:
    """Yield the non-empty files and folders in a store that agidb did not put there."""
    for entry in sorted((path / within).iterdir()):
        name = within + entry.name
        with suppress(FileNotFoundError):  # journals and old generations come and go
            if _OWN_FOLDERS.fullmatch(name) and entry.is_dir():
                yield from strays(path, f"{name}/")
            elif not (_OWN_FILES.fullmatch(name) and entry.is_file()) and _holds_data(entry):
                yield name


def _holds_data(entry: Path) -> bool:
    if _SYSTEM_FILES.fullmatch(entry.name) or entry.is_symlink():
        return False
    try:
        if entry.is_dir():
            return any(map(_holds_data, entry.iterdir()))
        return entry.stat().st_size > 0
    except PermissionError:
        return True


def open_to_others(path: Path) -> list[Path]:
    """Return the files and folders of a store that anyone but their owner may use."""
    found = []
    for entry in [path, *path.rglob("*")] if os.name == "posix" else []:
        with suppress(FileNotFoundError):
            is_own = not (_SYSTEM_FILES.fullmatch(entry.name) or entry.is_symlink())
            if is_own and entry.stat().st_mode & 0o77:
                found.append(entry)
    return found


def make_private(path: Path) -> None:
    for entry in open_to_others(path):
        with suppress(FileNotFoundError, PermissionError):  # the next examination reports these
            entry.chmod(entry.stat().st_mode & 0o700)


def size_in_bytes(path: Path) -> int:
    total = 0
    for file in path.rglob("*"):
        with suppress(FileNotFoundError):  # journals and old generations come and go
            total += file.stat().st_size if file.is_file() else 0
    return total


def read_manifest(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads((path / MANIFEST).read_text("utf-8-sig"))
    except ValueError as error:
        raise StoreError(
            f"{path / MANIFEST} cannot be parsed ({error}); "
            "if the folder is an agidb store, delete that file and it will be written again"
        ) from error


def refuse_network(path: Path) -> None:
    """Refuse a network file system: WAL and mapped files need memory that processes share."""
    if system := _network_system(path):
        raise StoreError(
            f"{path} is on a network file system ({system}), where SQLite's locks are unsafe; "
            "keep the store on a local disk"
        )


def _network_system(path: Path) -> str | None:
    if sys.platform == "win32":  # resolving turns a mapped drive into its share
        return "SMB" if path.drive.startswith("\\\\") and ":" not in path.drive else None
    systems = _mounted_systems()
    system = next((systems[str(at)] for at in (path, *path.parents) if str(at) in systems), "")
    return system if _NETWORK_SYSTEMS.fullmatch(system) else None


def _mounted_systems() -> dict[str, str]:
    if sys.platform == "darwin":
        import subprocess

        listing = subprocess.run(["/sbin/mount"], capture_output=True, check=False).stdout
        return dict(re.findall(r" on (.+) \((\w+)", os.fsdecode(listing)))
    table = Path("/proc/self/mounts")
    lines = os.fsdecode(table.read_bytes()).splitlines() if table.exists() else []
    return {fields[1].replace("\\040", " "): fields[2] for fields in map(str.split, lines)}
