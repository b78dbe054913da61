"""Dart's libraries."""

import posixpath
import re
from typing import Any, ClassVar

from agidb._base.english import word_set
from agidb._code.languages import base
from agidb._code.languages.base import Language, Layout, joined

_NAME = re.compile(r"""^name[ \t]*:[ \t]*["']?(\w+)""", re.MULTILINE)


class Dart(Language):
    name = family = "dart"
    suffixes = (".dart",)
    grammar = "tree_sitter_language_pack.bindings.dart:language"
    queries = ("dart",)
    manifests = ("pubspec.yaml",)

    receivers = ("this",)
    constructors = ("new",)
    plain_members = "methods"

    literals = word_set("string_literal decimal_integer_literal list_literal set_or_map_literal")
    vague = word_set("null dynamic Object")
    generics: ClassVar = base.generics(
        many="List Set Iterable Stream", keyed="Map", same="Future FutureOr"
    )

    def manifest(self, name: str, text: str) -> dict[str, Any]:
        return {"name": found[1] if (found := _NAME.search(text)) else ""}

    def module(self, layout: Layout, importer: str, source: str) -> str | None:
        if self.is_local(source):
            return layout.first(joined(posixpath.dirname(importer), source))
        name, _, rest = source.removeprefix("package:").partition("/")
        packages = base.nearest(layout.packages("pubspec.yaml").get(name, ()), importer)
        return layout.first(*(joined(folder, "lib", rest) for folder in packages))

    def is_local(self, source: str) -> bool:
        return ":" not in source
