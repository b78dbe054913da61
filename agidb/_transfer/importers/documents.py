"""The files that a path holds: itself, or what is in a folder or a zip, which is read in place."""

import hashlib
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from agidb._transfer.importers.json_stream import Record, read_records
from agidb._transfer.importers.message import SkippedRecord, located
from agidb._transfer.importers.text_stream import text_chunks
from agidb.errors import InputError, LimitError

MAX_FILES = 100_000
MAX_DEPTH = 32
MAX_UNPACKED_BYTES = 16 << 30
MAX_RATIO = 200
_HARMLESS_BYTES = 16 << 20  # may be packed at any ratio

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af")
TABLE_SUFFIXES = (".csv", ".tsv")
NOTE_SUFFIXES = (".md", ".markdown", ".txt", ".text")

_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_MARKS = {"[Content_Types].xml", "mimetype"}
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # others unpack without a limit
_UNREADABLE = (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error)
_LINK = "it is a link or a special file, and is not followed"


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Document:
    name: str
    """Its path from what was named, or its own name if that was this file."""
    address: str
    opener: Callable[[], IO[bytes]]
    saved_at: datetime | None
    path: Path | None = None
    """None inside an archive."""
    others: "dict[Path, Document]" = field(default_factory=dict, repr=False)
    """The documents of the same import, by address."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def trace_id(self) -> str:
        """The mark on its episodes, by which a later import tells which of them were edited."""
        address = self.address.encode(errors="replace")
        return f"file:{hashlib.blake2b(address, digest_size=8).hexdigest()}"

    def chunks(self) -> Iterator[str]:
        with _reading():
            yield from text_chunks(self.opener)

    def records(self) -> Iterator[Record]:
        return read_records(self.chunks())

    def nearby(self, name: str) -> "Document | None":
        """Return the file of this name in its folder or the one above, such as a list of users."""
        for folder in Path(self.address).parents[:2]:
            path = folder / name
            if self.path and os.path.isfile(path) and not path.is_symlink():
                self.others.setdefault(path, _on_disk(path, name))
            if path in self.others:
                return self.others[path]
        return None


def checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a str or a Path, not {type(path).__name__}")
    if not os.fspath(path):
        raise InputError("path is blank; name a file or a folder")
    file = Path(os.path.expanduser(os.fsdecode(path)))
    try:
        mode = file.stat().st_mode
    except FileNotFoundError:
        raise InputError(f"there is no file {file}; check the path") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read ({error}); check the path") from None
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        raise InputError(f"{file} is a pipe or a device, and cannot be read twice; save it first")
    return file


def documents_in(path: Path, opened: ExitStack) -> list[Document | SkippedRecord]:
    """List a path's documents by name. Archives stay open on `opened`."""
    real = path.resolve()
    with _reading():
        if real.is_dir():
            found = _in_folder(real, "", opened)
        else:
            with real.open("rb") as file:
                if file.read(4) not in _ZIP_MARKS:
                    return [_on_disk(real, path.name)]
            found = _in_archive(real, "", opened)
        documents: list[Document | SkippedRecord] = []
        others: dict[Path, Document] = {}
        for one in found:
            if isinstance(one, Document):
                others[Path(one.address)] = replace(one, others=others)
            documents.append(others[Path(one.address)] if isinstance(one, Document) else one)
            _check_count(len(documents))
    return documents


def _in_folder(folder: Path, prefix: str, opened: ExitStack) -> Iterator[Document | SkippedRecord]:
    for path in sorted(folder.iterdir()):
        name = _printable(prefix + path.name)
        try:
            yield from _in_entry(path, name, opened)
        except LimitError:
            raise
        except InputError as error:
            yield SkippedRecord("", str(error))
        except OSError as error:
            yield SkippedRecord(name, f"it cannot be read ({error.strerror})")


def _in_entry(path: Path, name: str, opened: ExitStack) -> Iterator[Document | SkippedRecord]:
    mode = path.lstat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or path.resolve() != path:  # or a junction
        yield SkippedRecord(name, _LINK)
    elif reason := _out_of_reach(name):
        yield SkippedRecord(name, reason)
    elif stat.S_ISDIR(mode):
        yield from _in_folder(path, f"{name}/", opened)
    elif path.suffix.lower() == ".zip":
        with located(name), _reading():
            yield from _in_archive(path, f"{name}/", opened)
    else:
        yield SkippedRecord(name, reason) if (reason := _unknown(name)) else _on_disk(path, name)


def _on_disk(path: Path, name: str) -> Document:
    saved_at = None
    with suppress(OSError, OverflowError, ValueError):
        saved_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return Document(_printable(name), str(path), lambda: path.open("rb"), saved_at, path)


def _in_archive(path: Path, prefix: str, opened: ExitStack) -> Iterator[Document | SkippedRecord]:
    """Yield a zip's documents. Sizes are as declared, and `zipfile` never yields more."""
    archive = opened.enter_context(zipfile.ZipFile(path))
    _check_count(len(archive.infolist()))
    if _OFFICE_MARKS & set(archive.namelist()):
        raise InputError("it is a workbook or a document; save it as CSV or as text")
    room = min(MAX_UNPACKED_BYTES, max(_HARMLESS_BYTES, MAX_RATIO * path.stat().st_size))
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        name = prefix + member.filename.replace("\\", "/").removeprefix("./") or "(no name)"
        if name.endswith("/"):
            continue
        if reason := _out_of_reach(name) or _unknown(name) or _locked(member):
            yield SkippedRecord(name, reason)
            continue
        if (room := room - member.file_size) < 0:
            raise LimitError(
                f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GiB, or of "
                f"{MAX_RATIO} times its size; if you trust it, unpack it and import the folder"
            )
        saved_at = None
        with suppress(ValueError):
            saved_at = datetime(*member.date_time)  # noqa: DTZ001 - a zip keeps local times
        yield Document(name, f"{path}/{member.filename}", partial(archive.open, member), saved_at)


def _out_of_reach(name: str) -> str | None:
    parts = name.split("/")
    if any(part.startswith(".") or part in ("__MACOSX", "node_modules") for part in parts):
        return "it is hidden, or a program's own"
    return f"it is over {MAX_DEPTH} folders deep" if len(parts) > MAX_DEPTH + 1 else None


def _unknown(name: str) -> str | None:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".zip":
        return "an archive inside an archive is not opened; unpack the outer one"
    known = suffix in JSON_SUFFIXES + TABLE_SUFFIXES + NOTE_SUFFIXES
    return (
        None
        if known
        else "it is not JSON, CSV, TSV, Markdown or text, so its format is not supported"
    )


def _locked(member: zipfile.ZipInfo) -> str | None:
    if stat.S_ISLNK(member.external_attr >> 16):
        return _LINK
    if member.flag_bits & 1 or member.compress_type not in _BOUNDED_METHODS:
        return "it is encrypted, or packed in an unusual way; unpack the archive"
    return None


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise LimitError(f"it holds over the limit of {MAX_FILES:,} files; import it in parts")


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"it cannot be read ({cause}); check its permissions, or download it again"
        ) from None
