"""Whether a command failed, the lines of its output that say why, and how to know them again.

A command failed if its status is not 0, or if a pipe hid the status and the output has an error.
Two errors are the same if their messages are, whatever the folder, line number and time. A short
message must also come from the same command.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agidb._base.secrets import masked
from agidb._base.transcripts.shell import Part
from agidb._base.transcripts.steps import Run, digest

_READ_AT_EACH_END, _MAX_LINE, _MAX_LINES = 20_000, 200, 4
_MIN_TELLING_WORDS = 4
_INTERRUPTED = (-1, 130, 143)

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")
_EXCEPTION = re.compile(r"(?:E +|Uncaught |Caused by: )?[\w.]*\w(?:Error|Exception)\b(?::| \[|$)")
_CAUSE = re.compile(
    r"(?:^|: |- )(?:error|fatal(?: error)?|panic|ERROR)(?:\[\w+\]| [A-Z]+\d+)?:|^Error:"
    r"|^E {2,}|panicked at|command not found|: not found$|^\S+\.go:\d+:\d+: |^\[ERROR\] "
    r"|^npm (?:ERR!|error) (?!code|A complete log|path|errno|syscall)"
    r"|Segmentation fault|undefined reference"
)
_VERDICT = re.compile(
    r"^(?:FAIL(?:ED)?|--- FAIL:|ERROR|not ok|[✕✖×●]) |\b[1-9]\d* (?:failed|failing|errors?)\b"
    r"|^make.{0,6}: \*\*\*|BUILD FAIL"
)
_HINT = re.compile(
    r"(?i)\b(?:error|fail(?:ed|ure)|denied|refused|rejected|cannot|can't|could not|unable to"
    r"|invalid|not found|no such|no module|missing|timed out|conflict|already in use)\b"
)
_PLACE = re.compile(r'File ".*", line \d+')
_CHANGEABLE = re.compile(
    r"^E +|(?<![\w.:/])(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+|(?<=[A-Za-z]):\d+(?::\d+)?(?=:)"
    r"|\(\d+,\d+\)|\bline \d+|0x[\da-f]+|\b[\d.]+ ?m?s\b|\d{4}-\d\d-\d\d[T ][\d:.,]+Z?"
)


class Diagnosis(NamedTuple):
    lines: tuple[str, ...]
    """With secrets masked."""
    signature: str
    """The same for the same error, whatever its folder, line and time."""


def diagnose(run: Run, parts: Sequence[Part]) -> Diagnosis | None:
    """Return what went wrong, or None if nothing did that is worth remembering."""
    working = [part for part in parts if not part.is_routine]
    is_sure = run.status is not None and not any(part.hides_status for part in working)
    if not working or run.status in _INTERRUPTED or (is_sure and not run.status):
        return None
    lines = output_lines(run.output)
    exceptions = [line for line in lines if _EXCEPTION.match(line)]
    causes = exceptions[-1:] or [line for line in lines if _CAUSE.search(line)][:2]
    verdicts = [line for line in lines if _VERDICT.search(line)]
    if not causes and run.status != 0:
        causes = [line for line in lines if _HINT.search(line) and line not in verdicts][-2:]
    if not (causes or verdicts):
        if not run.status or parts[-1].is_routine:  # as when `grep` finds nothing
            return None
        causes = lines[-2:]
    places = [line for line in lines if _PLACE.match(line)][-1:] if exceptions else []
    shown = [*dict.fromkeys([*causes, *places, *verdicts[:1], *verdicts[-1:]])][:_MAX_LINES]
    known_by = [_CHANGEABLE.sub("", line) for line in causes[:1]]
    if len(re.findall(r"[^\W\d]{2,}", "".join(known_by))) < _MIN_TELLING_WORDS:
        known_by = [*(_CHANGEABLE.sub("", line) for line in shown), *working[-1].identity[:2]]
    return Diagnosis(tuple(shown), digest(known_by)[:16])


def output_lines(output: str) -> list[str]:
    """Return the lines at both ends of an output, masked, short and without colours."""
    if len(output) > 2 * _READ_AT_EACH_END:
        head, tail = output[:_READ_AT_EACH_END], output[-_READ_AT_EACH_END:]
        output = "\n".join([*head.split("\n")[:-1], *tail.split("\n")[1:]])
    text = masked(_COLOUR.sub("", output.replace("\r", "\n")))
    return [shortened(bare, _MAX_LINE) for line in text.split("\n") if (bare := line.strip(" =\t"))]


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
