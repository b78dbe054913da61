"""Wording what a project's settings say under the heading that a newcomer would ask for."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from agidb._base.extras import import_extra

# What a task is for: the words in its name that say so, and the programs that do.
_PURPOSES = {
    "run the tests": (
        r"tests?|e2e|spec",
        r"pytest|unittest|tox|nox|jest|vitest|mocha|jasmine|ava|\w*go test|ctest"
        r"|(?:cargo|npm|npm run|yarn|pnpm|make|dart|flutter) test",
    ),
    "lint the code": (
        r"lint\w*|clippy|vet",
        r"ruff check|flake8|pylint|eslint|clippy|golangci-lint|go vet|pre.commit run",
    ),
    "format the code": (r"fmt|format\w*", r"black|ruff format|prettier|gofmt|rustfmt|cargo fmt"),
    "check the types": (r"typecheck|typing|mypy", r"mypy|pyright|tsc|tsd"),
    "measure test coverage": (r"cov|coverage", r"coverage run|nyc|c8|tarpaulin"),
    "build the documentation": (r"docs?", r"sphinx-build|mkdocs|typedoc|cargo doc"),
    "run the benchmarks": (r"bench\w*", r"asv|cargo bench"),
    "cut and publish a release": (
        r"release|publish|bump",
        r"twine upload|(?:npm|cargo|poetry|uv) publish|pypi-publish|goreleaser|semantic-release",
    ),
    "deploy": (r"deploy", r"(?!)"),
    "build": (
        r"build|compile|dist|wheels?",
        r"(?:-m|cargo|go|uv) build|cibuildwheel|rollup|webpack",
    ),
    "install or set up": (r"install|setup|bootstrap|deps", r"(?!)"),
    "start it": (r"start|serve|dev", r"(?!)"),
}
_MAX_PURPOSES = 3


class Note(NamedTuple):
    heading: str
    body: str


def purposes(name: str, commands: str) -> str:
    """Return what a task is for, such as "run the tests", or "" if nothing tells."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    named = [
        purpose
        for purpose, (names, _) in _PURPOSES.items()
        if any(re.fullmatch(names, word) for word in words)
    ]
    run = [
        purpose
        for purpose, (_, programs) in _PURPOSES.items()
        if re.search(rf"(?<![\w.])(?:{programs})(?![\w.])", commands)
    ]
    return ", ".join(list(dict.fromkeys(named + run))[:_MAX_PURPOSES])


def task(name: str, command: str, steps: str = "", about: str = "") -> Note:
    """Describe a task: the `command` that a person types, and the `steps` that this runs."""
    purpose = purposes(name, steps or command)
    runs = f", which runs:\n{steps.strip()}" if steps.strip() else "."
    return Note(
        f"How to {purpose}" if purpose else f"The task {name}", f"Run `{command}`{runs}\n{about}"
    )


def listed(values: object) -> str:
    """Put a setting on one line, whether it is a text, a list or a table of them."""
    if isinstance(values, Mapping):
        return ", ".join(f"{name} {_plain(one)}".strip() for name, one in values.items())
    return ", ".join(map(_plain, values)) if isinstance(values, list) else _plain(values)


def lines(values: object) -> str:
    """Return commands, given as one text or a list, a line each."""
    given: Iterable[object] = values if isinstance(values, list) else [values]
    return "\n".join(one.strip() for one in given if isinstance(one, str))


def at(data: Any, *keys: str) -> Any:
    """Return a nested setting, or an empty table."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data or {}


def load_yaml(text: str) -> Any:
    """Parse YAML with every scalar as text, so that version 3.10 is not read as 3.1."""
    yaml = import_extra("ruamel.yaml", "code")
    try:
        return yaml.YAML(typ="base").load(text) or {}
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        value = next((value[key] for key in ("version", "name", "text") if key in value), "")
    if isinstance(value, list):
        return f"({', '.join(one for one in value if isinstance(one, str))})"
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""
