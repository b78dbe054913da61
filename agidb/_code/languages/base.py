"""What a language must tell, beside its query file: how its modules are named and found."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, get_args

from agidb._code.outline import Reach

if TYPE_CHECKING:
    from tree_sitter import Node

Captures = dict[str, list["Node"]]
Text = Callable[["Node"], str]


class Imported(NamedTuple):
    node: "Node"
    source: str
    name: str
    """What is taken from the module, or "" for the module itself."""
    alias: str
    """The name that it is bound to: "*" for all of its own, "" for none."""
    reach: Reach = "public"
    value: str = ""
    """The expression that the alias stands for, if it is not simply that name of that module."""


class Layout:
    """A repository's source files and manifests. A module is known by its file or its folder."""

    def __init__(self, root_name: str, files: Iterable[str], manifests: Mapping[str, Any]) -> None:
        self.root_name, self.files, self.manifests = root_name, frozenset(files), manifests
        self.folders: dict[str, list[str]] = {}
        for path in sorted(self.files):
            for folder in parents(path):
                known = folder in self.folders
                self.folders.setdefault(folder, [])
                if known:
                    break
            self.folders[path.rpartition("/")[0]].append(path)
        self._remembered: dict[object, Any] = {}

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.files), None)

    def packages(self, manifest: str) -> dict[str, list[str]]:
        """Return the folders that hold this manifest file, by the name that it gives them."""
        if manifest not in self._remembered:
            found = self._remembered[manifest] = {}
            for path, content in sorted(self.manifests.items()):
                folder, _, name = path.rpartition("/")
                if name == manifest and content.get("name"):
                    found.setdefault(content["name"], []).append(folder)
        packages: dict[str, list[str]] = self._remembered[manifest]
        return packages

    def remembered(self, work: "Callable[[Layout], list[str]]") -> list[str]:
        if work not in self._remembered:
            self._remembered[work] = work(self)
        result: list[str] = self._remembered[work]
        return result


class Language(ABC):
    name: str
    family: str
    """Languages of one family import each other's files."""
    suffixes: tuple[str, ...]
    grammar: str
    """As "module:function"."""
    queries: tuple[str, ...]
    manifests: tuple[str, ...] = ()
    """Patterns for the names of the files that `manifest` reads."""
    entry_files: tuple[str, ...] = ()
    """The stems of files that stand for their folder."""

    receivers: tuple[str, ...] = ()
    """The names of the instance in a method."""
    own_types: tuple[str, ...] = ()
    """The names of its class."""
    constructors: tuple[str, ...] = ()
    default_export = ""
    parent_module = ""
    """The name of the module around this one."""
    plain_members = "nowhere"
    """Where a class's members are seen as plain names: nowhere, in its body, or in its methods."""
    super_constructs = True
    """Whether `super()` runs the constructor of the base class."""
    nested_folders = False
    """Whether a folder with no file of its own is a module that holds others."""
    structural = False
    """Whether having an interface's methods is enough to implement it."""
    branches: tuple[str, ...] = ()
    """For a language without block scope, the nodes that may or may not be run."""

    builtins: frozenset[str] | None = None
    """The plain names that need no definition, if they can be listed."""
    implicit: frozenset[str] = frozenset()
    """The names that every module has."""
    standard_modules: frozenset[str] = frozenset()
    """Those that an import may mean even if the repository has a file of the name."""
    stubs: tuple[str, ...] = ()
    """The suffixes of files that describe a module, perhaps in part."""

    literals: frozenset[str] = frozenset()
    """The nodes whose values are of built-in types."""
    vague: frozenset[str] = frozenset()
    """The names that say nothing of a type."""
    generics: ClassVar[dict[str, str]] = {}
    """What a generic type holds: many, keyed, the same as its first argument, or any of them."""
    passthrough: frozenset[str] = frozenset()
    """The methods that return what they are called on, unwrapped or copied."""
    operators: ClassVar[dict[str, str]] = {}
    """The methods behind an expression's steps."""

    @abstractmethod
    def module(self, layout: Layout, importer: str, source: str) -> str | None:
        """Return the module that an import names, if the repository holds it."""

    def submodule(self, layout: Layout, module: str, name: str) -> str | None:
        return None

    def split(self, source: str) -> tuple[str, str]:
        """Return the import of the package around a module, or "", and the module's name in it."""
        return "", source

    def ambient(self, layout: Layout, path: str, name: str) -> str | None:
        """Return the module that a file sees under this name, without importing it."""
        return None

    def is_local(self, source: str) -> bool:
        """Return whether an import that is not found was still meant to be in the repository."""
        return source.startswith(".")

    def home(self, path: str) -> str:
        """Return the module that a file belongs to."""
        return path

    def manifest(self, name: str, text: str) -> dict[str, Any]:
        """Return what `module` needs from a manifest. Raise `ValueError` if it is unreadable."""
        raise NotImplementedError

    def module_name(self, layout: Layout, path: str) -> list[str]:
        *folders, stem = posixpath.splitext(path)[0].split("/")
        parts = [folder for folder in folders if folder not in ("src", "lib")]
        return parts + [stem] * (stem not in self.entry_files or not parts)

    def imported(self, captures: Captures, text: Text) -> Iterator[Imported]:
        source = text(captures["source"][0]).strip("\"'`")
        name = text(captures["name"][0]) if "name" in captures else ""
        name = self.default_export if "default" in captures else name
        alias = text(captures["alias"][0]) if "alias" in captures else name
        reach = next((reach for reach in get_args(Reach) if reach in captures), None)
        node = (captures.get("name") or captures.get("alias") or captures["source"])[0]
        yield Imported(node, source, name, "*" if reach else alias, reach or "public")


def generics(**names: str) -> dict[str, str]:
    return {name: kind for kind, listed in names.items() for name in listed.split()}


def parents(path: str) -> Iterator[str]:
    """Yield the folders around a path, the nearest first and the root, "", last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(*parts: str) -> str:
    path = posixpath.normpath("/".join(part for part in parts if part))
    return "" if path == "." else path


def nearest(folders: Iterable[str], path: str) -> list[str]:
    """Sort folders, with those that share most of the path first."""
    return sorted(folders, key=lambda one: -len(posixpath.commonprefix([f"{one}/", path])))
