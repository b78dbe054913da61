"""Telling when a user corrects the assistant, from the wording alone. English only."""

import re

_READ_CHARACTERS = 400  # a correction comes first; what follows may be pasted

_CORRECTION = re.compile(
    r"""
    ^\W*(?:(?:no+|nope|nah|wrong|incorrect|stop|wait)\s*(?:[,.!:;—–-]|$)
           (?!\s*(?:thanks|thank\ you|that's\ (?:all|fine|it|ok)|it's\ (?:fine|ok)))
         |no\ (?:no|not|don't|use|i|we|it|that|you)\b|not\ (?:that|this|like|there|quite)\b
         |actually\b(?!,?\ (?:that's|that\ is|looks)\ (?:fine|great|good|perfect))|correction\b)
    | \b(?:that|this|it)(?:'s|\ is|\ was)\ (?:still\ |all\ )?
        (?:wrong|incorrect|not\ (?:right|correct|true|what|how))
    | \b(?:that|this)\ isn't\ (?:right|correct|true|what|how)
    | \byou(?:'re|\ are)\ (?:wrong|mistaken)
    | \byou\ (?:forgot|missed|misunderstood|misread|broke|ignored|got\ (?:it|that|this)\ wrong
             |shouldn't\ have|should\ not\ have|(?:were|weren't)\ supposed\ to)
    | \bi\ (?:already\ |just\ )?(?:told\ you|said|meant|asked\ (?:you|for))\b
    | \bi\ didn't\ (?:ask|say|mean|want)
    | \b(?:undo|revert)\ (?:that|this|it|those)\b | \b(?:don't|never)\ do\ (?:that|this)
    | (?:^|[.!]\ )(?:please\ )?stop\ \w+ing\b
    | \b(?:we\ use|it's|it\ is|use|should\ be)\ [^\n.,]{1,40},\ not\ \w
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_correction(text: str) -> bool:
    return bool(_CORRECTION.search(text[:_READ_CHARACTERS].replace("’", "'")))
