"""Whether an expression leads into a module at a name that the module surely lacks.

The resolver gives whatever a name may mean, and nothing both for "unknown" and for "not there".
This follows only imports and modules, and gives up at any doubt.

It gives up when:

- the module makes names as it runs or is compiled (`__getattr__`, `globals()`, CommonJS, a Rust
  macro);
- the module has a syntax error, is a stub, or takes all the names of a module from outside;
- a stub, or a compiled or generated file beside it, may supply the name;
- another file, which is not a test, assigns the name;
- the use allows for the name's absence, with `except ImportError` or `hasattr`.
"""

import os
import posixpath
from typing import NamedTuple

from agidb._code import values
from agidb._code.graph import Graph, Key, is_test
from agidb._code.languages import language_of
from agidb._code.outline import IMPORTED, NONE, Binding, Mention
from agidb._code.resolver import Resolver
from agidb._code.values import DEFINED


class Place(NamedTuple):
    module: str
    lost: str = ""
    """The name that it lacks, or "" for the module itself. It is dotted below a lost module."""


class Gaps:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._resolver = graph, graph.derived(Resolver)

    def of(self, path: str, mention: Mention) -> Place | None:
        position, _, kind, expression = mention
        if self._graph.outline(path).is_guarded(position):
            return None
        # A bare reference may be a word in a string annotation.
        is_run = kind in ("call", "inherits") and " " not in expression
        place = self._follow(path, position, expression)
        if place is None and is_run:
            place = self._unbound(path, position, expression)
        return self._confirmed(place)

    def in_module(self, module: str, name: str) -> Place | None:
        return self._confirmed(self._member(module, name))

    def _confirmed(self, place: Place | None) -> Place | None:
        if place is None or not place.lost:
            return None
        return None if self._resolver.once(self._is_planted, place) else place

    def _follow(self, path: str, position: int, expression: str) -> Place | None:
        head, *steps = expression.split(" ")
        if "|" in expression or any(step[0] in "([{<" for step in steps):
            return None
        place = self._resolver.once(self._head, path, position, head) or None
        for step in steps:
            if place is None:
                return None
            if not place.lost:
                place = self._member(place.module, step)
            elif head.startswith(IMPORTED):
                place = place._replace(lost=f"{place.lost}.{step}")
            else:  # the lost name has a mention of its own
                return None
        return place

    def _head(self, path: str, position: int, head: str) -> Place | None:
        outline = self._graph.outline(path)
        if head.startswith(IMPORTED):
            return self._imported(path, outline.imports[int(head[1:])].source)
        if bindings := outline.nearest_bindings(position, head):
            return self._bound(path, bindings)
        found = self._resolver.evaluate(path, position, head)
        keys = values.defined(found)
        return Place(keys[0].path) if len(found) == len(keys) == 1 and keys[0].at == NONE else None

    def _imported(self, path: str, source: str) -> Place | None:
        language = self._graph.language(path)
        if source.partition(".")[0] in language.standard_modules:
            return None
        if (module := self._graph.module(path, source)) is not None:
            # Only dots name a file's own package. Any other source was not really found.
            return None if module == path and source.strip(".") else Place(module)
        package, name = language.split(source)
        outer = self._imported(path, package) if package else None
        if outer and outer.lost:
            return outer._replace(lost=f"{outer.lost}.{name}")
        # Only a package holds modules.
        is_package = outer and self._folder_of(outer.module) is not None
        inner = self._member(outer.module, name) if outer and is_package else None
        return inner if inner and inner.lost else None

    def _bound(self, path: str, bindings: list[Binding]) -> Place | None:
        outline = self._graph.outline(path)
        if any(one.definition != NONE or outline.is_guarded(one.start) for one in bindings):
            return None
        places = {self._follow(path, one.start, one.value) for one in bindings}
        return places.pop() if len(places) == 1 else None

    def _unbound(self, path: str, position: int, name: str) -> Place | None:
        """Return a plain name that neither its own module nor the language has."""
        language, outline = self._graph.language(path), self._graph.outline(path)
        if language.builtins is None or name in language.builtins or not name.isidentifier():
            return None
        if outline.nearest_bindings(position, name) or name in language.receivers:
            return None
        if any(scope.wildcards for scope in outline.scopes[1:]):
            return None
        return self._member(language.home(path), name)

    def _member(self, module: str, name: str) -> Place | None:
        place: Place | None = self._resolver.once(self._look_in, module, name) or None
        return place

    def _look_in(self, module: str, name: str) -> Place | None:
        graph, language = self._graph, self._graph.language(module)
        inner = language.submodule(graph.layout, module, name)
        is_file = module in graph.indexed
        if inner is not None:  # unless the package gives the name to something else
            found = self._resolver.step(values.one(DEFINED, Key(module)), name)
            return Place(inner) if found == values.one(DEFINED, Key(inner)) else None
        if is_file and (bindings := graph.outline(module).bindings(0, name)):
            return self._bound(module, bindings)
        if name in language.implicit or name == language.default_export:
            return None
        own = [module] if is_file else graph.layout.folders[module]
        files = [path for path in own if language_of(path) is language]
        if not files or any(language.home(path) != module for path in files):
            return None  # a folder that merely holds modules may have more of them elsewhere
        if self._may_be_on_disk(module, name):
            return None
        places = [self._left_by(path, name) for path in files]
        return places[0] if all(places) else None

    def _left_by(self, path: str, name: str) -> Place | None:
        """Return where a name is lost, unless this file, or a wildcard import, may provide it."""
        graph, outline, language = (
            self._graph,
            self._graph.outline(path),
            self._graph.language(path),
        )
        if (
            graph.rows[path].problem
            or path.endswith(language.stubs)
            or outline.exemptions.is_dynamic
        ):
            return None
        if name in outline.scopes[0].names or name in outline.exemptions.unlisted:
            return None
        base = posixpath.splitext(path)[0]
        for stub in graph.indexed.intersection(base + suffix for suffix in language.stubs):
            if name in graph.outline(stub).scopes[0].names:
                return None
        stem = posixpath.basename(base)
        if language.nested_folders and any(one.source == stem for one in outline.imports):
            return None  # it wraps an outside package of its own name, which may be the one meant
        for expression, _ in outline.scopes[0].wildcards:
            source = self._follow(path, 0, expression)
            if source is None or source.lost:
                return None
            if not ((inner := self._member(source.module, name)) and inner.lost):
                return None
        return Place(language.home(path), name)

    def _may_be_on_disk(self, module: str, name: str) -> bool:
        """Return whether a compiled, generated or ignored file may provide the name."""
        if (folder := self._folder_of(module)) is None:
            return False
        entries = self._graph.derived(_entries, folder)
        if entries is None:
            return True
        if module in self._graph.indexed:
            return any(entry.partition(".")[0] == name for entry in entries)
        sources = (one for one in entries if one.endswith(self._graph.language(module).suffixes))
        return any(posixpath.join(folder, one) not in self._graph.indexed for one in sources)

    def _folder_of(self, module: str) -> str | None:
        """Return the folder that a module is, or stands for."""
        if module not in self._graph.indexed:
            return module
        folder, file = posixpath.split(module)
        is_entry = file.partition(".")[0] in self._graph.language(module).entry_files
        return folder if is_entry else None

    def _is_planted(self, place: Place) -> bool:
        """Return whether another file sets the name. A test that does so is only patching."""
        return any(
            not owner or self._follow(path, position, owner) == Place(place.module)
            for path in self._graph.paths_with(place.lost)
            if not is_test(path)
            for name, position, owner in self._graph.outline(path).exemptions.planted
            if name == place.lost
        )


def _entries(graph: Graph, folder: str) -> list[str] | None:
    try:
        return os.listdir(graph.root / folder)
    except OSError:
        return None
