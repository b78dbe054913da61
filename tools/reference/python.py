"""The Python reference. What is public is read from the package, and the words from its source."""

import enum
import importlib
import inspect
import tempfile
from collections.abc import Container, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from types import ModuleType

import griffe

import agidb
from tools.reference.page import Page, link

INTRODUCTION = """\
Every public call, result and error. [Using the Python API](../api.md) explains what they have in
common. `db` stands for an open store, and results and errors are imported from `agidb`."""

ADAPTERS = ("langgraph", "mem0", "openai_agents")
RESULT_GROUPS = {
    "episodes": "Episodes",
    "recall": "Matches",
    "profile": "Profiles",
    "facts": "Facts and concepts",
    "extraction": "Extraction and periods",
    "encoder": "Text encoders",
    "goals": "Goals",
    "beliefs": "Beliefs",
    "procedures": "Procedures",
    "working": "Sessions and pins",
    "semantic": "Consolidation",
    "self_model": "Events",
    "forgetting": "Forgetting and the audit log",
    "transfer": "Import, export and sync",
    "maintenance": "Maintenance",
    "media": "Images, sounds and clips",
    "code": "The code graph",
}
MAX_SIGNATURE_WIDTH = 88
_PLAIN_DEFAULTS = (bool, int, float, str)


def build() -> Page:
    reference = _Reference()
    reference.engine()
    for name in agidb.__all__:
        if inspect.ismodule(module := getattr(agidb, name)):
            reference.module(module)
    for name in ADAPTERS:
        reference.module(importlib.import_module(f"agidb.integrations.{name}"))
    reference.results_and_errors()
    reference.type_aliases()
    return reference.page


class _Reference:
    def __init__(self) -> None:
        self.page = Page("Python reference", INTRODUCTION)
        exported = {name: getattr(agidb, name) for name in agidb.__all__}
        self._classes = {
            name: one for name, one in exported.items() if _is_ours(one) and name != "Engine"
        }
        self._aliases: dict[str, griffe.Attribute] = {}

    def engine(self) -> None:
        self.page.add("## The engine", self._description("Engine", _source(agidb.Engine)))
        self._function("agidb.open", agidb.open)
        with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder="lexical") as db:
            kinds = {name: type(getattr(db, name)) for name in dir(db) if name[0] != "_"}
        groups = {name: kind for name, kind in kinds.items() if _is_ours(kind)}
        self._members("db", agidb.Engine, "###", skip=groups)
        for name, kind in groups.items():
            self.page.add(f"## `db.{name}`", self._description(f"db.{name}", _source(kind)))
            self._members(f"db.{name}", kind, "###")

    def module(self, module: ModuleType) -> None:
        source = _module_source(module.__name__)
        self.page.add(f"## `{module.__name__}`", self._description(module.__name__, source))
        if module is agidb.aio:  # it repeats the engine, as tests/test_aio.py checks
            return
        public = {name: getattr(module, name) for name in module.__all__}
        if shared := [name for name, one in public.items() if self._classes.get(name) is one]:
            links = ", ".join(link(f"`{name}`", name) for name in shared)
            self.page.add(f"It also exports {links}.")
        prefix = module.__name__.rpartition(".")[2]
        constants = [name for name, one in public.items() if not callable(one)]
        self.page.add_list(self._attribute(prefix, source.members[name]) for name in constants)
        for name, one in public.items():
            if inspect.isfunction(one):
                self._function(f"{prefix}.{name}", one)
            elif inspect.isclass(one) and name not in shared:
                self._class(name, one, constructed=True)

    def results_and_errors(self) -> None:
        titles = {f"agidb.types.{name}": f"Types: {one}" for name, one in RESULT_GROUPS.items()}
        titles["agidb.errors"] = "Errors and warnings"
        modules = list(
            dict.fromkeys([*titles, *(one.__module__ for one in self._classes.values())])
        )
        ordered = sorted(
            self._classes.values(),
            key=lambda one: (modules.index(one.__module__), _source(one).lineno),
        )
        for module, kinds in groupby(ordered, lambda one: one.__module__):
            title = titles.get(module) or f"Types: {module.rpartition('.')[2].capitalize()}"
            self.page.add(f"## {title}")
            for kind in kinds:
                self._class(kind.__name__, kind, constructed=False)

    def type_aliases(self) -> None:
        self.page.add("## Type aliases", "These names stand for longer types above.")
        self.page.add_list(
            f"`{name}` is `{_unquoted(one.value)}`. {_text(one)}"
            for name, one in sorted(self._aliases.items())
        )

    def _class(self, name: str, kind: type, constructed: bool) -> None:
        source = _source(kind)
        self.page.add(f"### `{name}`")
        if constructed and "__init__" in source.members:
            self.page.add(self._signature(name, kind.__init__, returns=False))
        self.page.add(self._description(name, source))
        if issubclass(kind, BaseException) or _is_ours(kind.__base__):
            bases = " and of ".join(self._typed(base.__name__) for base in kind.__bases__)
            self.page.add(f"It is a subclass of {bases}.")
        if constructed and "__init__" in source.members:
            self._parameters(name, source.members["__init__"], _sections(source))
        self._members(name, kind, "####")

    def _members(self, owner: str, kind: type, level: str, skip: Container[str] = ()) -> None:
        """Add a class's fields and properties as one list, and then its methods."""
        members = [
            one
            for name, one in _source(kind).members.items()
            if name[0] != "_" and name not in skip and _is_declared(kind, one)
        ]
        self.page.add_list(
            (self._attribute(owner, one, kind) for one in members if one.is_attribute),
            caption="### Properties" * (kind is agidb.Engine),
        )
        for one in members:
            if one.is_function:
                self._function(f"{owner}.{one.name}", getattr(kind, one.name), level)

    def _attribute(self, owner: str, source: griffe.Attribute, kind: type = object) -> str:
        description = self._description(f"{owner}.{source.name}", source)
        if issubclass(kind, enum.Enum):
            return f'`{source.name}` (`"{kind[source.name].value}"`): {description}'
        details = [self._typed(source.annotation)] if source.annotation else []
        if kind is not object and isinstance(source.value, str | griffe.ExprTuple):
            details.append(f"default `{source.value}`")
        bracket = f" ({', '.join(details)})" if details else ""
        return f"`{source.name}`{bracket}: {description}"

    def _function(self, name: str, function: object, level: str = "###") -> None:
        source = _source(function)
        sections = _sections(source)
        self.page.add(
            f"{level} `{name}`", self._signature(name, function), self._description(name, source)
        )
        self._parameters(name, source, sections)
        said = " ".join(one.description for one in sections.get("returns", ()))
        if said or self._public_class_in(source.returns):
            result = f"**Returns** {self._typed(source.returns)}. {said}"
            self.page.add(" ".join(result.split()))
        self.page.add_list(
            (
                f"{self._typed(one.annotation)}: {one.description}"
                for one in sections.get("raises", ())
            ),
            caption="**Raises**",
        )

    def _parameters(self, owner: str, source: griffe.Function, sections: dict) -> None:
        said = {one.name.lstrip("*"): one.description for one in sections.get("parameters", ())}
        self.page.add_list(
            f"`{one.name}`: {self.page.described(f'{owner}({one.name})', said.get(one.name))}"
            for one in _own_parameters(source)
        )

    def _signature(self, name: str, function: object, returns: bool = True) -> str:
        source, live = _source(function), inspect.signature(function).parameters
        parts = []
        for one in _own_parameters(source):
            if one.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
                parts.append("*")
            value = live[one.name].default  # which a private constant's name would hide
            default = repr(value) if isinstance(value, _PLAIN_DEFAULTS) else one.default
            self._note_aliases(one.annotation)
            parts.append(f"{one.name}: {one.annotation}" + f" = {default}" * (default is not None))
        self._note_aliases(source.returns)
        start = f"{'await ' * ('async' in source.labels)}{name}("
        end = ")" + f" -> {source.returns}" * returns
        text = start + ", ".join(parts) + end
        if len(text) > MAX_SIGNATURE_WIDTH:
            text = "\n".join([start, *(f"    {part}," for part in parts), end])
        return "```python notest\n" + text.replace("'", '"') + "\n```"

    def _description(self, name: str, source: griffe.Object) -> str:
        return self.page.described(name, _text(source))

    def _typed(self, annotation: str | griffe.Expr) -> str:
        """Return a type as code, linked to the public class that it names."""
        self._note_aliases(annotation)
        name = self._public_class_in(annotation)
        return link(f"`{annotation}`", name) if name else f"`{annotation}`"

    def _public_class_in(self, annotation: str | griffe.Expr | None) -> str | None:
        names = [annotation] if isinstance(annotation, str) else map(str, _names(annotation))
        return next((name for name in names if name in self._classes), None)

    def _note_aliases(self, annotation: str | griffe.Expr | None) -> None:
        for name in _names(annotation):
            module, _, own_name = name.canonical_path.rpartition(".")
            if (
                module.startswith("agidb.")
                and own_name[0].isupper()
                and own_name not in self._aliases
            ):
                source = _module_source(module).members[own_name]
                if not source.is_alias and source.is_attribute:
                    self._aliases[own_name] = source
                    self._note_aliases(source.value)


def _is_ours(value: object) -> bool:
    return inspect.isclass(value) and value.__module__.startswith("agidb.")


def _is_declared(kind: type, member: griffe.Object) -> bool:
    """Whether a member is promised. What `__init__` only assigns is not, unless it is described."""
    assigned = member.labels == {"instance-attribute"}
    return not assigned or member.has_docstring or member.name in inspect.get_annotations(kind)


@cache
def _module_source(name: str) -> griffe.Module:
    file = Path(importlib.import_module(name).__file__)
    return griffe.visit(name, file, file.read_text("utf-8"))


def _source(value: object) -> griffe.Object:
    return _module_source(value.__module__)[value.__qualname__]


def _sections(source: griffe.Object) -> dict:
    """Return the Args, Returns and Raises of a docstring, or of a class's `__init__`."""
    sources = [source, source.members.get("__init__")] if source.is_class else [source]
    return {
        section.kind.value: section.value
        for one in filter(None, sources)
        for section in _parsed(one)
    }


def _text(source: griffe.Object) -> str:
    return "\n\n".join(one.value for one in _parsed(source) if one.kind.value == "text")


def _parsed(source: griffe.Object) -> list[griffe.DocstringSection]:
    if not source.docstring:
        return []
    return griffe.parse_google(
        source.docstring, returns_multiple_items=False, returns_named_value=False, warnings=False
    )


def _own_parameters(source: griffe.Function) -> list[griffe.Parameter]:
    return [one for one in source.parameters if one.name not in ("self", "cls")]


def _names(annotation: str | griffe.Expr | None) -> Iterator[griffe.ExprName]:
    if isinstance(annotation, griffe.Expr):
        yield from (one for one in annotation.iterate() if isinstance(one, griffe.ExprName))


def _unquoted(value: str | griffe.Expr) -> str:
    return str(value).strip("'")
