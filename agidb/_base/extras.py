"""Importing optional libraries, with an error that names the extra to install."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agidb.errors import Error


@contextmanager
def needs_extra(extra: str, raised: type[Exception] = Error) -> Iterator[None]:
    """Turn a failed import in the block into a `raised` that says what to install."""
    try:
        yield
    except ImportError as error:
        raise raised(
            f'this needs the {extra} extra ({error}); run: pip install "agidb[{extra}]"'
        ) from error


def import_extra(module: str, extra: str, raised: type[Exception] = Error) -> Any:
    """Import and return a module that needs an extra."""
    with needs_extra(extra, raised):
        return importlib.import_module(module)
