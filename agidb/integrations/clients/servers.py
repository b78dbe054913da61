"""agidb's entry among a client's MCP servers."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import agidb
from agidb.integrations.clients.launch import Launch
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.clients.table import SERVER, Client


@dataclass(frozen=True, slots=True)
class ServerEntry:
    words: tuple[str, ...]
    environment: dict[str, str]
    enabled: bool

    @property
    def is_ours(self) -> bool:
        """Return whether it runs agidb, and is not another server under the same name."""
        names = (PurePath(word).name for word in self.words)
        return "mcp" in self.words and any(name.startswith("agidb") for name in names)


def entry_in(settings: SettingsFile, client: Client) -> ServerEntry | None:
    settings.get(client.section, kind=dict)
    found = settings.get(client.section, SERVER, kind=dict)
    if found is None:
        return None
    words = [*_listed(found.get(client.command_key)), *_listed(found.get(client.args_key))]
    environment = settings.get(client.section, SERVER, client.env_key, kind=dict) or {}
    return ServerEntry(
        tuple(words),
        {str(name): str(value) for name, value in environment.items()},
        found.get("enabled") is not False and not found.get("disabled"),
    )


def add(settings: SettingsFile, client: Client, launch: Launch, by_project: bool) -> None:
    """Add or update the entry. What else the user has put in it stays."""
    old = entry_in(settings, client)
    if old and not old.is_ours:
        raise agidb.ConflictError(
            f"{settings.path} has another server named {SERVER}; rename or remove it first"
        )
    words, environment = launch.words("mcp", *launch.server_flags), launch.environment()
    for word in (*words, *environment.values()):
        if re.search(client.expands, word):
            raise agidb.InputError(
                f"{client.title} would take part of {word!r} for a variable; "
                "use a path without it, such as a link to the same place"
            )
    if by_project and "namespace" not in launch.options:
        words.append("--project")
        if client.workspace:
            environment["CLAUDE_PROJECT_DIR"] = client.workspace  # where `--project` looks first
    command: dict[str, Any] = {client.command_key: words}
    if client.args_key:
        command = {client.command_key: words[0], client.args_key: words[1:]}
    place = (client.section, SERVER)
    # Codex's first turn has no tools without it. With it, a teammate would need agidb to start.
    awaited = {"required": True} if client.name == "codex" and not launch.portable else {}
    if old is None:
        carried = {client.env_key: environment} if environment else {}
        settings.put(place, {**client.fixed, **command, **awaited, **carried})
        return
    command |= {key: one for key, one in awaited.items() if settings.get(*place, key) is None}
    for key, value in command.items():
        settings.put((*place, key), value)
    for name in sorted(environment.keys() - old.environment.keys()):
        settings.put((*place, client.env_key, name), environment[name])


def remove(settings: SettingsFile, client: Client) -> None:
    if (entry := entry_in(settings, client)) and entry.is_ours:
        settings.remove((client.section, SERVER))


def _listed(value: object) -> list[str]:
    return [] if value is None else [*map(str, value)] if isinstance(value, list) else [str(value)]
