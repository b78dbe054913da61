"""Bytes become text."""

import io

import pytest

from agidb._base.text_files import WINDOWS, decode, open_text

TEXTS = [
    *("", "é", "£5", "naïve", "ab é", "Zoë paid €5", "It’s “fine” — ok…", "ÀÉÎ ñ ¿qué?", "+AGE-"),
    *(
        "a\x1b[0m é\x1a",
        '<meta charset="windows-1252"> é',
        "# coding: cp1252\né",
        "# coding: utf-8\né.",
    ),
    *("plain words\n" * 30_000 + "café", "x" * 65_535 + "é and on", "é" + "x" * 131_069 + "é."),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", TEXTS, ids=lambda text: ascii(text[:16]))
def test_short_and_nearly_ascii_texts_are_read_rightly(text, encoding):
    data = text.encode(encoding)
    assert decode(data, WINDOWS) == open_text(io.BytesIO(data), WINDOWS).read() == text


def test_an_8_bit_text_is_refused_unless_it_is_allowed():
    with pytest.raises(UnicodeDecodeError):
        decode("a café".encode("cp1252"))
