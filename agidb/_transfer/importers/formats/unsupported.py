"""Files that are known and not read. As notes, some would lose their speakers and times."""

import re

from agidb.errors import InputError

_AS_JSON = "export it again as JSON"
_AS_TABLE = "convert it to CSV with Date, Speaker and Text columns"
_KNOWN = [
    (re.compile(pattern), name, remedy)
    for pattern, name, remedy in (
        (r"={20,}\nGuild: ", "Discord's export as text", _AS_JSON),
        (r"(?is:\s*<(?:!doctype html|html)\b)", "HTML", f"if it is a chat, {_AS_JSON}"),
        (r"(?s:\s*<\?xml.{0,300}<(?:!DOCTYPE )?en-export)", "Evernote's export", "use Markdown"),
        (r"\s*<\?xml", "XML", _AS_TABLE),
        (r"SQLite format 3\0", "an SQLite database", "export its messages as CSV or JSON"),
        (r"%PDF-", "PDF", "save it as text"),
        (r"\[LINE\] ", "LINE's chat history", _AS_TABLE),
        (r".*(?:KakaoTalk Chats|카카오톡 대화)\s*\n.*\d{4}", "KakaoTalk's export", _AS_TABLE),
        (r"From \S+ .*\d{4}\n[\w-]+: ", "a mailbox", _AS_TABLE),
        (r"(?:\[?[\d/ .T-]{0,12}\d:\d\d[\d:]*\]?\s+<\S{1,40}> .*\n){2}", "an IRC log", _AS_TABLE),
        (r"WEBVTT|1\n\d\d:\d\d:\d\d,\d+ --> ", "a subtitle track", _AS_TABLE),
        (
            r".{1,70}, \[\d[\d./-]{5,9},? \d\d?:\d\d.{0,6}\]\n",
            "text copied from Telegram",
            _AS_JSON,
        ),
    )
]


def refuse_known(opening: str) -> None:
    for pattern, name, remedy in _KNOWN:
        if pattern.match(opening):
            raise InputError(f"line 1: it is {name}, a format that is not supported; {remedy}")
