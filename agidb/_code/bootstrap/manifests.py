"""What a package's manifest says: what it is, what it needs, and its tasks."""

import ast
import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from agidb._code.bootstrap.notes import Note, at, lines, listed, load_yaml, task

_NEEDS = "Dependencies: the packages that it depends on"
_DEVELOPMENT = "Development dependencies"
_OPTIONAL = "Optional dependencies and extras"
_ENTRY = "Command-line entry points"
_PYTHON_TOOLS = {
    "pytest": "pytest",
    "ruff": "ruff check",
    "black": "black .",
    "mypy": "mypy",
    "pyright": "pyright",
}
_PYTHON_RUNNERS = {
    "poe": ("poe", "tasks"),
    "pdm run": ("pdm", "scripts"),
    "hatch run": ("hatch", "envs", "default", "scripts"),
    "task": ("taskipy", "tasks"),
}
_SETUP_KEYS = {
    "python_requires": "requires-python",
    "install_requires": "dependencies",
    "extras_require": "optional-dependencies",
    "author": "authors",
}


def pyproject(path: str, text: str) -> Iterator[Note]:
    data = tomllib.loads(text)
    poetry = at(data, "tool", "poetry")
    python = {"requires-python": at(poetry, "dependencies", "python")}
    yield from _python_package(poetry | python | at(data, "project"))
    groups = at(data, "dependency-groups") or at(poetry, "group", "dev", "dependencies")
    yield Note(_DEVELOPMENT, listed(groups))
    if system := at(data, "build-system"):
        backend, needs = listed(at(system, "build-backend")), listed(at(system, "requires"))
        body = f"Run `python -m build`. The build backend is {backend}, and it requires {needs}."
        yield Note("How to build the package", body)
    for tool, command in _PYTHON_TOOLS.items():
        if tool in at(data, "tool"):
            yield task(tool, command, about=f"Its settings are under [tool.{tool}].")
    for runner, keys in _PYTHON_RUNNERS.items():
        for name, steps in at(data, "tool", *keys).items():
            given = at(steps, "cmd") or at(steps, "shell") or steps
            yield task(name, f"{runner} {name}", lines(given))


def setup_cfg(path: str, text: str) -> Iterator[Note]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    data = {name: dict(section) for name, section in parser.items()}
    options = at(data, "metadata") | at(data, "options")
    options["extras_require"] = at(data, "options.extras_require")
    yield from _python_package({_SETUP_KEYS.get(key, key): one for key, one in options.items()})


def setup_py(path: str, text: str) -> Iterator[Note]:
    """Read the arguments of `setup` that are written out."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError as error:
        raise ValueError(error.msg) from None
    given = {}
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "setup":
            for one in call.keywords:
                with suppress(ValueError):
                    given[_SETUP_KEYS.get(one.arg or "", one.arg or "")] = ast.literal_eval(
                        one.value
                    )
    yield from _python_package(given)


def requirements(path: str, text: str) -> Iterator[Note]:
    names = re.findall(r"^\w[^\s#\\]*", text, re.MULTILINE)
    if names:
        yield Note(_NEEDS, f"Install them with `pip install -r {path}`: {listed(names)}")


def package_json(path: str, text: str) -> Iterator[Note]:
    data = json.loads(text)
    yield from _package(data)
    yield _supported("Node.js", listed(at(data, "engines", "node")))
    yield Note(_NEEDS, listed(at(data, "dependencies") | at(data, "peerDependencies")))
    yield Note(_DEVELOPMENT, listed(at(data, "devDependencies")))
    yield Note(_ENTRY, listed(at(data, "bin")))
    manager = listed(at(data, "packageManager")).partition("@")[0] or "npm"
    for name, steps in at(data, "scripts").items():
        yield task(name, f"{manager} run {name}", lines(steps))


def cargo(path: str, text: str) -> Iterator[Note]:
    data = tomllib.loads(text)
    package = at(data, "package") | at(data, "workspace", "package")
    yield from _package(package)
    yield _supported("Rust", listed(at(package, "rust-version")))
    yield Note(_NEEDS, listed(at(data, "dependencies") | at(data, "workspace", "dependencies")))
    yield Note(_DEVELOPMENT, listed(at(data, "dev-dependencies")))
    yield Note("Optional Cargo features", listed(at(data, "features")))
    yield from _usual(path, build="cargo build", test="cargo test")


def go_mod(path: str, text: str) -> Iterator[Note]:
    yield _supported("Go", "".join(re.findall(r"^go +\S+", text, re.MULTILINE)))
    direct = re.findall(r"^(?:require|\t| ) *(\S+ v\S+) *$", text, re.MULTILINE)
    yield Note(_NEEDS, listed(direct))
    yield from _usual(path, build="go build ./...", test="go test ./...")


def pubspec(path: str, text: str) -> Iterator[Note]:
    data = load_yaml(text)
    yield from _package(data)
    yield _supported("Dart", listed(at(data, "environment")))
    yield Note(_NEEDS, listed(at(data, "dependencies")))
    yield Note(_DEVELOPMENT, listed(at(data, "dev_dependencies")))
    program = "flutter" if "flutter" in at(data, "dependencies") else "dart"
    yield from _usual(path, test=f"{program} test")


def _python_package(project: Mapping[str, Any]) -> Iterator[Note]:
    yield from _package(project)
    named = re.findall(r"Python :: (\d\.\d+)", listed(at(project, "classifiers")))
    yield _supported("Python", listed([*filter(None, [at(project, "requires-python")]), *named]))
    yield Note(_NEEDS, listed(at(project, "dependencies")))
    yield Note(_OPTIONAL, listed(at(project, "optional-dependencies")))
    yield Note(_ENTRY, listed(at(project, "scripts")))


def _package(package: Mapping[str, Any]) -> Iterator[Note]:
    name, version, about, licence = (
        listed(at(package, key)) for key in ("name", "version", "description", "license")
    )
    if about:
        yield Note("What this project is", f"{name} {version}".strip() + f": {about}")
    if licence:
        yield Note("Licence", f"It is under the {licence[:100]} license.")
    people = at(package, "maintainers") or at(package, "authors") or [at(package, "author")]
    yield Note("Authors and maintainers", listed(people))


def _supported(language: str, versions: str) -> Note:
    body = f"It supports and requires, at a minimum, {language} {versions}" * bool(versions)
    return Note(f"Which {language} versions are supported", body)


def _usual(path: str, **commands: str) -> Iterator[Note]:
    """Yield the tasks that every package of a language has, for the one at the root."""
    if not posixpath.dirname(path):
        yield from (task(name, command) for name, command in commands.items())
