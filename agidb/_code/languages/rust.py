"""Rust's modules, by the usual layout of a crate's files."""

import posixpath
import tomllib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from agidb._base.english import word_set
from agidb._code.languages import base
from agidb._code.languages.base import Captures, Imported, Language, Layout, Text, joined, parents

if TYPE_CHECKING:
    from tree_sitter import Node

_TARGET_FOLDERS = ("bin", "tests", "examples", "benches")  # each file in them is a crate


class Rust(Language):
    name = family = "rust"
    suffixes = (".rs",)
    grammar = "tree_sitter_rust:language"
    queries = ("rust",)
    manifests = ("Cargo.toml",)
    entry_files = ("mod", "lib", "main")

    receivers = ("self",)
    own_types = ("Self",)
    parent_module = "super"

    literals = word_set("string_literal raw_string_literal integer_literal primitive_type")
    vague = word_set("None")
    generics: ClassVar = base.generics(
        many="Vec VecDeque HashSet BTreeSet Iter",
        keyed="HashMap BTreeMap",
        same="Box Rc Arc Option Result RefCell Cell Mutex RwLock Pin Cow Ref RefMut MutexGuard",
    )
    passthrough = word_set(
        "unwrap expect unwrap_or unwrap_or_else unwrap_or_default ok ok_or ok_or_else map_err clone"
        " cloned to_owned as_ref as_mut borrow borrow_mut lock take default"
    )

    def manifest(self, name: str, text: str) -> dict[str, Any]:
        tables = map(tomllib.loads(text).get, ("lib", "package"))
        names = [table.get("name") for table in tables if isinstance(table, dict)]
        return {"name": next((one.replace("-", "_") for one in names if isinstance(one, str)), "")}

    def imported(self, captures: Captures, text: Text) -> Iterator[Imported]:
        node = captures["import"][0]
        if "name" in captures:  # mod tax;
            name = text(captures["name"][0])
            yield Imported(node, f"self::{name}", "", name)
            return
        inline = _modules_around(node)
        for leaf, path, alias in _leaves(captures["source"][0], text):
            value, name = " ".join(path).removeprefix("self "), "" if alias == "*" else path.pop()
            for _ in range(inline):  # leaving an inline module does not leave the file
                path = (path[1:] or ["self"]) if path[:1] == ["super"] else path
            yield Imported(leaf, "::".join(path) or name, name, alias, value=value)

    def module(self, layout: Layout, importer: str, source: str) -> str | None:
        """Return the last module on the path, which may go on into a type or an inline module."""
        first, *rest = source.split("::")
        module = self.ambient(layout, importer, first)
        for name in rest:
            if not module or not (inner := self.submodule(layout, module, name)):
                break
            module = inner
        return module

    def ambient(self, layout: Layout, path: str, name: str) -> str | None:
        if name == "self":
            return path
        if name == "crate":
            while outer := _outer(layout, path):
                path = outer
            return path
        crates = base.nearest(layout.packages("Cargo.toml").get(name, ()), path)
        libraries = [joined(folder, "src/lib.rs") for folder in crates]
        return self.submodule(layout, path, name) or layout.first(*libraries)

    def submodule(self, layout: Layout, module: str, name: str) -> str | None:
        if name == "super":
            return _outer(layout, module)
        folder, file = posixpath.split(module)
        is_root = file[:-3] in self.entry_files or not _outer(layout, module)
        inner = joined(folder if is_root else module[:-3], name)
        found = layout.first(f"{inner}.rs", f"{inner}/mod.rs")
        return None if found == module else found

    def is_local(self, source: str) -> bool:
        return source.partition("::")[0] in ("crate", "self", "super")


def _outer(layout: Layout, path: str) -> str | None:
    """Return the module that declares a file, unless it is a crate's root."""
    folder, file = posixpath.split(path)
    if file in ("lib.rs", "main.rs") or (file == "mod.rs" and not folder):
        return None
    folder = next(parents(folder)) if file == "mod.rs" else folder
    entries = (joined(folder, name) for name in ("mod.rs", "lib.rs", "main.rs"))
    if posixpath.basename(folder) in _TARGET_FOLDERS:
        return layout.first(joined(folder, "mod.rs"), f"{folder}.rs")
    return layout.first(f"{folder}.rs", *entries)


def _modules_around(node: "Node") -> int:
    count, around = 0, node.parent
    while around is not None and around.type in ("declaration_list", "mod_item"):
        count += around.type == "mod_item"
        around = around.parent
    return count


def _leaves(tree: "Node", text: Text) -> Iterator[tuple["Node", list[str], str]]:
    """Yield each path of a `use`, with its node and the name that it binds."""
    pending: list[tuple[Node, list[str]]] = [(tree, [])]
    while pending:
        node, prefix = pending.pop()
        if node.type == "use_list":
            pending += [(child, prefix) for child in node.named_children if not child.is_extra]
            continue
        own = node.child_by_field_name("path") if node.type != "scoped_identifier" else None
        written = text(own or node) if own or node.type != "scoped_use_list" else ""
        path = prefix + "".join(written.split()).replace("::", " ").split()
        if listed := node.child_by_field_name("list"):
            pending.append((listed, path))
            continue
        renamed = node.child_by_field_name("alias")
        ends_early = len(path) > 1 and path[-1] in ("self", "*")
        if path and path != ["*"]:
            alias = text(renamed) if renamed else path[-2 if ends_early and path[-1] != "*" else -1]
            leaf = (own or node).child_by_field_name("name") or own or node
            yield leaf, path[:-1] if ends_early else path, alias
