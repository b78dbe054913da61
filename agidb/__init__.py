"""Long-term memory for AI agents: embedded, bi-temporal, and with no LLM in the read path."""

import importlib
from typing import TYPE_CHECKING

from agidb import errors
from agidb.errors import *  # noqa: F403

__version__ = "0.2.0"

_SUBMODULES = ("aio", "encryption", "extractors", "hdc", "media", "models", "time")
_ENGINE_NAMES = ("Engine", "open")

if TYPE_CHECKING:
    from agidb import aio as aio
    from agidb import encryption as encryption
    from agidb import extractors as extractors
    from agidb import hdc as hdc
    from agidb import media as media
    from agidb import models as models
    from agidb import time as time
    from agidb.engine import Engine as Engine
    from agidb.engine import open as open
    from agidb.types.exported import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Import a public name on first use, so NumPy, SQLite and the kernel load on demand."""
        if name in _SUBMODULES:
            return importlib.import_module(f"agidb.{name}")
        if name in _ENGINE_NAMES:
            return getattr(importlib.import_module("agidb.engine"), name)
        if name == "__all__" or name[0].isupper():
            types = importlib.import_module("agidb.types.exported")
            if name == "__all__":
                return [*_SUBMODULES, *_ENGINE_NAMES, *errors.__all__, *types.__all__]
            if name in types.__all__:
                return getattr(types, name)
        raise AttributeError(f"module 'agidb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
