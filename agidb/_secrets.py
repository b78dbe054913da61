"""Masking credentials in text. Every pattern is bounded or consumes what it scans, so is linear."""

import re
from collections.abc import Callable

MASK = "[secret]"

_PRIVATE_KEY = r"""
    (?P<secret>-----BEGIN[A-Z0-9 ]{0,40}PRIVATE\ KEY[A-Z ]{0,10}-----(?=.{0,300}?[A-Za-z0-9+/]{16})
    .*?(?:-----END[A-Z0-9 ]{0,60}-----|\Z))"""
_ISSUED_TOKEN = r"""
    (?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?P<secret>
        (?:gh[pousr]|github_pat|hf|npm|gsk|r8|whsec|sbp|pplx|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api
          |ntn|[sr]k_(?:live|test)|sb_secret|dckr_pat|lsv2_(?:pt|sk)|agidb)_[\w-]{16,}
      | (?:sk|xai|pplx|tvly|gl(?:pat|rt|dt|ptt)|xox[a-z]|xapp|pypi|GOCSPX|AGE-SECRET-KEY)-[\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | dapi[0-9a-f]{32}
      | (?:ya29|hv[sb]|SG)\.[\w-]{16,}(?:\.[\w-]+)*
      | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
      | \d{8,10}:AA[\w-]{30,})"""
_WEBHOOK = r"""
    (?:hooks\.slack\.com/(?:services|workflows)|discord(?:app)?\.com/api/webhooks)/
    (?P<secret>[\w/-]{16,})"""
_URL_PASSWORD = r"""
    ://[^\s/:"]{0,200}+:(?!\d{1,5}(?:[/?\#]|[,;)]\W))
    (?P<secret>[^\s@"]{1,512}+(?:@[^\s@/"]{1,64}+){0,4})@"""
_URL_TOKEN = r"://(?P<secret>[\w-]{20,512}+)@"
_HEADER = r"""
    \b(?:authorization["']?\ ?[:=]\ ?["']?(?:basic|bearer|token|bot|apikey)\ +)
    (?P<secret>[\w.~+/=|:-]+)"""
_BEARER = r"""\b(?:bearer\ +|authorization["']?\ ?[:=]\ ?["']?)(?P<secret>[\w.~+/=-]{8,})"""
_COOKIE = r"""\bcookie:\ ?(?P<secret>[\w.-]{1,80}+=[^\n"']+)"""
_COMMAND = r"""
    \b(?:curl\b[^\n]{0,300}?\ (?:-u|--user)[ =]?["']?[^\s:]{1,80}+:
      |(?:mysql|mariadb)\w{0,8}\ [^\n]{0,200}?(?<=\ )(?-i:-p)|sshpass\ -p\ ?)
    ["']?(?P<secret>[^\s"']+)"""

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw)|(?<=_)pass)"
_KEY = r"""
    (?:secret|token|credentials?|(?<=_)auth|(?<=[?&])(?:key|sig|signature)
      |(?:api|access|secret|private|account|client|encryption|signing|master|audit|licen[cs]e)
       [-_ ]?key(?:[-_]base)?|(?<=_)key)"""
_ASSIGNED = (
    r"""(?:\\?["'`\]*]){0,3}[ \t]{0,40}(?::\ ?str\ ?=|=>|:=|=(?!=)|:|：)(?:\*\*)?[ \t]{0,40}"""
)
# As in PASSWORD_PROD, but not PASSWORD_FILE.
_VARIANT = r"(?-i:_(?!FILE|PATH|UR[IL]|M(?:IN|AX)|LEN|NAME|TTL|EXPIR|LIMIT)[A-Z0-9]{1,20}+){0,2}"
# Quoted, perhaps inside another string, or else up to a space and without closing punctuation.
_VALUE = r"""
    (?P<quote>\\?["']|`(?![\s,.])|[“‘])?
    (?P<secret>(?(quote)(?:(?!(?P=quote))(?:\\.|[^\n”’]))++
                       |[^\s"'`]*(?:[^\s"'`.,;)\]}]|["'`]\w\S*)))"""
# The rest of a table's cell, and a next one that holds a single word, but no type like CHAR(60).
_NEXT_CELL = r"""
    [`*:]{0,3}[ \t]{0,80}\|[ \t]{0,80}[`*]{0,2}+(?![a-z]{1,12}\(\d{1,5}\))
    (?P<secret>[^\s|`]{6,512}?)[`*]{0,2}[ \t]{0,80}+(?=\||\r?\n|\Z)"""

_STANDS_FOR_ONE = re.compile(
    r"\$[A-Z_]+|\$\{\w+\}?|\$(?:\(|\{\{).*|%\w+%|<[A-Za-z_-]+>?|\{\{.*|\{\w+\}?|[*.…•x]+|[|>]-?|\[secret\]?"
    r"|(?:os\.environ|process\.env)\b.*"
)
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]*[(\[](?:[A-Za-z_.]*)|(?:self|this|args|config|settings)\.[a-z_.]+"
    r"|str|[Ss]tring|bytes|None|null|nil|undefined|[Tt]rue|[Ff]alse|password"
)


def _any(hit: re.Match[str]) -> bool:
    return True


def _random(hit: re.Match[str]) -> bool:
    """Unlike `sk-learn-compatible-models` or `hf_hub_download_options`."""
    return bool(re.search(r"\d|[A-Z]|[a-z]{16}", hit["secret"]))


def _literal(hit: re.Match[str]) -> bool:
    """Not a placeholder, nor code that fetches the value."""
    value = hit["secret"]
    is_code = not hit.groupdict().get("quote") and _CODE.fullmatch(value)
    return not (is_code or _STANDS_FOR_ONE.fullmatch(value))


def _no_word(hit: re.Match[str]) -> bool:
    """In prose, "the password is wrong" gives none away."""
    is_word = re.fullmatch(r"[A-Za-z][a-z]*(?:[-'’][a-z]+)*[?:]?", hit["secret"])
    return _literal(hit) and bool(hit.groupdict().get("quote") or not is_word)


def _key_like(hit: re.Match[str]) -> bool:
    """Tokens and keys are also things that parsers and tables have."""
    value, name = hit["secret"], hit["name"]
    looks_random = len(value) >= 8 and bool(re.search(r"\d|[a-z][A-Z]\w*[A-Z]|[A-Za-z]{20}", value))
    if name == "key":
        return _literal(hit) and looks_random and len(value) >= 16
    stands_alone = bool(hit["quote"]) or hit.string[hit.end() : hit.end() + 1] in "\r\n"
    is_setting = hit.string[hit.end("name")] == "=" or (name.lower() != "token" and stands_alone)
    is_variable = name.isupper() and bool(hit["quote"])
    return _literal(hit) and (looks_random or (name != "KEY" and (is_setting or is_variable)))


def _mixed(hit: re.Match[str]) -> bool:
    """With so weak a label, only letters and digits together tell."""
    return _literal(hit) and bool(re.match(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z]).{6}", hit["secret"]))


def _in_row(hit: re.Match[str]) -> bool:
    """Unlike `cat password | base64`."""
    line = hit.string[max(hit.start() - 200, 0) : hit.start()].rpartition("\n")[2]
    return line.lstrip().startswith("|")


_PROSE = re.VERBOSE | re.IGNORECASE
_RULES: tuple[tuple[str, int, Callable[[re.Match[str]], bool]], ...] = (
    (_PRIVATE_KEY, re.VERBOSE | re.DOTALL, _any),
    (_ISSUED_TOKEN, re.VERBOSE | re.ASCII, _random),
    (_WEBHOOK, _PROSE, _any),
    (_URL_PASSWORD, _PROSE, _literal),
    (_URL_TOKEN, _PROSE, _random),
    (_HEADER, _PROSE, _literal),
    (_BEARER, _PROSE, lambda hit: len(hit["secret"]) >= 20 or _no_word(hit)),
    (_COOKIE, _PROSE, _any),
    (_COMMAND, _PROSE, _literal),
    (_PASSWORD + _VARIANT + _ASSIGNED + _VALUE, _PROSE, _literal),
    (f"(?P<name>{_KEY}{_VARIANT}){_ASSIGNED}{_VALUE}", _PROSE, _key_like),
    (_PASSWORD + _VARIANT + _NEXT_CELL, _PROSE, lambda hit: _in_row(hit) and _no_word(hit)),
    (_KEY + _VARIANT + _NEXT_CELL, _PROSE, lambda hit: _in_row(hit) and _mixed(hit)),
    (rf"--[a-z-]{{0,20}}(?:password|token|secret|api-key)\ (?!-){_VALUE}", _PROSE, _no_word),
    (
        rf"""(?:{_PASSWORD}|(?:api|secret|access)\ (?:key|token))
        (?:(?:\ (?:for|of|on)(?:\ \S{{1,40}}+){{1,4}}?)?\ (?:is|was|to)(?:\ now)?:?)\ {_VALUE}""",
        _PROSE,
        _no_word,
    ),
    (rf"\b(?:pass(?:words?|wd)?:\s{{1,20}}|pass(?:word|wd)\ ){_VALUE}", _PROSE, _mixed),
    (r"\b(?:token|secret|key)(?:\ is)?\ [`\"']?(?P<secret>[\w+/=-]{20,})", _PROSE, _mixed),
    (
        r"<(?:password|secret|token|api_?key)>(?P<secret>[^<\s][^<\n]*+)</",
        _PROSE,
        _literal,
    ),
)


def masked(text: str) -> str:
    """The text with `MASK` in place of each credential. What names the credential stays."""
    for pattern, flags, is_secret in _RULES:
        kept, end = [], 0
        for hit in re.finditer(pattern, text, flags):
            if is_secret(hit):
                kept.append(text[end : hit.start("secret")])
                end = hit.end("secret")
        text = MASK.join([*kept, text[end:]])
    return text
