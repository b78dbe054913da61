"""The vault that a project's memory syncs with when a session ends, if the user has named one."""

import os
from pathlib import Path

import agidb
from agidb.integrations import private
from agidb.integrations.hooks.events import ProjectMemory


def sync(memory: ProjectMemory) -> None:
    if vault := vault_of(memory.store, memory.namespace):
        if not vault.is_dir():  # a sync would start a new one where a drive is unplugged
            raise agidb.InputError(f"the vault {vault} is gone; put it back, or sync --no-auto")
        with memory.write() as db:
            db.sync(vault)


def vault_of(store: Path, namespace: str) -> Path | None:
    path = _setting(store, namespace)
    return Path(os.fsdecode(path.read_bytes())) if path.is_file() else None


def set_vault(store: Path, namespace: str, vault: Path | None) -> None:
    if vault is None:
        _setting(store, namespace).unlink(missing_ok=True)
    else:
        private.save(_setting(store, namespace), os.fsencode(vault.expanduser().resolve()))


def _setting(store: Path, namespace: str) -> Path:
    return private.place("hooks", "vaults", private.digest(store.expanduser().resolve(), namespace))
