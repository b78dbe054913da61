"""Python's modules."""

import builtins
import sys
from collections.abc import Iterator
from typing import ClassVar

from agidb._base.english import word_set
from agidb._code.languages import base
from agidb._code.languages.base import Captures, Imported, Language, Layout, Text, joined, parents
from agidb._code.outline import CALL, ENTER, INDEX


class Python(Language):
    name = family = "python"
    suffixes = (".py", ".pyi", ".pyw")
    grammar = "tree_sitter_python:language"
    queries = ("python",)
    entry_files = ("__init__",)
    nested_folders = True

    receivers = ("self", "cls")
    own_types = ("cls", "Self")
    constructors = ("__init__", "__new__", "__post_init__")
    plain_members = "body"
    super_constructs = False
    branches = ("block",)

    builtins = frozenset(dir(builtins)) | word_set(
        "_ copyright credits exit help license quit reveal_type WindowsError"
        " basestring execfile long raw_input unichr unicode xrange display get_ipython"
    )
    implicit = frozenset(dir(type(sys))) | word_set(
        "__name__ __file__ __path__ __package__ __spec__ __loader__ __cached__ __builtins__"
    )
    standard_modules = sys.stdlib_module_names
    stubs = (".pyi",)

    literals = word_set(
        "string concatenated_string integer float true false list tuple set dictionary"
        " dictionary_comprehension comparison_operator"
    )
    vague = word_set("None Any object")
    generics: ClassVar = base.generics(
        many="list List set Set frozenset FrozenSet tuple Tuple deque Deque Sequence Collection"
        " MutableSequence AbstractSet Iterable Iterator Generator AsyncIterable AsyncIterator"
        " AsyncGenerator ContextManager AbstractContextManager",
        keyed="dict Dict defaultdict DefaultDict OrderedDict Mapping MutableMapping",
        same="Optional Annotated ClassVar Final Awaitable type Type",
        any="Union",
    )
    operators: ClassVar = {CALL: "__call__", INDEX: "__getitem__", ENTER: "__enter__"}

    def imported(self, captures: Captures, text: Text) -> Iterator[Imported]:
        for taken in super().imported(captures, text):
            source = "".join(taken.source.split())
            yield taken._replace(source=source)
            if not taken.alias:  # `import a.b` binds a
                top = source.partition(".")[0]
                yield taken._replace(source=top, alias=top)

    def module(self, layout: Layout, importer: str, source: str) -> str | None:
        dotted = source.lstrip(".")
        relative, around = dotted.replace(".", "/"), list(parents(importer))
        if source.startswith("."):
            level = len(source) - len(dotted)
            return (
                _at(layout, joined(around[level - 1], relative)) if level <= len(around) else None
            )
        top, _, rest = relative.partition("/")
        if top == layout.root_name and _is_package(layout, ""):
            return _at(layout, rest)
        roots = [folder for folder in around if not _is_package(layout, folder)]
        for root in [*roots, "src", *base.nearest(layout.remembered(_package_roots), importer)]:
            found = _at(layout, joined(root, relative))
            if found is not None and (root in roots or _is_importable(layout, root, top)):
                return found
        return None

    def submodule(self, layout: Layout, module: str, name: str) -> str | None:
        folder, _, file = module.rpartition("/")
        if module in layout.files and not file.startswith("__init__."):
            return None
        return _at(layout, joined(folder if module in layout.files else module, name))

    def split(self, source: str) -> tuple[str, str]:
        dotted = source.lstrip(".")
        package, _, name = dotted.rpartition(".")
        return (source.removesuffix(dotted) + package if dotted else ""), name

    def module_name(self, layout: Layout, path: str) -> list[str]:
        """Return a module's name as it is imported, from the outermost package around it."""
        packages = [folder for folder in parents(path) if _is_package(layout, folder)]
        if not packages:
            return super().module_name(layout, path)
        outside = packages[-1].rpartition("/")[0]
        parts = path.removeprefix(outside).lstrip("/").rpartition(".")[0].split("/")
        named = [layout.root_name] * (not packages[-1]) + parts
        return named[:-1] if named[-1] == "__init__" else named


def _at(layout: Layout, path: str) -> str | None:
    """Return the module at a path. A folder without __init__.py is a package too."""
    package = joined(path, "__init__")
    file = layout.first(f"{package}.py", f"{path}.py", f"{package}.pyi", f"{path}.pyi")
    held = layout.folders.get(path)
    is_python = held is not None and (not held or any(one.endswith(".py") for one in held))
    return file or (path if is_python else None)


def _is_package(layout: Layout, folder: str) -> bool:
    return f"{folder}/__init__.py".lstrip("/") in layout.files


def _is_importable(layout: Layout, root: str, top: str) -> bool:
    """Return whether the rest of the repository can import it, unlike a stray script."""
    return root.rpartition("/")[2] == "src" or _is_package(layout, joined(root, top))


def _package_roots(layout: Layout) -> list[str]:
    roots = {folder for folder in layout.folders if folder.endswith("/src")}
    for folder in layout.folders:
        if _is_package(layout, folder) and not any(_is_package(layout, f) for f in parents(folder)):
            roots.add(folder.rpartition("/")[0])
    return sorted(roots)
