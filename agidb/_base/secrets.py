"""Masking secrets in text, at two strengths.

`masked_credentials` takes only what machines issue, and every write goes through it. `masked` also
takes whatever is called a password or a key, for text that nobody chose to have remembered.
Every pattern is bounded or consumes what it scans, so is linear. None is compiled until it is used.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

MASK = "[secret]"

_KEY_START = r"""
    -----BEGIN[A-Z0-9 ]{0,40}PRIVATE\ KEY[A-Z ]{0,10}-----(?=.{0,300}?[A-Za-z0-9+]{16})"""
_KEY_END = r"-----END[A-Z0-9 ]{0,60}-----"
# Up to its end, or if it is cut short, as far as its headers and lines of base64 go.
_PRIVATE_KEY = rf"""
    (?P<secret>{_KEY_START}(?:(?>(?!-----(?:BEGIN|END)).)*+{_KEY_END}
      |(?>(?>[\s>"',]|\\[nr]){{0,40}}+
          (?:[A-Za-z0-9+/=]{{16,}}+|(?:Proc-Type|DEK-Info|Version):\ [\w,.-]++))*+))"""
_PUTTY_KEY = r"Private-Lines:\ \d{1,3}\s{1,2}(?P<secret>(?>\s{0,2}[A-Za-z0-9+/=]{16,}+)++)"
# Also after an escape, as in JSON, a URL or a terminal's colours.
_TOKEN_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;\d]\dm)|(?<=\[\dm))"
_ISSUED_TOKEN = rf"""{_TOKEN_START}(?P<secret>
        (?:gh[pousr]|github_pat|gsk|whsec|sbp|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_(?:api|oauth)
          |[sr]k_(?:live|test|prod)|sb_secret|dckr_[po]at|lsv2_(?:pt|sk)|gl(?:sa|c)|pcsk|figd|nfp
          |sntry[su]|pscale_(?:tkn|pw|oauth)|rubygems|bkua|CCIPAT)_[\w-]{{16,}}
      | (?:sk-(?:ant|proj|or|svcacct|admin)|gl(?:pat|rt|dt|ptt|cbt|oas|soat|agent)|xox[a-z]|xapp
          |GOCSPX|AGE-SECRET-KEY|nvapi|xkeysib|sq0(?:atp|csp)|PMAK|NRAK|tskey)-[\w-]{{16,}}
      | (?:AKIA|ASIA)[A-Z0-9]{{16}} | AIza[\w-]{{30,}} | dapi[0-9a-f]{{32}} | 1//0[\w-]{{40,}}
      | (?:ATATT|ATCTT|ABSK|AKCp)[\w+/=-]{{60,}} | (?:SK|key-)[0-9a-f]{{32}}\b
      | [0-9a-f]{{32}}-us\d\d?\b | pat[A-Za-z0-9]{{14}}\.[0-9a-f]{{64}}
      | [A-Za-z0-9]{{14}}\.atlasv1\.[\w=-]{{40,}} | [\w~.]{{3}}\dQ~[\w~.-]{{31,34}}
      | [MNO][\w-]{{23,27}}\.[\w-]{{6}}\.[\w-]{{27,}}
      | (?<![_-])eyJ[\w-]{{8,}}+\.(?:[\w-]*+(?:\.[\w-]++){{3}}|[\w-]{{3,}}+\.[\w-]*))"""
# Names of files, branches and variables begin with these too.
_SHORT_PREFIX_TOKEN = rf"""{_TOKEN_START}(?P<secret>
        (?:hf|npm|r8|pplx|ntn|agidb)_[\w-]{{16,}} | (?:sk|xai|pplx|tvly|pypi|csk)-[\w-]{{16,}}
      | (?:secret|sk)_[A-Za-z0-9]{{43,}} | re_[A-Za-z0-9]{{8}}_[A-Za-z0-9]{{24}}\b
      | pat-(?:na|eu)\d-[0-9a-f-]{{36}}
      | (?:ya29|hv[sb]|SG|dp\.(?:pt|st|sa))\.[\w-]{{16,}}(?:\.[\w-]+)*)"""
_BOT_TOKEN = r"(?<!\d)(?P<secret>\d{8,10}:AA[\w-]{30,})"
_WEBHOOK = r"""
    (?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/
    (?P<secret>[\w/-]{16,})"""
# Not an IPv6 address, a port, or an image's tag before its digest.
_URL_PASSWORD = r"""
    :(?://|\\/\\/)(?!\[[0-9a-f]*+:)[^\s/:"]{0,200}+:
    (?!(?:\d{1,5}|\$?\{\w{1,40}\}|\$?port)(?:[/?\#\\']|[,;)]\W))
    (?P<secret>[^\s@"]{1,512}+(?:@[^\s@/"]{1,64}+){0,4})@(?!sha256:)"""
_URL_TOKEN = r"://(?P<secret>[\w-]{20,512}+):?@"
_URL_PARAMETER = r"""
    (?:[?&;]passw(?:or)?d|;pwd|[?&](?:api[-_]?key|(?:access|refresh|private)_token|client_secret))
    =(?P<secret>[^\s&;\#"'`\\<>]*[^\s&;\#"'`\\<>.,)])"""
_SET_TO = r"""\\?["']?\]?[ \t]{0,8}[:=,]?[ \t]{0,8}\\?["']?"""
_HEADER_VALUE = r"(?P<secret>[\w.~+/=|:-]*[\w~+/=-])"
_HEADER = rf"authorization{_SET_TO}(?:basic|bearer|token|bot|api-?key|key)\ +{_HEADER_VALUE}"
_BARE_HEADER = rf"""
    (?:\bbearer\ +|(?:authorization|x-(?:goog-)?api-key|x-auth-token|private-token)
       \\?["']?\ ?[:=]\ ?\\?["']?){_HEADER_VALUE}"""
# These have a shape only together with their names.
_CLOUD_KEY = rf"""
    (?:secret[_ ]?(?:access[_ ]?)key|aws[_ ]secret(?:[_ ]key)?|session_?token|accountkey
      |sharedaccesskey|[?&]sig|client-key-data)(?:\ is)?{_SET_TO}
    (?P<secret>[A-Za-z0-9+/%=]{{40,}})"""

# Most texts have no long word and no short sign, and are spared the patterns above. A sign has no
# "i", whose Turkish forms a pattern matches and `casefold` keeps.
_LONG_WORD = 16
_PART_OF_A_NAME = r"""(?x)
    .{0,4} | (?:[A-Z]?[a-z]{1,19}(?:[A-Z][a-z]{2,15}){0,4}|[A-Z]{1,15})?\d{0,8}(?:T\d{4,6}Z?)?"""
_MIN_RANDOM_CHARACTERS = 16
_BLOB_CHARACTERS, _MAX_BLOB_MARKS = 64, 8

_UNENDED_KEY = rf"(?P<secret>{_KEY_START}.*?(?:{_KEY_END}|\Z))"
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
    (?P<secret>(?(quote)(?>(?!(?P=quote))(?:\\.|[^\n”’]))++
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
_LETTERS_AND_DIGITS = r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z]).{6}"
_STANDS_FOR_ONE = (
    r"\$[A-Z_]+|\$\{\w+\}?|\$(?:\(|\{\{).*|%\w+%|<[A-Za-z_-]+>?|\{\{.*|\{\w+\}?|[*.…•x]+|[|>]-?"
    r"|\[secret(?:-[0-9a-f]{16})?\]?|(?:os\.environ|process\.env)\b.*"
)
_CODE = (
    r"[A-Za-z_][A-Za-z_.]*[(\[](?:[A-Za-z_.]*)|(?:self|this|args|config|settings)\.[a-z_.]+"
    r"|str|[Ss]tring|bytes|None|null|nil|undefined|[Tt]rue|[Ff]alse|password"
)

_Test = Callable[[re.Match[str]], bool]


class _Rule(NamedTuple):
    pattern: str
    flags: int
    is_secret: _Test
    guessable: bool = False
    """Whether a person may have chosen it."""
    signs: tuple[str, ...] = ()
    """Every match has one of these, in some case. With none, it lies within one long word."""


def _any(hit: re.Match[str]) -> bool:
    return True


def _issued(hit: re.Match[str], least: int = _MIN_RANDOM_CHARACTERS) -> bool:
    """Accept a match with enough that is not words or numbers, unless it is part of base64."""
    start = hit.start("secret")
    before = hit.string[max(start - _BLOB_CHARACTERS, 0) : start]
    if re.fullmatch(rf"(?a)(?=.*[A-Z])(?=.*\d)[\w+/-]{{{_BLOB_CHARACTERS}}}", before) and (
        len(re.findall("[_+/-]", before)) <= _MAX_BLOB_MARKS
    ):
        return False
    parts = re.split("[-_./:]", hit["secret"])
    return sum(len(part) for part in parts if not re.fullmatch(_PART_OF_A_NAME, part)) >= least


def _opaque(hit: re.Match[str]) -> bool:
    """Accept a match that is a little random, as a UUID is, since its label says what it is."""
    return len(hit["secret"]) >= _MIN_RANDOM_CHARACTERS and _issued(hit, 1)


def _is_not_name(hit: re.Match[str]) -> bool:
    """Accept a token, but not "Authorization: Bearer tokens expire" or `Bearer YOUR_API_KEY`."""
    return _issued(hit, 1) or bool(re.match(_LETTERS_AND_DIGITS, hit["secret"]))


def _filled_in(hit: re.Match[str]) -> bool:
    """Accept a real value, but not `?api_key=YOUR_KEY`."""
    return _literal(hit) and not re.fullmatch("[A-Z]+(?:_[A-Z]+)+", hit["secret"])


def _random(hit: re.Match[str]) -> bool:
    """Accept a random value, but not `sk-learn-compatible-models` or `hf_hub_download_options`."""
    return bool(re.search(r"\d|[A-Z]|[a-z]{16}", hit["secret"]))


def _literal(hit: re.Match[str]) -> bool:
    """Accept a value that is neither a placeholder nor code that fetches it."""
    value = hit["secret"]
    is_code = not hit.groupdict().get("quote") and re.fullmatch(_CODE, value)
    return not (is_code or re.fullmatch(_STANDS_FOR_ONE, value))


def _is_not_word(hit: re.Match[str]) -> bool:
    """Accept a value that is no plain word: "the password is wrong" gives none away."""
    is_word = re.fullmatch(_WORD, hit["secret"])
    return _literal(hit) and bool(hit.groupdict().get("quote") or not is_word)


def _key_like(hit: re.Match[str]) -> bool:
    """Accept a value that looks like a key, since parsers and tables have tokens and keys too."""
    value, name = hit["secret"], hit["name"]
    looks_random = len(value) >= 8 and bool(re.search(r"\d|[a-z][A-Z]\w*[A-Z]|[A-Za-z]{20}", value))
    if name == "key":
        return _literal(hit) and looks_random and len(value) >= 16
    stands_alone = bool(hit["quote"]) or hit.string[hit.end() : hit.end() + 1] in "\r\n"
    is_setting = hit.string[hit.end("name")] == "=" or (name.lower() != "token" and stands_alone)
    is_variable = name.isupper() and bool(hit["quote"])
    return _literal(hit) and (looks_random or (name != "KEY" and (is_setting or is_variable)))


def _mixed(hit: re.Match[str]) -> bool:
    """Accept only letters and digits together, since the label is weak."""
    return _literal(hit) and bool(re.match(_LETTERS_AND_DIGITS, hit["secret"]))


def _in_row(hit: re.Match[str]) -> bool:
    """Accept a value in a table's row, but not `cat password | base64`."""
    line = hit.string[max(hit.start() - 200, 0) : hit.start()].rpartition("\n")[2]
    return line.lstrip().startswith("|")


_PROSE = re.VERBOSE | re.IGNORECASE
_CREDENTIALS = (
    _Rule(_PRIVATE_KEY, re.VERBOSE | re.DOTALL, _any, signs=("-----beg",)),
    _Rule(_PUTTY_KEY, re.VERBOSE, _any, signs=("vate-l",)),
    _Rule(_ISSUED_TOKEN, re.VERBOSE | re.ASCII, lambda hit: _issued(hit, 1)),
    _Rule(_SHORT_PREFIX_TOKEN, re.VERBOSE | re.ASCII, _issued),
    _Rule(_BOT_TOKEN, re.ASCII, _any),
    _Rule(_WEBHOOK, _PROSE, _any),
    _Rule(_URL_PASSWORD, _PROSE, _literal, guessable=True, signs=("://", ":\\/")),
    _Rule(_URL_TOKEN, _PROSE | re.ASCII, _issued),
    _Rule(
        _URL_PARAMETER,
        _PROSE,
        _filled_in,
        guessable=True,
        signs=("word=", "wd=", "key=", "token=", "secret="),
    ),
    _Rule(_BARE_HEADER, _PROSE | re.ASCII, _opaque, signs=("bearer", "author", "-key", "-token")),
    _Rule(_HEADER, _PROSE | re.ASCII, _is_not_name, guessable=True, signs=("author",)),
    _Rule(
        _CLOUD_KEY,
        _PROSE,
        _any,
        signs=("secret", "ntoken", "n_token", "tkey", "skey", "?s", "&s", "-key-"),
    ),
)
_BROAD_RULES: tuple[tuple[str, int, _Test], ...] = (
    (_ISSUED_TOKEN, re.VERBOSE | re.ASCII, _random),
    (_SHORT_PREFIX_TOKEN, re.VERBOSE | re.ASCII, _random),
    (_URL_TOKEN, _PROSE, _random),
    (_HEADER, _PROSE, _literal),
    (_BEARER, _PROSE, lambda hit: len(hit["secret"]) >= 20 or _is_not_word(hit)),
    (_COOKIE, _PROSE, _any),
    (_COMMAND, _PROSE, _literal),
    (_PASSWORD + _VARIANT + _ASSIGNED + _VALUE, _PROSE, _literal),
    (f"(?P<name>{_KEY}{_VARIANT}){_ASSIGNED}{_VALUE}", _PROSE, _key_like),
    (_PASSWORD + _VARIANT + _NEXT_CELL, _PROSE, lambda hit: _in_row(hit) and _is_not_word(hit)),
    (_KEY + _VARIANT + _NEXT_CELL, _PROSE, lambda hit: _in_row(hit) and _mixed(hit)),
    (rf"--[a-z-]{{0,20}}(?:password|token|secret|api-key)\ (?!-){_VALUE}", _PROSE, _is_not_word),
    (
        rf"""(?:{_PASSWORD}|(?:api|secret|access)\ (?:key|token))
        (?:(?:\ (?:for|of|on)(?:\ \S{{1,40}}+){{1,4}}?)?\ (?:is|was|to)(?:\ now)?:?)\ {_VALUE}""",
        _PROSE,
        _is_not_word,
    ),
    (rf"\b(?:pass(?:words?|wd)?:\s{{1,20}}|pass(?:word|wd)\ ){_VALUE}", _PROSE, _mixed),
    (r"\b(?:token|secret|key)(?:\ is)?\ [`\"']?(?P<secret>[\w+/=-]{20,})", _PROSE, _mixed),
    (
        r"<(?:password|secret|token|api_?key)>(?P<secret>[^<\s][^<\n]*+)</",
        _PROSE,
        _literal,
    ),
)


def masked_credentials(text: str, *, tagged: bool = False) -> tuple[str, int]:
    """Put `MASK` in place of each machine credential. Return the text and the count.

    With `tagged`, masks carry a digest, so that names which differed still differ. A password's
    never does, since it could be guessed from that.
    """
    total, (folded, long_words) = 0, _screens(text)
    if not (long_words or "://" in folded or "=" in folded or "author" in folded):
        return text, 0
    for pattern, flags, test, guessable, signs in _CREDENTIALS:
        if (
            any(sign in folded for sign in signs)
            if signs
            else re.search(pattern, long_words, flags)
        ):
            text, count = _replaced(text, pattern, flags, test, tagged and not guessable)
            if count:
                total, (folded, long_words) = total + count, _screens(text)
    return text, total


def _screens(text: str) -> tuple[str, str]:
    """Return a text folded, and its long words, which show cheaply that a rule cannot match."""
    if len(text) < _LONG_WORD:  # as most labels are
        return text.casefold(), ""
    return text.casefold(), " ".join([word for word in text.split() if len(word) >= _LONG_WORD])


def masked_pieces(pieces: Sequence[str]) -> list[str]:
    """Mask each private key that runs over several consecutive lines or passages."""
    whole, result = " ".join(pieces), list(pieces)
    if "PRIVATE KEY" not in whole:
        return result
    starts = [0, *accumulate(len(piece) + 1 for piece in pieces)]
    for hit in reversed(list(re.finditer(_PRIVATE_KEY, whole, re.VERBOSE | re.DOTALL))):
        first, last = (bisect_right(starts, at) - 1 for at in (hit.start(), hit.end() - 1))
        for at in filter(pieces.__getitem__, range(first, last + 1)) if first < last else ():
            start, end = max(hit.start() - starts[at], 0), hit.end() - starts[at]
            result[at] = result[at][:start] + MASK + (result[at][end:] if at == last else "")
    return result


def masked(text: str) -> str:
    """Put `MASK` in place of anything that may be a secret. What names it stays."""
    text = "\n".join(_masked_columns(text.split("\n")))
    text, _ = _replaced(text, _UNENDED_KEY, re.VERBOSE | re.DOTALL, _any)
    text, _ = masked_credentials(text)
    for rule in _BROAD_RULES:
        text, _ = _replaced(text, *rule)
    return text


def _replaced(
    text: str, pattern: str, flags: int, is_secret: _Test, tagged: bool = False
) -> tuple[str, int]:
    kept, end = [], 0
    for hit in filter(is_secret, re.finditer(pattern, text, flags)):
        kept.append(text[end : hit.start("secret")] + (_tag(hit["secret"]) if tagged else MASK))
        end = hit.end("secret")
    return "".join([*kept, text[end:]]), len(kept)


def _tag(secret: str) -> str:
    return f"[secret-{hashlib.blake2b(secret.encode(errors='replace'), digest_size=8).hexdigest()}]"


def _masked_columns(lines: list[str]) -> Iterator[str]:
    """Mask a table's secret columns, whose label is a heading far from the values."""
    table = None
    for line in lines:
        row = table.masked(line) if table else None
        if row is None:
            table = _Table.headed_by(line)
        yield line if row is None else row


class _Table:
    """A table with bars, tabs, commas or semicolons. A line of another width ends it."""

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
        """Mask a row, or return None if the line is not a row of this table."""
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
        """Return whether to mask a cell. With no rule under the heading, a plain word stays."""
        if re.fullmatch(_STANDS_FOR_ONE, value) or re.fullmatch(_NO_VALUE, value):
            return False
        if column in self._keys:
            return " " not in value and bool(re.match(_LETTERS_AND_DIGITS, value))
        return self._is_ruled or not (" " in value or re.fullmatch(_WORD, value))


def _cells(line: str, separator: str) -> list[str]:
    """Split a line into cells which, joined by the separator, are the line again."""
    inside = r"\\\|" if separator == "|" else r'"[^"]*+"'
    return re.findall(rf"((?>{inside}|[^{separator}])*+)[{separator}]", line + separator)
