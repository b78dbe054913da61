"""The command line that a client or a hook is to run."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from agidb.integrations.hooks.process import THIS_PROGRAM

STORE_OPTIONS = ("db", "key-file", "namespace", "encoder", "timezone", "user", "secrets")

# Clients start servers with few variables. These name places, and hold no secret.
_CARRIED = (
    "AGIDB_MODELS",
    "AGIDB_AUDIT_KEY_FILE",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HUGGINGFACE_HUB_CACHE",
    "XDG_CACHE_HOME",
)


@dataclass(frozen=True, slots=True)
class Launch:
    portable: bool
    """True in a file that may be committed: `agidb` from the PATH, and nothing of this machine."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The store's options, such as {"db": "memory.agidb"}."""
    server_flags: tuple[str, ...] = ()
    """What the user has added to `agidb mcp`, such as --read-only."""

    def inheriting(self, earlier: Sequence[str]) -> Self:
        """Keep an earlier launch's store and restrictions when installing again."""
        options, flags, words = {}, [], iter(earlier[earlier.index("mcp") + 1 :])
        for word in words:
            name, equals, value = word.removeprefix("--").partition("=")
            if word.startswith("--") and name in STORE_OPTIONS:
                options[name] = value if equals else next(words, "")
            elif word != "--project":
                flags.append(word)
        added = [flag for flag in self.server_flags if flag not in flags]
        return replace(self, options={**options, **self.options}, server_flags=(*flags, *added))

    def words(self, *command: str) -> list[str]:
        program = ("agidb",) if self.portable else THIS_PROGRAM
        options = dict(self.options)
        if store := options.get("db") or (not self.portable and os.environ.get("AGIDB_PATH")):
            options = {**options, "db": self._place(store)}
        if key := options.get("key-file"):  # as a flag: Gemini CLI drops variables with KEY
            options["key-file"] = self._place(key)
        flags = [word for name, value in sorted(options.items()) for word in (f"--{name}", value)]
        return [*program, *command, *flags]

    def shell(self, *command: str) -> str:
        """Quote the command for a POSIX shell, which Claude Code and Git also use on Windows."""
        return shlex.join(self.words(*command))

    def environment(self) -> dict[str, str]:
        carried = () if self.portable else _CARRIED
        return {name: self._place(os.environ[name]) for name in carried if os.environ.get(name)}

    def _place(self, path: str) -> str:
        """Return a path that is not relative, since a client starts its servers anywhere."""
        whole = Path(os.path.abspath(os.path.expanduser(path)))
        if self.portable:
            with suppress(ValueError):
                return f"~/{whole.relative_to(Path.home()).as_posix()}"
        return str(whole)
