"""The tasks in a Makefile, a justfile, a Taskfile, tox, nox, pre-commit and a project's scripts."""

import configparser
import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile

from agidb._code.bootstrap.notes import Note, at, lines, listed, load_yaml, purposes, task

_RECIPE = re.compile(
    r"^(?P<above>(?:#.*\n){0,5})(?:\.PHONY.*\n|\[.*\]\n)?@?(?P<name>[A-Za-z][\w-]*)(?: [^:\n]*)?"
    r"(?<![?+!]):(?![:=])(?P<needs>[^\n#=]*)(?P<beside>#.*)?$(?P<steps>(?:\n[ \t]+.*)*)",
    re.MULTILINE,
)
_SESSION = re.compile(r"^@(?:nox\.)?session\b(?s:(.*?))^def (\w+).*((?:\n(?:[ \t].*)?$)*)", re.M)


def recipes(path: str, text: str) -> Iterator[Note]:
    folder, name = posixpath.split(path)
    program = "just" if "just" in name.lower() else "make"
    where = f"cd {folder} && " * bool(folder)
    for found in _RECIPE.finditer(text):
        about = re.sub(r"(?m)^#+ *", "", found["above"] + (found["beside"] or ""))
        steps = [one.strip().lstrip("@") for one in found["steps"].split("\n")]
        needs = [f"{program} {one}" for one in found["needs"].split() if one.isidentifier()]
        shown = [one for one in needs + steps if one and not one.startswith(("$(info", "echo "))]
        yield task(found["name"], f"{where}{program} {found['name']}", lines(shown), about)


def taskfile(path: str, text: str) -> Iterator[Note]:
    for name, one in at(load_yaml(text), "tasks").items():
        steps = at(one, "cmds") or at(one, "cmd") or one
        yield task(name, f"task {name}", lines(steps), listed(at(one, "desc")))


def tox(path: str, text: str) -> Iterator[Note]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    every = parser.get("tox", "envlist", fallback="") or parser.get("tox", "env_list", fallback="")
    alike: dict[tuple[str, str], list[str]] = {}  # environments often differ only in their Python
    for title, section in parser.items():
        if title.partition(":")[0] == "testenv" and (steps := section.get("commands")):
            needs = listed(section.get("deps", "").strip().splitlines())
            alike.setdefault((steps, needs), []).append(title.partition(":")[2])
    for (steps, needs), names in alike.items():
        command = f"tox -e {','.join(names)}" if all(names) else "tox"
        about = f"It installs {needs}. " * bool(needs)
        about += f"Environments: {listed(every)}" * bool(every and not all(names))
        yield task(names[0] or "test", command, steps, about)


def nox(path: str, text: str) -> Iterator[Note]:
    for options, function, body in _SESSION.findall(text):
        name = next(iter(re.findall(r"""\bname=["']([^"']+)""", options)), function)
        yield task(name, f"nox -s {name}", lines([one for one in body.split("\n") if one.strip()]))


def pre_commit(path: str, text: str) -> Iterator[Note]:
    repositories = at(load_yaml(text), "repos")
    hooks = [at(hook, "id") for one in repositories for hook in at(one, "hooks")]
    yield task("lint format", "pre-commit run --all-files", listed(hooks))


def script(path: str, text: str) -> Iterator[Note]:
    """Describe a script by the comment at its top."""
    if not text.startswith("#!"):
        return
    top = takewhile(lambda line: line.startswith("#"), text.partition("\n")[2].lstrip().split("\n"))
    about = lines([line.lstrip("# ") for line in top])
    name = posixpath.basename(path)
    if purpose := purposes(name, "") or purposes("", text):
        in_ci = " It is one of the CI scripts." * path.lstrip(".").startswith("ci/")
        yield Note(f"How to {purpose}", f"Run `./{path}`.{in_ci}\n{about}")
    elif about:
        yield task(name, f"./{path}", about=about)
