"""What a shell command line does, as far as its words show. Nothing is run."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_MAX_CHARACTERS = 100_000
_HERE_DOCUMENT = re.compile(
    r"(?<!<)<<-?\s*['\"]?(\w++)['\"]?(.{0,500}+)\n((?s:.*?))(?:^[ \t]*\1$|\Z)", re.M
)
_TOKEN = re.compile(
    r"""\#.*|(?P<join>&&|\|\||[;|\n()]|&(?!>))|(?P<arrow>[\d&]?(?:>>?|<+)&?)
    |(?P<word>(?>'[^']*'|"(?>[^"\\]|\\[\s\S])*+"?|\$\([^()]*\)|\\.|[^\s;&|()<>])++)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?>[^"\\]|\\[\s\S])*+)"?|\\( )""")
_LAUNCHER = re.compile(
    r"(?:(?:\w+=\S*|sudo|time|env|exec|nohup|xargs|do|then|else|if|while|until|[!{]|timeout \d\S*"
    r"|npx|bunx|uvx|(?:uv|poetry|pdm|pipenv|hatch) run|(?:bundle|pnpm) exec"
    r"|\S*python[\d.]*(?:\.exe)? -m) )*"
)
_LOOKS_ONLY = re.compile(
    r"(?:ls|ll|dir|cat|bat|head|tail|less|nl|wc|[ef]?grep|rg|ag|find|fd|tree|pwd|cd|pushd|popd|echo"
    r"|printf|which|type|command|file|stat|du|df|ps|date|whoami|uname|env|printenv|sort|uniq|cut|tr"
    r"|awk|sed|jq|diff|cmp|xxd|od|sleep|wait|true|false|test|\[+|set|export|source|\.|exit|for|done|fi"
    r"|\}|tee|mkdir|touch|basename|dirname|realpath|readlink|agidb|(?:Get|Select)-\w+|\w+=\S*"
    r"|git (?:status|diff|log|show|blame|grep|branch|remote|add|fetch|ls-\w+|rev-\w+|describe)"
    r"|(?:pip|npm|pnpm|yarn|uv pip|go|docker|kubectl) (?:list|ls|show|freeze|view|ps|logs|get)"
    r"|gh \w+ (?:view|list|diff|status))(?: |$)"
)
_ASKS_ONLY = {"--help", "--version", "--collect-only", "--dry-run"}
_TEST_RUNNER = re.compile(
    r"(?:pytest|unittest|jest|vitest|rspec|mypy|tsc|eslint|ruff check|\w+ test)"
)
_PREPARING = ("export", "source", ".", "mkdir")
_MOVES = ("mv", "cp", "rm", "git mv", "git rm")
_UNKNOWN_PATH = re.compile(r"[$*?`{~]|^/dev/|^\.*/?$")


@dataclass(frozen=True, slots=True)
class Part:
    """One program of a command line."""

    text: str
    identity: tuple[str, ...]
    """The program and its operands, without its launcher and its flags."""
    is_routine: bool
    """Whether it only looks around, or changes nothing but the files that it names."""
    files: tuple[str, ...]
    """What it changes, from where the command line began."""
    hides_status: bool
    """Whether the line may succeed though this part fails."""

    @property
    def may_mend(self) -> bool:
        """Whether it can change what another command does, as a test or a commit cannot."""
        names = [" ".join(self.identity[:count]) for count in (1, 2)]
        if self.files or names[0] in _PREPARING or "--fix" in self.text:
            return True
        only_checks = any(map(_TEST_RUNNER.fullmatch, names))
        return not (self.is_routine or only_checks or names[1] in ("git commit", "git push"))

    def covers(self, other: "Part") -> bool:
        """Return whether this one's success shows that the other would succeed."""
        if _TEST_RUNNER.fullmatch(" ".join(self.identity).removesuffix(" .")):
            whole = [word for word in self.identity if word != "."]
            return [*other.identity[: len(whole)]] == whole
        return self.identity == other.identity


def parts_of(command: str) -> list[Part]:
    # A here-document becomes one word, so that its lines are not taken for commands.
    line = _HERE_DOCUMENT.sub(
        lambda found: f"<<< {len(found[3])}{found[2]}", command[:_MAX_CHARACTERS]
    )
    parts, folder = [], ""
    for text, words, written, join in _split(line.replace("\\\n", " ").strip()):
        words = _launched(words)
        operands = [word for word in words if not word.startswith("-")]
        said = " ".join(operands[:3])
        changed = [*written, *_changed_by(words, operands)]
        files = [posixpath.normpath(posixpath.join(folder, path)) for path in changed if path]
        if operands[:1] == ["cd"]:
            folder = posixpath.join(folder, *operands[1:2])
        is_routine = bool(
            not words
            or _LOOKS_ONLY.match(said)
            or said.startswith(tuple(f"{move} " for move in _MOVES))
            or _ASKS_ONLY.intersection(words)
        )
        known = tuple(path for path in files if not _UNKNOWN_PATH.search(path))
        parts.append(Part(text, tuple(operands), is_routine, known, join not in ("&&", ")", "")))
    return parts


def _split(line: str) -> Iterator[tuple[str, list[str], list[str], str]]:
    """Yield each part's text, its words, the files that it writes to, and what follows it."""
    words: list[str] = []
    written: list[str] = []
    start, arrow = 0, ""
    for token in _TOKEN.finditer(line):
        if token["arrow"]:
            arrow = token[0]
        elif token["word"]:
            word = _QUOTED.sub(lambda found: "".join(found.groups("")), token[0])
            if arrow.endswith(">"):
                written.append(word)
            elif arrow in ("", "<<<"):
                words.append(word)
            arrow = ""
        elif token["join"]:
            if words or written:
                yield line[start : token.start()].strip(), words, written, token[0]
            words, written, start, arrow = [], [], token.end(), ""
    if words or written:
        yield line[start:].strip(), words, written, ""


def _launched(words: Sequence[str]) -> list[str]:
    """Return the words from the program on, which has no folder and no version."""
    found = _LAUNCHER.match(" ".join(re.sub(r"\s", "_", word) for word in words))
    program, *rest = words[found[0].count(" ") if found else 0 :] or [""]
    name = re.sub(r"^(python|pip)[\d.]*(?:\.exe)?$", r"\1", posixpath.basename(program))
    while name == "git" and rest[:1] in (["-C"], ["-c"]):
        rest = rest[2:]
    return [name, *rest] if name else []


def _changed_by(words: Sequence[str], operands: Sequence[str]) -> Sequence[str]:
    program, *rest = operands or [""]
    if program == "git" and rest[:1] in (["mv"], ["rm"]):
        return rest[1:]
    if program in ("sed", "perl") and any(
        re.match(r"-[a-zA-Z]{0,2}i|--in-place", one) for one in words
    ):
        scripts = max(sum(word in ("-e", "--expression") for word in words), 1)
        return [*filter(None, rest)][scripts:]
    if program == "cp":
        return rest[-1:]
    if program in ("mv", "rm", "touch", "tee"):
        return [word for word in rest if not word.isdigit()]  # a here-document has become a number
    return ()
