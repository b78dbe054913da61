"""A project's README, docs and decision records, a section at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from agidb._base.secrets import masked
from agidb._code import file_walker, source_files
from agidb._code.bootstrap.seed import DECISION, SECTION, Seed
from agidb.types.code import Skipped

_MARKDOWN = ("md", "mdx", "markdown")
_NAME = re.compile(
    r"(?i:readme|.*\.(?:md|mdx|markdown|rst|adoc|txt))|(?!PKG-INFO|MANIFEST|BUILD$|WORKSPACE)[A-Z][A-Z_-]{3,}"
)
_DECISIONS = r"adrs?|rfcs?|decisions?|decision[-_]records|architecture[-_]decisions"
_IS_DECISION = re.compile(rf"(?:^|/)(?:{_DECISIONS})(?:/|[-_.]\d|\.\w+$)", re.IGNORECASE)
_IS_WANTED = re.compile(r"^[^/]*(?<!\.txt)$|(?:^|/)(?:readme[^/]*$|docs?/|documentation/)", re.I)
_IS_BOILERPLATE = re.compile(
    r"(?:^|/)(?:(?:licen[cs]e|copying|notice|authors|code.of.conduct)[^/]*$|fixtures/|testdata/"
    r"|_build/|(?:[^/]*requirements[^/]*|robots|CMakeLists)\.txt$)",
    re.IGNORECASE,
)
_IS_CHANGELOG = re.compile(r"change|history|news|release", re.IGNORECASE)
_VERSION = re.compile(r"\d+\.\d+")
_FRONT_MATTER = re.compile(r"\A---\n(?=\w[\w-]*:)(.*?)\n---\n", re.DOTALL)
_DATE = re.compile(r"^\W{0,4}date\W{1,6}(\d{4}-\d\d-\d\d)", re.IGNORECASE | re.MULTILINE)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_UNDERLINE = re.compile(r"([-=~^\"#*+])\1{2,}\s*")
# What `agidb init` writes is about agidb, not about the project.
_OWN_BLOCK = re.compile(
    r"^<!-- agidb:start -->(?:(?!^<!-- agidb:start).)*?^<!-- agidb:end -->", re.DOTALL | re.M
)
_LONGEST_PART, _LONGEST_TITLE = 4000, 120


def documents(
    root: Path, skipped: list[Skipped], is_wanted: Callable[[str], bool]
) -> Iterator[Seed]:
    listing = file_walker.listing(root, lambda name: bool(_NAME.fullmatch(name)))
    skipped += [one for one in listing.skipped if not one.path.endswith("/")]
    for path in filter(is_wanted, sorted(listing.files)):
        is_decision = bool(_IS_DECISION.search(path))
        if (is_decision or _IS_WANTED.search(path)) and not _IS_BOILERPLATE.search(path):
            try:
                text = masked(
                    _OWN_BLOCK.sub("", source_files.decoded(source_files.read(root / path)))
                )
            except source_files.UnreadableError as error:
                skipped.append(Skipped(path, str(error)))
                continue
            yield from _decision(path, text) if is_decision else _sections(path, text, SECTION)


def _decision(path: str, text: str) -> Iterator[Seed]:
    """Yield a decision record, whole if short, since its context and status belong with it."""
    at = None
    with suppress(ValueError):
        dated = _DATE.search(text, 0, 2000)
        at = datetime.fromisoformat(dated[1]) if dated and dated[1] >= "1970" else None
    if len(text) > _LONGEST_PART:
        yield from _sections(path, text, DECISION, at)
    elif text.strip():
        yield Seed(DECISION, path, "", f"{path}\n\n{text.strip()}", at)


def _sections(path: str, text: str, kind: str, at: datetime | None = None) -> Iterator[Seed]:
    places: Counter[str] = Counter()
    newest = None
    for titles, body in _split(path, _FRONT_MATTER.sub(r"\1\n\n", text)):
        heading = " > ".join(titles)
        release = next(filter(_VERSION.search, titles), None) if _IS_CHANGELOG.match(path) else None
        if release and release == (newest := newest or release):
            heading += " (what changed in the last, latest release)"
        for part in _parts(body):
            # Without the titles above it, so that renaming one of those is an edit here.
            places[title := titles[-1] if titles else ""] += 1
            lead = f"{path}: {heading}" if heading else path
            yield Seed(kind, path, f"{title}#{places[title]}", f"{lead}\n\n{part}", at)


def _split(path: str, text: str) -> Iterator[tuple[list[str], str]]:
    """Yield each section's titles, the outermost first, and its text."""
    suffix = path.rpartition(".")[2].lower()
    marked = re.compile(r"(={1,6}) +(.+)" if suffix == "adoc" else r" {0,3}(#{1,6})[ \t]+(.+)")
    underlines = ["=", "-"] if suffix in _MARKDOWN else []  # elsewhere, ranked as they are met
    titles: dict[int, str] = {}
    body: list[str] = []
    fence = ""
    for line in text.split("\n"):
        level = 0
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif suffix != "rst" and (opening := _FENCE.match(line)):
            fence = opening[1]
        elif suffix != "rst" and (heading := marked.fullmatch(line)):
            level, title = len(heading[1]), heading[2].rstrip("# \t")
        elif (rule := _UNDERLINE.fullmatch(line)) and suffix != "adoc" and _ends_in_title(body):
            underlines += [rule[1]] * (rule[1] not in underlines and suffix not in _MARKDOWN)
            if rule[1] in underlines:
                level, title = underlines.index(rule[1]) + 1, body.pop().strip()
                body = body[:-1] if body and _UNDERLINE.fullmatch(body[-1]) else body
        if level:
            yield list(titles.values()), "\n".join(body)
            titles = {rank: one for rank, one in titles.items() if rank < level}
            titles[level], body = title[:_LONGEST_TITLE], []
        else:
            body.append(line.rstrip())
    yield list(titles.values()), "\n".join(body)


def _ends_in_title(body: list[str]) -> bool:
    before = body[-2] if len(body) > 1 else ""
    return bool(body and body[-1].strip()) and (not before or bool(_UNDERLINE.fullmatch(before)))


def _parts(body: str) -> Iterator[str]:
    """Cut a long section between paragraphs, or failing that between lines or words."""
    start = 0
    while start < len(body):
        end = start + _LONGEST_PART
        if end < len(body):
            cuts = (body.rfind(gap, start + _LONGEST_PART // 2, end) for gap in ("\n\n", "\n", " "))
            end = next((cut for cut in cuts if cut > 0), end)
        if part := body[start:end].strip("\n").rstrip():
            yield part
        start = end
