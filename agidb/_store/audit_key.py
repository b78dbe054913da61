"""The secret key of the audit log's HMACs, from the caller or the environment."""

import hmac
import os

from agidb._base.text_files import decode
from agidb.errors import InputError

_KEY_VARIABLE = "AGIDB_AUDIT_KEY"
_KEY_FILE_VARIABLE = "AGIDB_AUDIT_KEY_FILE"
_MIN_KEY_BYTES, _MAX_KEY_BYTES = 16, 4096


class AuditKey:
    """A secret that authenticates audit entries. Only its `id` is ever stored."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.id = self.hmac_of("agidb audit key")[:16]

    def hmac_of(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(), "sha256").hexdigest()


def checked_key(given: object) -> AuditKey | None:
    secret = _key_from_environment() if given is None else given
    if secret is None:
        return None
    if isinstance(secret, str):
        secret = secret.strip().encode(errors="surrogatepass")
    if not isinstance(secret, bytes):
        raise InputError(f"audit_key must be a str or bytes, not {type(secret).__name__}")
    if not _MIN_KEY_BYTES <= len(secret) <= _MAX_KEY_BYTES:
        raise InputError(
            f"the audit key has {len(secret):,} bytes, and needs {_MIN_KEY_BYTES} to "
            f"{_MAX_KEY_BYTES:,}; make one with `openssl rand -hex 32`"
        )
    return AuditKey(secret)


def _key_from_environment() -> str | None:
    secret, path = os.environ.get(_KEY_VARIABLE), os.environ.get(_KEY_FILE_VARIABLE)
    if secret and path:
        raise InputError(f"both {_KEY_VARIABLE} and {_KEY_FILE_VARIABLE} are set; unset one")
    if not path:
        return secret or None
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return decode(file.read(4 * _MAX_KEY_BYTES))
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"the audit key in {path} cannot be read ({error}); "
            f"set {_KEY_FILE_VARIABLE} to a text file that holds only the key"
        ) from error
