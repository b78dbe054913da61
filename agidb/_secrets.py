"""Masking credentials in text. Every pattern is bounded or consumes what it scans, so is linear."""

import re
from collections.abc import Callable, Iterator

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

_LABEL = r"(?i)pass|pw|secret|token|key"
_PASSWORDS = rf"(?i)(?:[\w-]{{1,30}}[ _]){{0,2}}{_PASSWORD}s?"
_KEYS = rf"(?ix)(?:[\w-]{{1,30}}[ _]){{0,2}}{_KEY}s?"
_NO_VALUE = r"(?i)\W*|yes|no|none|null|n/a|true|false|required|optional|[a-z]+\(\d+\)"
_PADDING = ' \t\r`*"'
_LONGEST_HEADER = 2000

_WORD = r"[A-Za-z][a-z]*(?:[-'’][a-z]+)*[?:]?"
_LETTERS_AND_DIGITS = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z]).{6}")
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
    is_word = re.fullmatch(_WORD, hit["secret"])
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
    return _literal(hit) and bool(_LETTERS_AND_DIGITS.match(hit["secret"]))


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
    text = "\n".join(_masked_columns(text.split("\n")))
    for pattern, flags, is_secret in _RULES:
        kept, end = [], 0
        for hit in re.finditer(pattern, text, flags):
            if is_secret(hit):
                kept.append(text[end : hit.start("secret")])
                end = hit.end("secret")
        text = MASK.join([*kept, text[end:]])
    return text


def _masked_columns(lines: list[str]) -> Iterator[str]:
    """In a table the label is a column's heading, far from the values."""
    table = None
    for line in lines:
        row = table.masked(line) if table else None
        if row is None:
            table = _Table.headed_by(line)
        yield line if row is None else row


class _Table:
    """With bars, tabs, commas or semicolons. It ends at a line with another number of cells."""

    def __init__(self, separator: str, headings: list[str]) -> None:
        self._separator, self._width = separator, len(headings)
        self._passwords = {at for at, one in enumerate(headings) if re.fullmatch(_PASSWORDS, one)}
        self._keys = {at for at, one in enumerate(headings) if re.fullmatch(_KEYS, one)}
        self._is_ruled = False

    @classmethod
    def headed_by(cls, line: str) -> "_Table | None":
        separator = next((one for one in "|\t;," if one in line), None)
        if not separator or len(line) > _LONGEST_HEADER or not re.search(_LABEL, line):
            return None
        cells = _cells(line, separator)
        # Prose and code put a space after a comma.
        if separator in ",;" and any(not cell or cell[0].isspace() for cell in cells):
            return None
        table = cls(separator, [cell.strip(_PADDING) for cell in cells])
        return table if table._passwords or table._keys else None

    def masked(self, line: str) -> str | None:
        """None if the line is not a row of this table."""
        if "--" in line and not line.strip("-+|:= \t\r"):
            self._is_ruled = True
            return line
        cells = _cells(line, self._separator)
        if len(cells) != self._width:
            return None
        for at in self._passwords | self._keys:
            if self._is_secret(value := cells[at].strip(_PADDING), at):
                cells[at] = cells[at].replace(value, MASK, 1)
        return self._separator.join(cells)

    def _is_secret(self, value: str, column: int) -> bool:
        """With no rule under it, the first row may be no heading, so a plain word stays."""
        if _STANDS_FOR_ONE.fullmatch(value) or re.fullmatch(_NO_VALUE, value):
            return False
        if column in self._keys:
            return " " not in value and bool(_LETTERS_AND_DIGITS.match(value))
        return self._is_ruled or not (" " in value or re.fullmatch(_WORD, value))


def _cells(line: str, separator: str) -> list[str]:
    """Joined by the separator, they are the line again."""
    inside = r"\\\|" if separator == "|" else r'"[^"]*+"'
    return re.findall(rf"((?:{inside}|[^{separator}])*+)[{separator}]", line + separator)
