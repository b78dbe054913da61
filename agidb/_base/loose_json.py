"""Reading values from JSON whose shape is not promised. A value of the wrong type is empty."""

import json
import re
from typing import Any


def well_formed(text: str) -> str:
    """Replace half emojis, which JavaScript leaves and UTF-8 cannot hold."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def text_of(value: object) -> str:
    return well_formed(value).strip() if isinstance(value, str) else ""


def texts_in(content: object) -> list[str]:
    """Return the texts of a string, of a block, or of a list of blocks."""
    blocks = content if isinstance(content, list) else [content]
    found = (one.get("text") if isinstance(one, dict) else one for one in blocks)
    return [*filter(None, map(text_of, found))]


def dict_of(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def dicts_in(value: object) -> list[dict[str, Any]]:
    return [one for one in list_of(value) if isinstance(one, dict)]


def parsed(text: object) -> dict[str, Any] | None:
    """Return the object in a JSON text, or None if it holds none."""
    try:
        value = json.loads(text) if isinstance(text, str | bytes) else text
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
