"""The languages. Each is a query file, and a class that finds its modules.

To add a language, add its query file and a `Language` subclass here, and a sample to
`tests/code/test_code_languages.py`. The subclass says which file an import names. Each pattern of
the query has one of these captures, with the captures in brackets as its parts:

- @function, @constructor, @class, @interface, @enum, @object or @namespace (@name, @body, @owner)
  is a definition. The owner is the type that it is added to.
- @extension (@owner), @members, @closure or @block is a scope with no name.
- @base, @returns or @result is a base, a declared result or a returned value of the definition
  around it.
- @getter is the name of a property.
- @decorated (@name) is a definition with its decorators.
- @import (@source, @name, @alias, @default) is an import. One of all names has @public, @private or
  @whole.
- @export (@value, @default) is a further name for something in the file.
- @bind, @assign or @field (@type, @value, @each, @entered, @key, @within, @alias, @used) binds a
  name here, in an enclosing scope or in the class. An alias is not a symbol of its own.
- @member, @call, @index, @instance, @many, @keyed, @same or @require (@of, @name, @argument,
  @source) is the shape of an expression. Without @of, it applies to the node before it.
- @reference or @callee is a further use, and @label is text that holds no use.

These captures keep a use from dangling:

- @dynamic says that the module's names cannot be listed.
- @unlisted is a name that no other capture binds.
- @planted (@of) is a name that is given to another module.
- @guarded is a stretch of code that allows for a missing name.
"""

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
