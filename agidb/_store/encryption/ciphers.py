"""Every call of `cryptography`: AES-256-GCM with random nonces, HKDF and Argon2id."""

import mmap
import os
import unicodedata

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from numpy.typing import NDArray

from agidb._base.key_files import KEY_BYTES, Secret
from agidb._kernel.sealed import decrypt_each

NONCE_BYTES = 12
OVERHEAD = NONCE_BYTES + 16
"""What sealing adds: the nonce before the ciphertext, and the tag after it."""

Bytes = bytes | memoryview
Source = bytes | mmap.mmap


def derive(secret: Secret, salt: bytes, purpose: str) -> bytes:
    """Derive a key. A passphrase first costs 64 MiB and three passes, as RFC 9106 advises."""
    if isinstance(secret, str):
        typed = unicodedata.normalize("NFKC", secret).encode(errors="surrogatepass")
        stretch = Argon2id(salt=salt, length=KEY_BYTES, iterations=3, lanes=1, memory_cost=1 << 16)
        secret = stretch.derive(typed)
    return HKDF(SHA256(), KEY_BYTES, salt, f"agidb {purpose}".encode()).derive(secret)


class Cipher:
    """Seals bytes for a `place`, which is authenticated with them and not stored."""

    def __init__(self, key: bytes) -> None:
        self._aead = AESGCM(key)

    def seal(self, data: Bytes, place: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)  # never the engine's `entropy`, which may be seeded
        return nonce + self._aead.encrypt(nonce, data, place)

    def unseal(self, sealed: Bytes, place: bytes) -> bytes | None:
        """Return None if it was altered, or sealed with another key or for another place."""
        if len(sealed) < OVERHEAD:
            return None
        try:
            return self._aead.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place)
        except InvalidTag:
            return None

    def unseal_each(
        self, source: Source, offsets: NDArray[np.int64], size: int, places: list[bytes]
    ) -> list[bytes | None]:
        """Unseal the `size` bytes at each offset. A recall does thousands, so the loop is in C."""
        decrypt = self._aead.decrypt
        return decrypt_each(decrypt, InvalidTag, source, offsets, NONCE_BYTES, size, places)
