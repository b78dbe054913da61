"""Keys, by which a second import finds the first one's episodes.

A message that brings no key or id is known by its content and its number among identical ones.
That does not depend on the file's name or on line numbers, so a file may be renamed and added to.
Its key starts with a stem for its words alone, by which a tombstone knows them in any setting.
"""

import hashlib
import json
from array import array
from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import instant_of
from agidb._store.transfer.imported import DERIVED_KEY
from agidb._transfer.importers.message import Message

_MIN_TELLING_WORDS = 4
_MIN_STEM_WORDS, _MIN_STEM_BYTES = 3, 20  # either, since some scripts have no spaces


def version_of(key: str, number: int) -> str:
    return key if number == 1 else f"{key}#v{number}"


def is_brief(message: Message) -> bool:
    """Return whether a message is too short to tell from another conversation's."""
    return len(message.text.split(maxsplit=_MIN_TELLING_WORDS)) < _MIN_TELLING_WORDS


def hashed_id(program: str, name: object) -> str:
    """Return an id for a record whose name is its content, which a key should not give away."""
    return f"{program}:{_digest(name).hex()}"


class ContentKeys:
    """Derives keys from content. `note` each message, then ask for keys in the same order."""

    def __init__(self) -> None:
        self._opening: str | None = None
        self._noted = array("Q")  # eight bytes a message; counters are kept only for repeats
        self._seen: Counter[bytes] = Counter()

    def __len__(self) -> int:
        return len(self._noted)

    def note(self, message: Message) -> None:
        message = message.keyed_as or message
        if self._opening is None:
            self._opening = _digest(message.text).hex()
        self._noted.append(_abridged(self._digest(message)))

    def key_of(self, message: Message) -> str:
        message = message.keyed_as or message
        digest = self._digest(message)
        if self._count(digest) > 1:
            self._seen[digest] += 1
        return f"import:{_stem(message)}{digest.hex()}:{self._seen[digest] or 1}"

    def lacks(self, key: str) -> bool:
        """Return whether this key was derived from a message that the file no longer has."""
        parts = DERIVED_KEY.fullmatch(key)
        return bool(parts and self._count(bytes.fromhex(parts[1])) < int(parts[2]))

    @cached_property
    def _sorted(self) -> NDArray[np.uint64]:
        return np.sort(np.asarray(self._noted, np.uint64))

    def _count(self, digest: bytes) -> int:
        value = np.uint64(_abridged(digest))
        return int(self._sorted.searchsorted(value, "right") - self._sorted.searchsorted(value))

    def _digest(self, message: Message) -> bytes:
        at = message.at and (instant_of(message.at) if message.at.tzinfo else str(message.at))
        if message.known_by is not None:
            return _digest([message.known_by, at])
        content = message.keywords() | {"at": at, "metadata": message.metadata}
        if is_brief(message) and at is None and message.session_id is None:
            content["opening"] = self._opening  # nothing else tells this "yes" from another file's
        return _digest(content)


class Repeats:
    """Keeps the last of the records that share an id, or each import would swap them."""

    def __init__(self) -> None:
        self._ids, self._contents = array("Q"), array("Q")

    def note(self, message: Message) -> None:
        self._ids.append(_name(message))
        self._contents.append(_wording(message))

    def outdate(self, message: Message) -> bool:
        last = self._last.get(_name(message)) if self._last else None
        return last is not None and last != _wording(message)

    @cached_property
    def _last(self) -> dict[int, int]:
        ids, counts = np.unique(np.asarray(self._ids), return_counts=True)
        repeated = set(ids[counts > 1].tolist())
        return {
            id: one for id, one in zip(self._ids, self._contents, strict=True) if id in repeated
        }


def _stem(message: Message) -> str:
    """Return a key's stem: None for a word or two, or one forgotten "ok" would bar all others."""
    words = (message.body or message.text).casefold().split()
    size = len(" ".join(words).encode(errors="replace"))
    is_telling = len(words) >= _MIN_STEM_WORDS or size >= _MIN_STEM_BYTES
    return f"{_digest(words)[:8].hex()}/" if is_telling else ""


def _name(message: Message) -> int:
    return _abridged(_digest(message.id or message.key))


def _wording(message: Message) -> int:
    return _abridged(_digest([message.text, message.speaker, str(message.at), message.metadata]))


def _digest(content: object) -> bytes:
    return hashlib.blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=16).digest()


def _abridged(digest: bytes) -> int:
    return int.from_bytes(digest[:8])
