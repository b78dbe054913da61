"""manifest.toml: a readable copy of the store's settings and its models' hashes."""

from collections.abc import Callable, Mapping
from typing import Any

from agidb._store import folder
from agidb._store.connections import failures_explained
from agidb._store.store import Snapshot, Store
from agidb._store.tables import media

HashesOf = Callable[[str], Mapping[str, str]]
"""Returns the hashes of a model's files, given its name."""


def expected_manifest(store: Store, hashes_of: HashesOf) -> dict[str, Any]:
    """Return what manifest.toml should hold now."""
    with store.reading() as connection:
        snapshot = Snapshot(connection, [])
        settings, pinned, found = snapshot.settings(), media.pinned(snapshot), snapshot.format
    files = dict(hashes_of(settings.encoder))
    for name in pinned.values():
        files |= {f"{name}/{file}": sha256 for file, sha256 in hashes_of(name).items()}
    return {
        "format": found,
        "encoder": settings.encoder,
        "dimensions": settings.dimensions,
        "timezone": settings.timezone,
        **({"encrypted": True} if store.keys else {}),
        **{f"{role}_encoder": name for role, name in sorted(pinned.items())},
        "model_files": dict(sorted(files.items())),
    }


def update_manifest(store: Store, hashes_of: HashesOf) -> None:
    fields = expected_manifest(store, hashes_of)
    with failures_explained(store.path):
        folder.write_manifest(store.path, fields, fields.pop("model_files"))
