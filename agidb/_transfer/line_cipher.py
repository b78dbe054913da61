"""Encrypting a vault line by line, so that its files can be appended to, merged and purged."""

import base64
import hashlib
import re
from typing import TYPE_CHECKING

from agidb._base.key_files import Secret

if TYPE_CHECKING:
    from agidb._store.encryption.ciphers import Cipher

_SEALED = re.compile(rb'\{"type":"sealed","salt":"([0-9a-f]{32})","data":"((?:[\w+/=]{4})+)"\}')
_MAX_SALTS = 256  # each costs a passphrase's derivation


class LineCipher:
    """Each line carries its device's salt, so devices need share nothing but the key."""

    def __init__(self, secret: Secret | None, plain: bool, folder: str, device: str) -> None:
        self._secret, self._place = secret, folder.encode()
        self._salt = hashlib.sha256(f"{folder}/{device}".encode()).hexdigest()[:32].encode()
        self._ciphers: dict[bytes, Cipher] = {}
        self.is_plain = plain or secret is None

    def seal(self, line: bytes) -> bytes:
        return line if self.is_plain else self._sealed(line)

    def key_check(self) -> str:
        """Return a text by which `has_key_of` knows this key, and which does not give it away."""
        return self._sealed(b"key").decode()

    def has_key_of(self, check: str) -> bool:
        return self.unseal(check.encode()) == b"key"

    def _sealed(self, line: bytes) -> bytes:
        if not (cipher := self._cipher(self._salt)):
            return line
        data = base64.b64encode(cipher.seal(line, self._place))
        return b'{"type":"sealed","salt":"%b","data":"%b"}' % (self._salt, data)

    def unseal(self, line: bytes) -> bytes | None:
        """Return a line's content, or None if it has another key, or none where one is required."""
        if not (sealed := _SEALED.fullmatch(line)):
            return line if self.is_plain else None
        cipher = self._cipher(sealed[1])
        try:
            return cipher.unseal(base64.b64decode(sealed[2]), self._place) if cipher else None
        except ValueError:
            return None

    def _cipher(self, salt: bytes) -> "Cipher | None":
        if self._secret and salt not in self._ciphers and len(self._ciphers) < _MAX_SALTS:
            from agidb._store.encryption.ciphers import Cipher, derive

            self._ciphers[salt] = Cipher(
                derive(self._secret, bytes.fromhex(salt.decode()), "vault")
            )
        return self._ciphers.get(salt)
