"""A repository's outlines at one revision, each loaded when it is first needed."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from agidb._code.languages import language_of
from agidb._code.languages.base import Language, Layout
from agidb._code.outline import DEFINES, NONE, Definition, Import, Outline
from agidb._store.code_graphs import FileRow, Tables
from agidb.types.code import Symbol

T = TypeVar("T")

_MAX_LOADED = 5000
_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|integration_test|e2e)/"
    r"|(?:^|/)(?:test_[^/]*|conftest|tests)\.\w+$|[._](?:test|spec)\.\w+$"
)


class Key(NamedTuple):
    """A definition of a file or, with NONE, a module."""

    path: str
    at: int = NONE


class Graph:
    _tables: Tables

    def __init__(self, root: Path) -> None:
        self.root = root
        self.rows: dict[str, FileRow] = {}
        self.layout = Layout(root.name, (), {})
        self._revision = b""
        self._outlines: dict[str, Outline] = {}
        self._derived: dict[object, Any] = {}

    @property
    def indexed(self) -> frozenset[str]:
        return self.layout.files

    def follow(self, tables: Tables) -> None:
        """Move to a new revision, keeping only the outlines of unchanged files."""
        self._tables = tables
        if len(self._outlines) > _MAX_LOADED:
            self._outlines.clear()
        if (revision := tables.revision()) == self._revision:
            return
        before, rows = self.rows, tables.files()
        self._outlines = {
            path: outline
            for path, outline in self._outlines.items()
            if path in rows and rows[path].digest == before[path].digest
        }
        manifests = {path: json.loads(row.manifest) for path, row in rows.items() if row.manifest}
        indexed = {path for path, row in rows.items() if row.lines}
        if indexed != self.indexed or manifests != self.layout.manifests:
            self.layout = Layout(self.root.name, indexed, manifests)
        self.rows, self._revision, self._derived = rows, revision, {}

    def derived(self, work: Callable[..., T], *arguments: object) -> T:
        """Return the result of `work(graph, *arguments)`, kept until a file changes."""
        key = (work, *arguments)
        if key not in self._derived:
            self._derived[key] = work(self, *arguments)
        result: T = self._derived[key]
        return result

    def outline(self, path: str) -> Outline:
        if (outline := self._outlines.get(path)) is None:
            outline = self._outlines[path] = Outline.from_json(self._tables.outline(path))
        return outline

    def definition(self, key: Key) -> Definition:
        return self.outline(key.path).definitions[key.at]

    def language(self, module: str) -> Language:
        """Return the language of a file, or the one in which a folder is a module."""
        language = language_of(module) if module in self.indexed else None
        return language or self.derived(_language_of_folder, module)

    def files_under(self, path: str) -> list[str]:
        return [path] if path in self.indexed else self.derived(_files_under, path)

    def paths_with(self, key: str) -> list[str]:
        return self.derived(_paths_with, key)

    def defined_names(self) -> list[str]:
        return [key.removeprefix(DEFINES) for key in self._tables.keys_from(DEFINES)]

    def named(self, name: str) -> list[Key]:
        return [
            Key(path, at)
            for path in self.paths_with(DEFINES + name)
            for at, definition in enumerate(self.outline(path).definitions)
            if definition.name == name
        ]

    def all_imports(self) -> dict[str, list[Import]]:
        listed = self._tables.imports()
        return {path: list(map(Import._make, json.loads(imports))) for path, imports in listed}

    def module(self, importer: str, source: str) -> str | None:
        return self.derived(_module, importer, source)

    def module_name(self, path: str) -> str:
        return self.derived(_module_name, path)

    def symbol(self, key: Key) -> Symbol:
        module = self.module_name(key.path)
        if key.at == NONE:
            lines = self.rows[key.path].lines if key.path in self.indexed else 1
            kind = "module" if key.path in self.indexed else "folder"
            return Symbol(module.rpartition(".")[2], module, kind, key.path or ".", 1, lines)
        one = self.definition(key)
        full_name = f"{module}.{one.qualified}"
        return Symbol(
            one.name, full_name, one.kind, key.path, one.line, one.end_line, one.signature
        )


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def _paths_with(graph: Graph, key: str) -> list[str]:
    return graph._tables.paths_with(key)


def _files_under(graph: Graph, folder: str) -> list[str]:
    own = graph.layout.folders.get(folder, [])
    below = (path for path in graph.indexed if path.startswith(f"{folder}/".lstrip("/")))
    return list(dict.fromkeys([*own, *sorted(below)]))


def _language_of_folder(graph: Graph, folder: str) -> Language:
    languages = filter(None, map(language_of, graph.files_under(folder)))
    return max(languages, key=lambda language: language.nested_folders)


def _module(graph: Graph, importer: str, source: str) -> str | None:
    return graph.language(importer).module(graph.layout, importer, source)


def _module_name(graph: Graph, path: str) -> str:
    if path not in graph.indexed:
        return path.replace("/", ".") or graph.root.name
    return ".".join(graph.language(path).module_name(graph.layout, path))
