"""The languages. Each is a query file, and a class that finds its modules."""

import re
from fnmatch import translate

from agidb._code.languages.base import Language
from agidb._code.languages.dart import Dart
from agidb._code.languages.go import Go
from agidb._code.languages.python import Python
from agidb._code.languages.rust import Rust
from agidb._code.languages.script import JavaScript, Tsx, TypeScript

LANGUAGES = (Python(), TypeScript(), Tsx(), JavaScript(), Go(), Rust(), Dart())

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_BY_MANIFEST = [
    (re.compile(translate(pattern)), language)
    for language in LANGUAGES
    for pattern in language.manifests
]


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def reader_of_manifest(name: str) -> Language | None:
    return next((language for pattern, language in _BY_MANIFEST if pattern.match(name)), None)
