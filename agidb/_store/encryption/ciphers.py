"""Every call of `cryptography`: AES-256-GCM with random nonces, HKDF and Argon2id."""

import os
import unicodedata
from collections.abc import Iterable

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from agidb._base.key_files import KEY_BYTES, Secret

NONCE_BYTES = 12
OVERHEAD = NONCE_BYTES + 16
"""What sealing adds: the nonce before the ciphertext, and the tag after it."""

Bytes = bytes | memoryview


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
        return self.unseal_all([(sealed, place)])[0] if len(sealed) >= OVERHEAD else None

    def unseal_all(self, pairs: Iterable[tuple[Bytes, bytes]]) -> list[bytes | None]:
        decrypt = self._aead.decrypt
        found: list[bytes | None] = []
        for sealed, place in pairs:
            try:
                found.append(decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place))
            except InvalidTag:
                found.append(None)
        return found
