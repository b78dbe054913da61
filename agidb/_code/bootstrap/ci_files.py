"""The jobs of GitHub Actions, GitLab, CircleCI, Travis, AppVeyor and Azure Pipelines."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from agidb._code.bootstrap.notes import Note, at, lines, listed, load_yaml, purposes

_COMMANDS = re.compile(r"run|command|bash|pwsh|install|uses|(?:\w+_)?script")
_PLATFORMS = re.compile(r"runs-on|os|platform|image|vmImage|target")
_VERSIONS = re.compile(
    r"(?i)(?:python|node(?:_js)?|go|rust|java|ruby|dart)(?:[-_]version)?|toolchain"
)
_ROUTINE = re.compile(r"#|echo |export |actions/(?:checkout|cache|setup-|\w+-artifact)|\W*$")
_VARIABLE = re.compile(r"\$\{\{\s*env\.(\w+)\s*\}\}")


def jobs(path: str, text: str) -> Iterator[Note]:
    data = load_yaml(text)
    found = at(data, "jobs")
    if "gitlab" in path:
        found = {name: one for name, one in data.items() if at(one, "script")}
    if "travis" in path or not found or not isinstance(found, Mapping):
        found = {"build": data}
    events = data.get("on")
    when = listed(list(events) if isinstance(events, Mapping) else events)
    when += " of a tag" * bool(at(events, "push", "tags"))
    for name, job in found.items():
        variables = at(data, "env") if isinstance(at(data, "env"), Mapping) else {}
        settings = [(key, _filled(one, variables)) for key, one in _settings(job, set())]
        title = _filled(listed(at(job, "name")), variables)
        yield from _job(name if "${{" in title else title or name, settings, when)


def _job(name: str, settings: list[tuple[str, str]], when: str) -> Iterator[Note]:
    def values(keys: re.Pattern[str]) -> list[str]:
        return list(dict.fromkeys(one for key, one in settings if keys.fullmatch(key)))

    steps = [line.strip() for one in values(_COMMANDS) for line in one.split("\n")]
    commands = lines([one for one in steps if not _ROUTINE.match(one)])
    purpose = purposes(name, commands)
    heading = f"What CI does in the job {name}" + f": {purpose}" * bool(purpose)
    yield Note(heading, commands and f"On {when}, " * bool(when) + f"CI runs:\n{commands}")
    platforms = [one for one in values(_PLATFORMS) if "${{" not in one]
    versions: dict[str, list[str]] = {}
    for key, one in dict.fromkeys(settings):
        if _VERSIONS.fullmatch(key) and "${{" not in one:
            versions.setdefault(key, []).append(one)
    if len(platforms) > 1 or any(len(own) > 1 for own in versions.values()):
        heading = f"Which operating systems, platforms and versions CI runs on, in the job {name}"
        yield Note(heading, f"{listed(platforms)}\n{listed(versions)}")


def _settings(node: Any, seen: set[int], key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text with the name that it is under. An alias is followed only once."""
    if isinstance(node, str):
        yield key, node
    elif isinstance(node, Mapping | list) and id(node) not in seen:
        seen.add(id(node))
        inner = node.items() if isinstance(node, Mapping) else ((key, one) for one in node)
        for name, one in inner:
            if name != "exclude":
                yield from _settings(one, seen, str(name))


def _filled(text: str, variables: Mapping[str, object]) -> str:
    return _VARIABLE.sub(lambda found: listed(variables.get(found[1])) or found[0], text)
