"""A tool is a plain function: its signature gives the schemas, and its docstring the description.

The first parameter is the caller's engine, and the result is a `Reply`. A write's `source` and
`speaker` default to the caller's. If `source` is keyword-only, a model is not asked for it.
"""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model

from agidb import InputError
from agidb.mcp.access import Right
from agidb.mcp.replies import DEFAULT_BUDGET, MAX_BUDGET, MIN_BUDGET, Reply
from agidb.types.prompt import quoted

Budget = Annotated[int, Field(ge=MIN_BUDGET, le=MAX_BUDGET)]

_WRITE_RIGHTS = Right.WRITE | Right.UNLEARN | Right.ERASE
_MAX_PROBLEMS = 4
Schema = dict[str, Any]


def about(description: str) -> Any:
    """Describe a parameter to the model: `Annotated[str, about("...")]`."""
    return Field(description=description)


Time = Annotated[str | None, about("ISO 8601")]


@dataclass(frozen=True)
class Tool:
    run: Callable[..., Reply]
    needs: Right
    destructive: bool
    idempotent: bool
    if_missing: str | None

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def read_only(self) -> bool:
        return not self.needs & _WRITE_RIGHTS

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.run).parameters.items())[1:])

    @cached_property
    def definition(self) -> Schema:
        """Return the tool as the protocol lists it."""
        result = TypeAdapter(inspect.signature(self.run).return_annotation).json_schema()
        output = plain_schema(result, sparse=True) | {"required": ["summary"]}
        return self._listed(self._input_schema) | {"outputSchema": output}

    def brief(self, arguments: Collection[str]) -> Schema:
        """Return a definition with only these arguments, and no output schema."""
        whole = self._input_schema
        shown = {
            "type": "object",
            "properties": {one: whole["properties"][one] for one in arguments},
        }
        return self._listed(
            shown | ({"required": whole["required"]} if "required" in whole else {})
        )

    def _listed(self, input_schema: Schema) -> Schema:
        return {
            "name": self.name,
            "description": " ".join((self.run.__doc__ or "").split()),
            "inputSchema": input_schema,
            "annotations": {
                "title": self.name.replace("_", " ").capitalize().replace(" i ", " I "),
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "idempotentHint": self.idempotent or self.read_only,
                "openWorldHint": False,
            },
        }

    def checked(
        self, given: Mapping[str, Any], attribution: Mapping[str, str | None]
    ) -> tuple[dict[str, Any], int]:
        """Validate a call's arguments. Return the function's keywords and the reply's budget."""
        known = self._input_schema["properties"]
        if unknown := next((name for name in given if name not in known), None):
            raise InputError(
                f"{self.name} has no argument {quoted(unknown[:60])}{nearest(unknown, known)}; "
                f"it takes {', '.join(known) or 'none'}"
            )
        required = self._input_schema.get("required", ())
        meant = {
            name: _coerce(value, known[name].get("type"))
            for name, value in given.items()
            if name in required or value not in (None, "")  # some models fill in every argument
        }
        try:
            keywords = dict(self._arguments.model_validate(meant))
        except ValidationError as error:
            raise InputError(_problems(error)) from None
        if Right.WRITE in self.needs:
            keywords |= {name: one for name, one in attribution.items() if not keywords.get(name)}
        budget = keywords.get("token_budget", DEFAULT_BUDGET)
        return {name: keywords[name] for name in self.parameters}, budget

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        """Build the model of the arguments. Every tool that reads also takes a budget."""
        fields: dict[str, Any] = {
            name: (one.annotation, ... if one.default is one.empty else one.default)
            for name, one in self.parameters.items()
            if (name, one.kind) != ("source", one.KEYWORD_ONLY)
        }
        if self.read_only:
            fields.setdefault("token_budget", (Budget, DEFAULT_BUDGET))
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def _input_schema(self) -> dict[str, Any]:
        return plain_schema(self._arguments.model_json_schema())


def tool(
    needs: Right,
    *,
    destructive: bool = False,
    idempotent: bool = False,
    if_missing: str | None = None,
) -> Callable[[Callable[..., Reply]], Tool]:
    """Declare a tool, which is offered only to callers with all the rights that it `needs`.

    `if_missing` is the remedy for a `NotFoundError`, where the engine's would name a Python call.
    """
    return lambda run: Tool(run, needs, destructive, idempotent, if_missing)


def nearest(word: str, known: Mapping[str, object]) -> str:
    close = get_close_matches(word[:60], known, n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def _coerce(value: object, kind: str | None) -> object:
    """Accept JSON text for a list or an object, and one entry for a list, as models often send."""
    if kind in ("array", "object") and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), list | dict):
                value = parsed
    return [value] if kind == "array" and isinstance(value, str | dict) else value


def _problems(error: ValidationError) -> str:
    found = error.errors(include_input=False, include_url=False)[:_MAX_PROBLEMS]
    places = (".".join(str(step)[:60] for step in one["loc"]) for one in found)
    return "; ".join(
        f"{quoted(place)} is required"
        if one["type"] == "missing"
        else f"{quoted(place)}: {one['msg']}"
        for place, one in zip(places, found, strict=True)
    )


def plain_schema(schema: Schema, *, sparse: bool = False) -> Schema:
    """Cut a JSON Schema down to what every model's API accepts: no references, titles or nulls.

    A `sparse` one requires nothing, since replies leave out what is empty or false.
    """
    definitions = schema.get("$defs", {})
    dropped = {"$defs", "$ref", "title", *["required"] * sparse}

    def plain(node: Schema) -> Schema:
        kinds = [one for one in node.get("anyOf", ()) if one != {"type": "null"}]
        if len(kinds) == 1:
            node = kinds[0] | {key: value for key, value in node.items() if key != "anyOf"}
        if "$ref" in node:
            named = definitions[node["$ref"].rpartition("/")[2]]
            node = {key: value for key, value in named.items() if key != "description"} | node
        kept = {key: one for key, one in node.items() if key not in dropped and one is not None}
        if "properties" in kept:
            kept["properties"] = {name: plain(one) for name, one in kept["properties"].items()}
        if "anyOf" in kept:
            kept["anyOf"] = [*map(plain, kinds)]
        if "items" in kept:
            kept["items"] = plain(kept["items"])
        return kept

    return plain(schema)
