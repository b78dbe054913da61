"""A team's bearer tokens. Each alone decides what its holder can reach. Only its hash is kept."""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agidb import ConflictError, InputError, LimitError, NotFoundError, StoreError
from agidb._base.atomic_write import replace_file, retry_on_windows, sync_folder
from agidb.mcp.access import Access, Right, Scope

_FORMAT = 1
_LOCK_TIMEOUT_S = 30
_MAX_READ_NAMESPACES, _MAX_LABEL_CHARACTERS = 63, 200
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# Lower case only, so that two tenants never share a folder on a disk that ignores case.
_TENANT = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\Z)[a-z0-9][a-z0-9_-]{0,62}")


@dataclass(frozen=True, slots=True)
class BearerToken:
    """What a token grants. Its `id` is no secret."""

    id: str
    name: str
    tenant: str
    namespace: str
    """The namespace that it reads and, unless it is `read_only`, writes."""
    read_namespaces: tuple[str, ...]
    user: str | None
    read_only: bool
    may_unlearn: bool
    created_at: datetime
    expires_at: datetime | None

    def __post_init__(self) -> None:
        """Validate the fields, also of a token read from the file, which may have been edited."""
        if not _TENANT.fullmatch(self.tenant):
            raise InputError(
                f"{self.tenant!r:.80} cannot name a tenant's folder on every system; use up to 63 "
                "of a-z, 0-9, - and _, starting with a letter or a digit"
            )
        labels = [("name", self.name), *[("user", self.user)] * (self.user is not None)]
        labels += [("namespace", one) for one in (self.namespace, *self.read_namespaces)]
        for what, label in labels:
            _check_label(what, label)
        if len(self.read_namespaces) > _MAX_READ_NAMESPACES:
            raise LimitError(f"a token reads at most {_MAX_READ_NAMESPACES} other namespaces")
        if not isinstance(self.read_only, bool) or not isinstance(self.may_unlearn, bool):
            raise InputError("read_only and may_unlearn must each be true or false")
        if self.read_only and self.may_unlearn:
            raise InputError("a read-only token cannot unlearn; leave out one of the two")


class Tokens:
    """The tokens under a root folder. Any number of processes may read and edit them at once."""

    def __init__(
        self,
        root: str | os.PathLike[str],
        *,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.root = Path(root).expanduser().resolve()
        self.file = self.root / "tokens.json"
        self._clock = clock
        self._parsed: tuple[bytes | None, dict[str, BearerToken]] = (None, {})

    def create(
        self,
        name: str,
        *,
        tenant: str = "default",
        namespace: str | None = None,
        read_namespaces: Iterable[str] = (),
        user: str | None = None,
        read_only: bool = False,
        may_unlearn: bool = False,
        lifetime: timedelta | None = None,
    ) -> tuple[str, BearerToken]:
        """Create a token, and return its secret, just once. It writes to `name` by default."""
        own, now = name if namespace is None else namespace, self._clock().replace(microsecond=0)
        if isinstance(read_namespaces, str):
            raise InputError("read_namespaces must be a list of names")
        token = BearerToken(
            id=f"token_{secrets.token_hex(6)}",
            name=name,
            tenant=tenant,
            namespace=own,
            read_namespaces=tuple(sorted({*read_namespaces} - {own})),
            user=user,
            read_only=read_only,
            may_unlearn=may_unlearn,
            created_at=now,
            expires_at=None if lifetime is None else now + lifetime,
        )
        secret = f"agidb_{secrets.token_urlsafe(32)}"
        with self._editing() as tokens:
            tokens[_hashed(secret)] = token
        return secret, token

    def all(self) -> list[BearerToken]:
        """List the tokens, oldest first, including those that have expired."""
        return list(self._read().values())

    def revoke(self, which: str) -> BearerToken:
        """Revoke a token by id, name or secret. A running server starts no more of its calls."""
        self._named(self._read(), which)  # so that a mistyped root is not created
        with self._editing() as tokens:
            return tokens.pop(self._named(tokens, which))

    def verify(self, secret: str) -> BearerToken | None:
        token = self._read().get(_hashed(secret))
        return None if token is None or self.has_expired(token) else token

    def has_expired(self, token: BearerToken) -> bool:
        return token.expires_at is not None and token.expires_at <= self._clock()

    def access(self, token: BearerToken) -> Access:
        """Return all that a remote caller can reach, decided from the token and nothing else."""
        store = self.root / "tenants" / f"{token.tenant}.agidb"
        scope = Scope(store, token.namespace, token.read_namespaces, token.user, token.read_only)
        rights = Right.READ if token.read_only else Right.READ | Right.WRITE
        return Access(
            scope,
            rights | Right.UNLEARN if token.may_unlearn else rights,
            token.name,
            is_current=lambda: token in self.all() and not self.has_expired(token),
        )

    def _named(self, tokens: dict[str, BearerToken], which: str) -> str:
        hashed = _hashed(which)
        found = [key for key, one in tokens.items() if key == hashed or which in (one.id, one.name)]
        if not found:  # `which` may be a secret, so it is not repeated
            raise NotFoundError(f"{self.file} has no such token; `agidb token list` shows them")
        if len(found) > 1:
            ids = ", ".join(f"{tokens[key].id} ({tokens[key].tenant})" for key in found)
            raise ConflictError(f"several tokens are named {which!r}; give one id of {ids}")
        return found[0]

    def _read(self) -> dict[str, BearerToken]:
        """Read the file every time, as its time of change is too coarse to trust."""
        try:
            saved = retry_on_windows(self.file.read_bytes)
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise StoreError(f"{self.file} cannot be read ({error.strerror}); check it") from error
        before, tokens = self._parsed
        if saved != before:
            tokens = _decoded(saved, self.file)
            self._parsed = saved, tokens
        return tokens

    @contextmanager
    def _editing(self) -> Iterator[dict[str, BearerToken]]:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with FileLock(self.root / "tokens.lock", timeout=_LOCK_TIMEOUT_S, mode=0o600):
                tokens = dict(self._read())
                yield tokens
                _save(self.file, _encoded(tokens))
        except Timeout:
            raise StoreError(f"another process is editing {self.file}; try again") from None


def _check_label(what: str, label: object) -> None:
    plain = isinstance(label, str) and not _CONTROL.search(label) and label == label.strip()
    if not plain or not 0 < len(str(label)) <= _MAX_LABEL_CHARACTERS:
        raise InputError(
            f"the {what} {label!r:.80} must be one line of 1 to {_MAX_LABEL_CHARACTERS} "
            "characters, with no space at either end"
        )


def _hashed(secret: str) -> str:
    """Hash a secret. It is 256 random bits, so a quick hash with no salt is enough."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _encoded(tokens: dict[str, BearerToken]) -> bytes:
    rows = [{**asdict(token), "sha256": hashed} for hashed, token in tokens.items()]
    saved = json.dumps({"format": _FORMAT, "tokens": rows}, indent=2, default=datetime.isoformat)
    return f"{saved}\n".encode()


def _decoded(saved: bytes, file: Path) -> dict[str, BearerToken]:
    try:
        content = json.loads(saved)
        if content["format"] != _FORMAT:
            raise ValueError("it is of another version of agidb")
        return {row.pop("sha256"): _token(row) for row in content["tokens"]}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise StoreError(
            f"{file} is damaged ({cause}); mend it, or delete it and create the tokens again"
        ) from error


def _token(row: dict[str, Any]) -> BearerToken:
    if not isinstance(row["read_namespaces"], list):
        raise TypeError("read_namespaces is not a list")
    row["read_namespaces"] = tuple(row["read_namespaces"])
    for name in ("created_at", "expires_at"):
        row[name] = None if row[name] is None else datetime.fromisoformat(row[name]).astimezone(UTC)
    return BearerToken(**row)


def _save(file: Path, content: bytes) -> None:
    replace_file(file, content, 0o600)
    with suppress(OSError):  # so that a revocation outlasts a power cut
        sync_folder(file.parent)
