"""YAML. It is parsed for positions and edited as text, since writing it out again reflows it."""

import json
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from agidb.integrations.clients.syntax.jsonc import Keys

NAME = "YAML"


def load(text: str) -> Any:
    try:
        loaded = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or error
        raise ValueError(f"{problem}: line {mark.line + 1}" if mark else str(problem)) from None
    return {} if loaded is None else loaded


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value in an existing container. An index past a list's end appends."""
    parent = _node(text, keys[:-1])
    if parent is None:
        return f"{_ended(text)}{_block(keys[-1], value, '')}\n"
    if parent.flow_style:
        whole = _within(load(text), keys[:-1])
        grown = [*whole, value] if isinstance(whole, list) else {**whole, keys[-1]: value}
        return _replaced(text, parent, grown)
    if old := _entry(parent, keys[-1]):
        start, end = old[0].start_mark.index, _end(text, old[1])
        if not isinstance(value, dict) and old[1].start_mark.line == old[0].start_mark.line:
            start = old[0].end_mark.index
            return f"{text[:start]}: {_flow(value)}{text[end:]}"
        indent = " " * old[0].start_mark.column
        return text[:start] + _block(keys[-1], value, indent).lstrip() + text[end:]
    end = _line_end(text, _end(text, parent))
    start = _first(parent).start_mark.index
    lead = text[_line_start(text, start) : start]
    indent = lead[: len(lead) - len(lead.lstrip())]
    return f"{text[:end]}\n{_block(keys[-1], value, indent)}{text[end:]}"


def remove(text: str, keys: Keys) -> str:
    parent = _node(text, keys[:-1])
    if parent.flow_style:
        whole = _within(load(text), keys[:-1])
        del whole[keys[-1]]
        return _replaced(text, parent, whole)
    first, last = _entry(parent, keys[-1])
    start = _line_start(text, first.start_mark.index)
    kept = text[:start] + text[_line_end(text, _end(text, last)) + 1 :]
    if len(parent.value) > 1 or len(keys) == 1:
        return kept
    # With nothing under it, its key would read as null.
    name = _entry(_node(text, keys[:-2]), keys[-2])[0]
    colon = text.index(":", name.end_mark.index) + 1
    return f"{kept[:colon]} {'{}' if isinstance(parent, MappingNode) else '[]'}{kept[colon:]}"


def _node(text: str, keys: Keys) -> Any:
    node = YAML(typ="safe", pure=True).compose(text)
    for key in keys:
        node = _entry(node, key)[1]
    return None if isinstance(node, ScalarNode) else node


def _entry(node: Any, key: str | int) -> Any:
    """Return an entry's first and last nodes: a key and its value, or an item twice."""
    if isinstance(key, int):
        return node.value[key : key + 1] * 2
    return next((pair for pair in node.value if pair[0].value == key), ())


def _first(node: Any) -> Any:
    return node.value[0][0] if isinstance(node, MappingNode) else node.value[0]


def _end(text: str, node: Any) -> int:
    """Return where a node's text ends, before the comments and blank lines that follow it."""
    name = node
    while not isinstance(node, ScalarNode) and not node.flow_style:
        name, node = node.value[-1] if isinstance(node, MappingNode) else [node.value[-1]] * 2
    if node is not name and node.start_mark.index == node.end_mark.index:  # a key with no value
        return text.index(":", name.end_mark.index) + 1
    return len(text[: max(node.end_mark.index, name.end_mark.index)].rstrip())


def _within(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data[key]
    return data


def _replaced(text: str, node: Any, value: object) -> str:
    return text[: node.start_mark.index] + _flow(value) + text[node.end_mark.index :]


def _block(key: str | int, value: object, indent: str) -> str:
    if isinstance(key, int):
        return f"{indent}- {_flow(value)}"
    if isinstance(value, dict) and value:
        lines = (_block(name, one, f"{indent}  ") for name, one in value.items())
        return "\n".join([f"{indent}{key}:", *lines])
    return f"{indent}{key}: {_flow(value)}"


def _flow(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return len(text) if (end := text.find("\n", at)) < 0 else end


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"
