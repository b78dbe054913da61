"""What a hook is told, and the memory that it works on."""

import json
import os
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, Self

import agidb
from agidb.integrations.hooks.clients import CLAUDE_CODE, GEMINI, HookClient
from agidb.integrations.project import namespace_of
from agidb.types._frozen import frozen

SHARED_NAMESPACE = "default"


@frozen
class Event:
    """The JSON object that an assistant passes on standard input."""

    fields: Mapping[str, Any]
    client: HookClient = CLAUDE_CODE

    @classmethod
    def parse(cls, data: bytes, client: HookClient) -> Self:
        try:
            fields = json.loads(data) if data.strip() else {}
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise agidb.InputError("standard input is not a JSON object; pass the hook's event")
        if client is GEMINI and str(fields.get("prompt")).startswith("<hook_context>"):
            # Run without a terminal, it puts the start hook's text in front of the prompt.
            fields["prompt"] = fields["prompt"].partition("</hook_context>")[2]
        return cls(fields, client)

    @property
    def is_end(self) -> bool:
        return self.text("hook_event_name") == "SessionEnd"

    def text(self, name: str) -> str | None:
        value = self.fields.get(name)
        return value if isinstance(value, str) and value.strip() else None

    def required(self, name: str) -> str:
        if value := self.text(name):
            return value
        raise agidb.InputError(f"the event has no {name!r}; pass the hook's event as JSON")

    def folder(self) -> Path:
        """The folder where the session began, before `cwd`, which follows the assistant's `cd`."""
        is_set_by_client = self.client in (CLAUDE_CODE, GEMINI)  # others may only inherit it
        named = (is_set_by_client and os.environ.get("CLAUDE_PROJECT_DIR"), self.text("cwd"))
        return Path(next((one for one in named if one and os.path.isdir(one)), ".")).resolve()


@frozen
class ProjectMemory:
    """A project's part of a store."""

    store: Path
    folder: Path
    namespace: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Further keywords of `agidb.open`."""

    @classmethod
    def of(cls, folder: Path, store: str, namespace: str | None = None, **settings: Any) -> Self:
        place = Path(store).expanduser().resolve()
        return cls(
            place, folder, namespace_of(folder) if namespace is None else namespace, settings
        )

    def exists(self) -> bool:
        return self.store.exists() and (not self.store.is_dir() or any(self.store.iterdir()))

    def read(self, *, shared: bool, **keywords: Any) -> "agidb.Engine":
        others = [SHARED_NAMESPACE] * shared
        return self._open(readonly=True, read_namespaces=others, **keywords)

    def write(self) -> "agidb.Engine":
        return self._open()

    def _open(self, **keywords: Any) -> "agidb.Engine":
        return agidb.open(self.store, namespace=self.namespace, **{**self.settings, **keywords})
