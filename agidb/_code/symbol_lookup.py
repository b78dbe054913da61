"""From what a user calls a symbol or a file to the one that is meant."""

import os
import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from agidb._code import values
from agidb._code.graph import Graph, Key
from agidb._code.languages import language_of
from agidb._code.outline import NONE, VARIABLES
from agidb._code.resolver import Resolver
from agidb._code.values import DEFINED
from agidb.errors import InputError, NotFoundError

_IN_FILE = re.compile(r"(?P<path>.+?\.\w+)(?:::?|#)(?P<rest>[^/\\]+)")
_SEPARATOR = re.compile(r"\.prototype\.|::|[./\\]|(?<=\w)#")
_MAX_LISTED = 20


def find(graph: Graph, name: str) -> Key:
    """Find a file, or a symbol as `levy`, `shop.tax.levy`, `tax.py:levy` or `tax.py:12`."""
    name = _bare(name)
    found = _in_file(graph, name) or _as_file(graph, name) or _by_name(graph, name)
    found = found or _as_folder(graph, name)
    if not found:
        raise NotFoundError(_unknown(graph, name))
    if len(found) > 1:
        symbols = [graph.symbol(key) for key in found[:_MAX_LISTED]]
        listed = ", ".join(f"{one.full_name} ({one.path}:{one.line})" for one in symbols)
        more = f" and {len(found) - len(symbols):,} more" * (len(found) > len(symbols))
        raise InputError(
            f"{name!r} is ambiguous; give one of these in full, or as PATH:LINE: {listed}{more}"
        )
    return found[0]


def find_place(graph: Graph, name: str) -> Key:
    """Find as `find` does, but prefer a folder to a module of the same name."""
    return next(iter(_as_folder(graph, name)), None) or find(graph, name)


def split(text: str) -> tuple[str, str]:
    """Return the file or the dotted name that leads a symbol's name, if any, and that name."""
    text = _bare(text)
    if parts := _IN_FILE.fullmatch(text):
        return parts["path"], parts["rest"]
    *owners, name = _SEPARATOR.split(text)
    return ".".join(part for part in owners if part != "crate"), name


def _bare(text: str) -> str:
    return text.strip().strip("`").removesuffix("()")


def _relative(graph: Graph, text: str) -> list[str]:
    """Return a path as read from the current folder, if in the repository, and from its root."""
    found = []
    bases = [graph.root]
    with suppress(FileNotFoundError):  # the current folder has been deleted
        bases.insert(0, Path.cwd())
    for base in () if "\0" in text else bases:
        path = Path(os.path.realpath(base / text.replace("\\", "/")))
        if path.is_relative_to(graph.root) and (base.is_relative_to(graph.root)):
            found.append("/".join(path.relative_to(graph.root).parts))
    return found


def _as_file(graph: Graph, text: str) -> list[Key]:
    if not language_of(text):
        return []
    if exact := [Key(path) for path in _relative(graph, text) if path in graph.indexed]:
        return exact[:1]
    ending = "/" + text.replace("\\", "/")
    return [Key(path) for path in sorted(graph.indexed) if path.endswith(ending)]


def _as_folder(graph: Graph, text: str) -> list[Key]:
    return [Key(path) for path in _relative(graph, text) if path in graph.layout.folders][:1]


def _in_file(graph: Graph, text: str) -> list[Key]:
    if not (parts := _IN_FILE.fullmatch(text)):
        return []
    found = []
    for path, _ in _as_file(graph, parts["path"]):
        definitions = list(enumerate(graph.outline(path).definitions))
        if number := re.fullmatch(r"([0-9]{1,9})(?::[0-9]+)?", parts["rest"]):
            line = int(number[1])
            around = [
                (one.line == line, one.start, at)
                for at, one in definitions
                if one.line <= line <= one.end_line
            ]
            starting = [entry for entry in around if entry[0]]
            found.append(
                Key(path, (min(starting) if starting else max(around))[2] if around else NONE)
            )
            continue
        wanted = ".".join(_SEPARATOR.split(parts["rest"]))
        exact = [Key(path, at) for at, one in definitions if one.qualified == wanted]
        found += exact or [
            Key(path, at) for at, one in definitions if one.qualified.endswith(f".{wanted}")
        ]
    return found


def _by_name(graph: Graph, text: str) -> list[Key]:
    parts = [part for part in _SEPARATOR.split(text) if part != "crate"]
    if not parts or not all(parts):
        return []
    dotted = ".".join(parts)
    symbols = [key for key in graph.named(parts[-1]) if _is_called(graph, key, dotted)]
    modules = _modules(graph, dotted)
    exact = [key for key in symbols + modules if graph.symbol(key).full_name == dotted]
    if len(parts) > 1 and exact:
        return exact
    # Only what could be confused with a function or a type makes its name ambiguous.
    ranks = {key: _rank(graph, key) for key in symbols + modules}
    best = min(ranks.values(), default=0)
    return [key for key, rank in ranks.items() if rank == best] or _reached(graph, parts)


def _rank(graph: Graph, key: Key) -> int:
    if key.at == NONE:
        return 1
    definition = graph.definition(key)
    if graph.outline(key.path).is_local(definition):
        return 3
    is_stub = key.path.endswith((".pyi", ".d.ts"))
    return 2 if definition.kind in VARIABLES or is_stub else 0


def _is_called(graph: Graph, key: Key, dotted: str) -> bool:
    by_path = f"{key.path.rpartition('.')[0].replace('/', '.')}.{graph.definition(key).qualified}"
    names = (graph.symbol(key).full_name, by_path)
    return any(f".{graph.root.name}.{name}".endswith(f".{dotted}") for name in names)


def _modules(graph: Graph, dotted: str) -> list[Key]:
    last = dotted.rpartition(".")[2]
    paths = (path for path in graph.indexed if last in path or last == graph.root.name)
    named = (path for path in paths if f".{graph.module_name(path)}".endswith(f".{dotted}"))
    return sorted({Key(graph.language(path).home(path)) for path in named})


def _reached(graph: Graph, parts: list[str]) -> list[Key]:
    """Find a symbol by a name that re-exports it, or through a class that inherits it."""
    if not 1 < len(parts) < _MAX_LISTED:
        return []
    owners = [values.Value(DEFINED, key) for key in _by_name(graph, ".".join(parts[:-1]))]
    return values.defined(graph.derived(Resolver).step(owners, parts[-1]))


def _unknown(graph: Graph, name: str) -> str:
    file = ((parts := _IN_FILE.fullmatch(name)) and parts["path"]) or name
    for path in _relative(graph, file):
        if path in graph.rows and path not in graph.indexed and graph.rows[path].problem:
            return f"{path} is not in the code graph: {graph.rows[path].problem}"
    if not graph.indexed:
        return f"{graph.root} holds no code in a language that agidb reads; check the folder"
    if language_of(name):
        close = get_close_matches(name[:200], sorted(graph.indexed))
    else:
        spelled = {_folded(one): one for one in graph.defined_names()}
        last = _folded(_SEPARATOR.split(name.rpartition(":")[2])[-1][:200])
        near = (
            key for one in get_close_matches(last, spelled) for key in graph.named(spelled[one])
        )
        close = [graph.symbol(key).full_name for key in near][:5]
    hint = f"did you mean {' or '.join(close)}?" if close else "`structure` lists what there is"
    return f"there is no symbol or file {name[:200]!r} in {graph.root}; {hint}"


def _folded(name: str) -> str:
    return name.replace("_", "").lower()
