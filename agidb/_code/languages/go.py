"""Go's modules. A package is a folder."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from agidb._base.english import word_set
from agidb._code.languages import base
from agidb._code.languages.base import Captures, Imported, Language, Layout, Text, joined, parents

_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)
_DECORATION = re.compile(r"[/.]v\d+$|(?<=/)go-|[-.]go$")  # not part of a package's name, by custom


class Go(Language):
    name = family = "go"
    suffixes = (".go",)
    grammar = "tree_sitter_go:language"
    queries = ("go",)
    manifests = ("go.mod",)

    structural = True
    builtins = word_set(
        "append cap clear close complex copy delete imag len make max min new panic print println"
        " real recover any bool byte comparable complex64 complex128 error float32 float64 int int8"
        " int16 int32 int64 rune string uint uint8 uint16 uint32 uint64 uintptr"
    )
    literals = word_set("interpreted_string_literal raw_string_literal int_literal")
    vague = word_set("nil any")

    def manifest(self, name: str, text: str) -> dict[str, Any]:
        return {"name": found[1] if (found := _MODULE.search(text)) else ""}

    def imported(self, captures: Captures, text: Text) -> Iterator[Imported]:
        for taken in super().imported(captures, text):
            usual = _DECORATION.sub("", taken.source).rpartition("/")[2].replace("-", "")
            yield taken._replace(alias=taken.alias or usual)

    def module(self, layout: Layout, importer: str, source: str) -> str | None:
        modules = layout.packages("go.mod")
        for name in (source, *parents(source)):
            for root in base.nearest(modules.get(name, ()), importer):
                if (
                    folder := joined(root, source.removeprefix(name).lstrip("/"))
                ) in layout.folders:
                    return folder
        return None

    def home(self, path: str) -> str:
        return posixpath.dirname(path)

    def module_name(self, layout: Layout, path: str) -> list[str]:
        return (self.home(path) or layout.root_name).split("/")
