"""Looking into a store's files, and a small story to fill one with."""

import os
from contextlib import closing

import apsw
import numpy as np
import pytest
from decrypting import ENCRYPTED, keys_for, readable

from agidb._encode.lexical import LexicalEncoder
from agidb._kernel.slots import ROW, SEGMENT_SLOTS
from agidb._store.encryption.key_ring import database_uri
from agidb._store.encryption.sealed_files import slot_offsets

KEY_FILES = ["keys.json", "keys.lock"] * ENCRYPTED
plain_only = pytest.mark.skipif(
    ENCRYPTED, reason="it makes its own keys, or reads a plain store's files"
)

SECRET = "Zebulon Quixwright hides the xylograph in the vestry on 9 March 2024"
STORY = [
    {"text": "I live in Lisbon", "at": "2024-01-10", "session_id": "a", "speaker": "Ana"},
    {"text": SECRET, "session_id": "a", "speaker": "Zebulon", "source": "secret"},
    {"text": "The kayak is blue", "session_id": "b", "metadata": {"kind": "gear"}},
    {"text": "The dentist is on 3 May 2024", "session_id": "a", "source": "diary"},
    {"text": "ferry harbour " * 40 + "lighthouse", "session_id": "b", "source": "diary"},
    {"text": "I moved to Berlin", "at": "2024-04-10", "session_id": "a", "speaker": "Ana"},
    {"text": "The boiler leaks", "session_id": "b"},
]
QUESTIONS = [
    ("where does Ana live?", {}),
    ("what happens on 3 May 2024?", {}),
    ("lighthouse", {"source": "diary"}),
    ("kayak", {"where": {"kind": "gear"}}),
    ("xylograph in the vestry", {}),
    ("the bioler", {"session_id": "b"}),
]


class OtherEncoder:
    """Signs unlike the lexical one, and calls `on_encode` with the words of each call."""

    name, dimensions = "other", 96

    def __init__(self, on_encode=lambda words: None):
        self.on_encode, self._hashed = on_encode, LexicalEncoder(self.dimensions)

    def encode(self, words):
        self.on_encode(words)
        return self._hashed.encode(words)


def answers(db):
    """All that the story's questions show of a store, apart from its ids."""
    recalls = (db.recall(cue, **filters) for cue, filters in QUESTIONS)
    found = [[(m.text, round(m.confidence, 5), m.superseded) for m in r.matches] for r in recalls]
    return [episode.text for episode in db.between()], found


def execute(path, sql):
    with closing(connect(path)) as connection:
        return connection.execute(sql).get


def connect(path):
    flags = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    return apsw.Connection(database_uri(path / "meta.sqlite", keys_for(path)), flags)


def offset_of(slot, part):
    """Where the "row", "prefix" or "detail" of a slot in the first segment lies in its file."""
    start, width = {"row": (0, ROW.itemsize), "prefix": (64, 128), "detail": (192, 1024)}[part]
    if ENCRYPTED:
        return slot_offsets(np.array([slot]))[0] + 12 + start
    return SEGMENT_SLOTS * start + slot * width


def in_database(db, text):
    """Where a text lies in the database's file. Close the store first."""
    return readable(db.path / "meta.sqlite").index(text)


def signature_file(db):
    *earlier, file = sorted((db.path / "signatures").iterdir())
    assert not earlier or os.name == "nt"  # where one stays for as long as any engine maps it
    return file


def slots_in(db):
    """The signature file's bytes or, since no two seals are alike, what its slots decrypt to."""
    if not ENCRYPTED:
        return signature_file(db).read_bytes()
    with db._context.read(signatures=True) as snapshot:
        slots = np.arange(snapshot.slot_count, dtype=np.uint32)
        columns = (snapshot.slots.rows(slots), *snapshot.slots.signatures(slots))
        return b"".join(column.tobytes() for column in columns)


def skip_on_windows():
    """For damage to the signature file of an open store, which Windows itself prevents."""
    if os.name == "nt":
        pytest.skip("Windows neither removes nor shortens a file that is mapped")


def lose(file):
    skip_on_windows()
    file.unlink()


def shorten(file, size):
    skip_on_windows()
    os.truncate(file, size)


def signature_of(db, slot):
    """A slot's prefix and the start of its detail, from the first segment."""
    data = readable(signature_file(db))
    return [data[offset_of(slot, "prefix") :][:128], data[offset_of(slot, "detail") :][:64]]


def files_holding(path, needles):
    """Close the store's engines first: reading its database would drop their locks."""
    contents = {file.name: readable(file) for file in path.rglob("*") if file.is_file()}
    return sorted(name for name, data in contents.items() if any(one in data for one in needles))


def flip(path, offset, mask=0xFF):
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ mask]))
