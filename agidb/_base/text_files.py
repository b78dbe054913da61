"""Small texts as editors and shells save them."""

import codecs


def decoded(saved: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 after a byte order mark, as PowerShell's `>` writes. No mark is kept."""
    is_wide = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return saved.decode("utf-16" if is_wide else "utf-8-sig", errors)
