"""Pydantic's JSON Schema, cut down to the part that every model's API accepts."""

from typing import Any

Schema = dict[str, Any]


def plain_schema(schema: Schema, *, sparse: bool = False) -> Schema:
    """With no references, titles or unions with null: a value that is null is left out instead.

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
