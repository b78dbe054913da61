"""Precision and recall of `code.callers` against jedi's references, beside agi-memory's.

    pip install --no-deps --target FOLDER sphinx==8.2.3
    python tools/callers.py FOLDER --peer-python PEERS/venvs/agi-memory/bin/python

Functions and methods are drawn at random, leaving out dunder methods and nested functions. A
caller is the innermost function around a use, or else its file; definitions and imports are not
uses. Counts are pooled over the sample.

Jedi is a reference, not the truth, and `--show` lists each disagreement. It misses some real
callers. And since its references serve renaming, one call on a receiver of two possible types makes
it pool the callers of both methods; so a second table counts only those that lead back.
"""

import argparse
import ast
import functools
import json
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import agidb

Place = tuple[str, int]
Functions = (ast.FunctionDef, ast.AsyncFunctionDef)


class Function(NamedTuple):
    path: str
    line: int
    name: str
    qualified: str


class Package:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths = sorted(file.relative_to(root).as_posix() for file in root.rglob("*.py"))
        self.tree = functools.cache(lambda path: ast.parse((root / path).read_bytes()))
        self.owners = functools.cache(self._owners)

    def functions(self, path: str, node: ast.AST, prefix: str = "") -> Iterator[Function]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.ClassDef):
                yield from self.functions(path, child, f"{prefix}{child.name}.")
            elif isinstance(child, Functions) and not child.name.endswith("__"):
                yield Function(path, child.lineno, child.name, prefix + child.name)

    def sample(self, count: int, seed: int) -> list[Function]:
        found = [one for path in self.paths for one in self.functions(path, self.tree(path))]
        return Random(seed).sample(found, count)

    def callers(self, places: Iterable[Place]) -> set[Place]:
        found = ((path, self.owners(path).get(line, 0)) for path, line in places)
        return {(path, line) for path, line in found if line is not None}

    def _owners(self, path: str) -> dict[int, int | None]:
        """For each line, that of the function around it, or None in an import."""
        owners: dict[int, int | None] = {}
        for node in ast.walk(self.tree(path)):  # the outer first
            if isinstance(node, (*Functions, ast.Import, ast.ImportFrom)):
                owner = node.lineno if isinstance(node, Functions) else None
                owners |= dict.fromkeys(range(node.lineno, node.end_lineno + 1), owner)
        return owners


def by_jedi(package: Package, function: Function) -> list[Place]:
    import jedi
    import parso.cache
    from jedi.inference import references

    # By default it gives up after parsing 30 files, and trips over its own cache after 600.
    parso.cache._CACHED_SIZE_TRIGGER = 1 << 30
    references._PARSED_FILE_LIMIT = references._OPENED_FILE_LIMIT = len(package.paths)
    file = package.root / function.path
    script = jedi.Script(path=file, project=jedi.Project(package.root))
    line = file.read_text("utf-8").split("\n")[function.line - 1]
    column = line.index(function.name, line.index("def ") + 4)
    return [
        (found.module_path.relative_to(package.root).as_posix(), found.line)
        for found in script.get_references(function.line, column, include_builtins=False)
        if not found.is_definition()
        and found.module_path.is_relative_to(package.root)
        and found.module_path.suffix == ".py"
    ]


def leading_back(package: Package, function: Function, places: list[Place]) -> list[Place]:
    """The references from which jedi's own "go to definition" arrives at the function."""
    import jedi

    project = jedi.Project(package.root)
    script = functools.cache(lambda path: jedi.Script(path=package.root / path, project=project))

    def leads_back(path: str, line: int) -> bool:
        text = (package.root / path).read_text("utf-8").split("\n")[line - 1]
        return any(
            found.module_path == package.root / function.path
            # By name, since an overload or a setter is on another line.
            and f".{found.full_name}".endswith(f".{function.qualified}")
            for word in re.finditer(r"\w+", text)
            if word[0] == function.name or function.name not in text
            for found in script(path).goto(line, word.start(), follow_imports=True)
        )

    return [place for place in places if leads_back(*place)]


def references(package: Package, sample: list[Function]) -> dict[str, list[list[Place]]]:
    """Jedi takes minutes, so its answers are kept."""
    cache = package.root / "jedi-references.json"
    known = json.loads(cache.read_text()) if cache.exists() else {}
    keys = [f"{function.path}:{function.line}" for function in sample]
    for key, function in zip(keys, sample, strict=True):
        if key not in known:
            known[key] = by_jedi(package, function)
        if f"{key} back" not in known:
            known[f"{key} back"] = leading_back(package, function, known[key])
            cache.write_text(json.dumps(known))
    return {
        "jedi's references": [known[key] for key in keys],
        "those that jedi follows back to the function": [known[f"{key} back"] for key in keys],
    }


def by_agidb(package: Package, sample: list[Function]) -> dict[str, list[list[Place]]]:
    with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder="lexical") as db:
        found = [db.code.callers(f"{one.path}:{one.line}", root=package.root) for one in sample]

    def places(*groups: str) -> list[list[Place]]:
        uses = ([use for group in groups for use in getattr(one, group)] for one in found)
        return [[(use.user.path, use.line) for use in listed] for listed in uses]

    return {
        "agidb": places("callers"),
        "agidb, with dispatched": places("callers", "dispatched"),
        "agidb, with by_name too": places("callers", "dispatched", "by_name"),
    }


def by_peer(package: Package, sample: list[Function], python: str) -> dict[str, list[list[Place]]]:
    adapter = Path(__file__).parent / "peers" / "agi_memory_callers.py"
    names = {"agi-memory, by name": "name", "agi-memory, by Class.name": "qualified"}
    asked = {label: [getattr(one, field) for one in sample] for label, field in names.items()}
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [python, adapter, package.root],
            input=json.dumps(asked).encode(),
            env={"HOME": home, "AGI_MEMORY_DIR": home},
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("root", type=Path, help="a folder that holds the package, and no other")
    parser.add_argument("--functions", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer-python", help="an interpreter that has agi-memory")
    parser.add_argument("--show", action="store_true", help="list where agidb and jedi disagree")
    options = parser.parse_args()

    package = Package(options.root.resolve())
    sample = package.sample(options.functions, options.seed)
    systems = by_agidb(package, sample)
    if options.peer_python:
        systems |= by_peer(package, sample, options.peer_python)
    given = {label: [*map(package.callers, answers)] for label, answers in systems.items()}

    lines = sum((package.root / path).read_bytes().count(b"\n") for path in package.paths)
    print(f"{lines:,} lines, {len(sample)} functions")
    for title, places in references(package, sample).items():
        expected = [*map(package.callers, places)]
        total = sum(map(len, expected))
        print(f"\nAgainst {title} ({total} callers)")
        for label, callers in given.items():
            hits = sum(len(one & other) for one, other in zip(callers, expected, strict=True))
            precision, recall = hits / max(sum(map(len, callers)), 1), hits / max(total, 1)
            print(f"  {label:28} precision {precision:.3f}  recall {recall:.3f}")
        for function, one, other in zip(sample, given["agidb"], expected, strict=True):
            if options.show and one != other:
                print(f"  {function.path}:{function.line} {function.qualified}")
                print(f"    extra {sorted(one - other)}\n    missed {sorted(other - one)}")


if __name__ == "__main__":
    main()
