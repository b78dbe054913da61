"""Keys for messages that bring none, so that a second import finds the first one's episodes.

A key is the message's content and its number among identical messages. It does not depend on the
file's name or on line numbers, so a file may be renamed, edited and appended to.
"""

import hashlib
import json
from array import array
from collections import Counter

import numpy as np

from agidb._arguments.moments import instant_of
from agidb._exchange.message import Message


class Keys:
    """Show it every message with `note`, then ask for each one's key in the same order."""

    def __init__(self) -> None:
        self._opening: str | None = None
        self._noted = array("Q")  # eight bytes a message; counters are kept only for repeats
        self._repeated: set[int] | None = None
        self._seen: Counter[bytes] = Counter()

    def note(self, message: Message) -> None:
        if self._opening is None:
            self._opening = message.text[:1000]
        self._noted.append(_abridged(self._digest(message)))

    def key_of(self, message: Message) -> str:
        if self._repeated is None:
            digests, counts = np.unique(np.asarray(self._noted), return_counts=True)
            self._repeated = set(digests[counts > 1].tolist())
        digest = self._digest(message)
        if _abridged(digest) in self._repeated:
            self._seen[digest] += 1
        return f"import:{digest.hex()}:{self._seen[digest] or 1}"

    def _digest(self, message: Message) -> bytes:
        content = message.keywords()
        if at := message.at:
            content["at"] = instant_of(at) if at.tzinfo else at.isoformat()
        elif message.session_id is None:  # nothing else tells this "yes" from another file's
            content["opening"] = self._opening
        encoded = json.dumps(content, sort_keys=True).encode()
        return hashlib.blake2b(encoded, digest_size=16).digest()


def _abridged(digest: bytes) -> int:
    return int.from_bytes(digest[:8])
