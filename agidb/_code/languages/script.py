"""The modules of JavaScript and TypeScript: relative paths, tsconfig's aliases and workspaces."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

from agidb._base import jsonc
from agidb._base.english import word_set
from agidb._code.languages import base
from agidb._code.languages.base import Language, Layout, joined, parents

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts")
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/")
_MAX_EXTENDED = 20


class JavaScript(Language):
    name = family = "javascript"
    suffixes: tuple[str, ...] = (".js", ".jsx", ".mjs", ".cjs")
    grammar = "tree_sitter_javascript:language"
    queries: tuple[str, ...] = ("script", "javascript", "jsx")
    manifests = ("package.json", "tsconfig*.json", "jsconfig.json")
    entry_files = ("index",)

    receivers = ("this",)
    constructors = ("constructor",)
    default_export = "default"
    stubs = (".d.ts", ".d.mts", ".d.cts")

    literals = word_set("string template_string number true false regex array")
    vague = word_set("null undefined any unknown object")
    generics: ClassVar = base.generics(
        many="Array ReadonlyArray Set ReadonlySet Iterable AsyncIterable Generator",
        keyed="Map ReadonlyMap WeakMap Record",
        same="Promise Readonly Partial Required NonNullable Awaited Pick Omit",
    )

    def manifest(self, name: str, text: str) -> dict[str, Any]:
        content = jsonc.load(text)
        if name == "package.json":
            entries = [_field(content, key, str) for key in ("source", "module", "main")]
            return {"name": _field(content, "name", str), "entries": list(filter(None, entries))}
        options = _field(content, "compilerOptions", dict)
        paths = _field(options, "paths", dict)
        return {
            "extends": _texts(content, "extends"),
            "base": _texts(options, "baseUrl"),
            "paths": {pattern: _texts(paths, pattern) for pattern in paths},
        }

    def module(self, layout: Layout, importer: str, source: str) -> str | None:
        if source.startswith("."):
            return _at(layout, joined(posixpath.dirname(importer), source))
        paths = (*_configured(layout, importer, source), *_in_workspace(layout, importer, source))
        return next(filter(None, (_at(layout, path) for path in paths)), None)

    def is_local(self, source: str) -> bool:
        return source.startswith((".", "@/", "~", "#", "$"))


class TypeScript(JavaScript):
    name = "typescript"
    suffixes: tuple[str, ...] = (".ts", ".mts", ".cts")
    grammar = "tree_sitter_typescript:language_typescript"
    queries: tuple[str, ...] = ("script", "typescript")


class Tsx(TypeScript):
    suffixes = (".tsx",)
    grammar = "tree_sitter_typescript:language_tsx"
    queries = ("script", "typescript", "jsx")


def _at(layout: Layout, path: str) -> str | None:
    """Return the file at a path. TypeScript is imported by the name of its JavaScript."""
    stem, suffix = posixpath.splitext(path)
    stems = (stem if suffix in _SUFFIXES else path, joined(path, "index"))
    return layout.first(path, *(one + suffix for one in stems for suffix in _SUFFIXES))


def _configured(layout: Layout, importer: str, source: str) -> Iterator[str]:
    for folder, config in islice(_configs(layout, importer), _MAX_EXTENDED):
        root = joined(folder, *config["base"])
        for pattern, targets in sorted(config["paths"].items(), key=lambda one: -len(one[0])):
            before, star, after = pattern.partition("*")
            if source == pattern or (star and source.startswith(before) and source.endswith(after)):
                middle = source.removeprefix(before).removesuffix(after)
                yield from (joined(root, target.replace("*", middle)) for target in targets)
        if config["base"]:
            yield joined(root, source)


def _configs(layout: Layout, importer: str) -> Iterator[tuple[str, dict[str, Any]]]:
    names = ("tsconfig.json", "tsconfig.app.json", "jsconfig.json")
    paths = [f"{folder}/{name}".lstrip("/") for folder in parents(importer) for name in names]
    for path in paths:  # which grows
        if "paths" in (config := layout.manifests.get(path, {})):
            folder = posixpath.dirname(path)
            yield folder, config
            paths += [
                joined(folder, one.removesuffix(".json") + ".json") for one in config["extends"]
            ]


def _in_workspace(layout: Layout, importer: str, source: str) -> Iterator[str]:
    parts = source.split("/")
    name = "/".join(parts[: 2 if source.startswith("@") else 1])
    rest = source.removeprefix(name).lstrip("/")
    for folder in base.nearest(layout.packages("package.json").get(name, ()), importer):
        entries = [rest] if rest else layout.manifests[joined(folder, "package.json")]["entries"]
        for entry in (*entries, rest):
            yield joined(folder, "src", _BUILT.sub("", entry))
            yield joined(folder, entry)


def _field(content: object, key: str, kind: type) -> Any:
    value = content.get(key) if isinstance(content, dict) else None
    return value if isinstance(value, kind) else kind()


def _texts(content: object, key: str) -> list[str]:
    listed = _field(content, key, list) or [_field(content, key, str)]
    return [text for text in listed if text and isinstance(text, str)]
