"""What a holder of the key can read in a store's files, live or not, under `--encrypted`.

Erasure must leave nothing for them either. agidb is imported late, so that a child starts quickly.
"""

import os
from pathlib import Path

KEY_FILE = os.environ.get("AGIDB_KEY_FILE")
ENCRYPTED = bool(KEY_FILE)

_PAGE, _RESERVED, _WAL_HEADER, _FRAME_HEADER = 4096, 32, 32, 24


def keys_for(path):
    """The keys of the store that `path` is or lies in, or None."""
    store = next((at for at in (path, *path.parents) if (at / "keys.json").exists()), None)
    if not (store and ENCRYPTED):
        return None
    from agidb._base.key_files import checked_secret
    from agidb._store.encryption import key_ring

    return key_ring.unlock(store, checked_secret(Path(KEY_FILE)))


def readable(file):
    """A file's bytes, with all that can be decrypted put in the place of its ciphertext."""
    data = bytearray(file.read_bytes())
    if keys := keys_for(file):
        if file.parent.name == "signatures":
            _open_slots(data, keys)
        elif file.name.endswith((".sqlite", ".sqlite-wal")):
            key = keys.subkey("database" if file.name.startswith("meta") else "code graph")
            for start, number in _pages(data, is_log=file.name.endswith("-wal")):
                _open_page(data, start, number, key)
    return bytes(data)


def _pages(data, is_log):
    if not is_log:
        return [(start, start // _PAGE + 1) for start in range(0, len(data) - _PAGE + 1, _PAGE)]
    starts = range(_WAL_HEADER + _FRAME_HEADER, len(data) - _PAGE + 1, _FRAME_HEADER + _PAGE)
    return [(at, int.from_bytes(data[at - _FRAME_HEADER :][:4])) for at in starts]


def _open_page(data, start, number, key):
    """The page format of SQLite3 Multiple Ciphers' ChaCha20 scheme, without its tag."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

    def stream(key, counter, text):
        state = (counter % 2**32).to_bytes(4, "little") + nonce[:12]
        return Cipher(algorithms.ChaCha20(key, state), None).decryptor().update(text)

    end = start + _PAGE - _RESERVED
    nonce = bytes(data[end : end + 16])
    counter = int.from_bytes(nonce[12:], "little") ^ number
    start += 24 * (number == 1)
    data[start:end] = stream(stream(key, counter, bytes(64))[32:], counter + 1, data[start:end])


def _open_slots(data, keys):
    import numpy as np

    from agidb._store.encryption import sealed_files as layout

    cipher, segment = layout.SlotCipher(keys, bytes(data[layout.SALT])), 0
    while layout.summary_offset(segment) < len(data):
        slots = np.arange(1024 * segment, 1024 * (segment + 1))
        offsets = layout.slot_offsets(slots)
        sealed = bytes(data).ljust(layout.summary_offset(segment), b"\0")
        for at, slot in zip(offsets, cipher.open_slots(slots, sealed, offsets), strict=True):
            data[at + 12 : at + 12 + layout.SLOT_BYTES] = slot or bytes(layout.SLOT_BYTES)
        at = layout.summary_offset(segment)
        summary = cipher.open_summary(segment, bytes(data[at : at + layout.SEALED_SUMMARY])) or b""
        data[at : at + len(summary)] = summary
        segment += 1
