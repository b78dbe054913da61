"""From a mem0 configuration to an open store."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import agidb
from agidb.integrations._common import reading_others

_LOCAL_STORES = ("qdrant", "chroma", "faiss")
_REFUSED = {
    "llm": "no LLM is used",
    "custom_instructions": "no LLM is used",
    "embedder": "the store has its own; vector_store's provider 'agidb' takes an encoder",
    "reranker": "vector_store's provider 'agidb' takes a reranker",
    "history_db_path": "history is kept in the store",
}


def open_configured(config: object) -> "agidb.Engine":
    if not isinstance(config, Mapping):
        raise agidb.InputError(f"config must be a dict, not {type(config).__name__}")
    for name, value in config.items():
        if name != "vector_store" and value is not None and (name, value) != ("version", "v1.1"):
            why = _REFUSED.get(name, "only vector_store is read")
            raise agidb.InputError(f"the config's {name!r} cannot be honoured ({why}); remove it")
    options = _options(config.get("vector_store") or {})
    if options.get("read_namespaces"):
        raise reading_others()
    if options.get("path") is None:
        options["path"] = Path(os.environ.get("MEM0_DIR") or Path.home() / ".mem0", "memory.agidb")
    return agidb.open(**{"namespace": "mem0", **options})


def _options(store: object) -> dict[str, Any]:
    if not isinstance(store, Mapping) or not set(store) <= {"provider", "config"}:
        raise agidb.InputError("vector_store must be a dict of 'provider' and 'config'")
    provider, given = store.get("provider", "qdrant"), store.get("config") or {}
    if not isinstance(given, Mapping):
        raise agidb.InputError(f"vector_store's config must be a dict, not {type(given).__name__}")
    options = dict(given)
    named = {"namespace": options.pop("collection_name")} if "collection_name" in options else {}
    if provider == "agidb":
        if named and "namespace" in options:
            raise agidb.InputError("collection_name and namespace are the same; pass one of them")
        return named | options
    folder = options.pop("path", None)
    unmet = [name for name, value in options.items() if (name, value) != ("on_disk", True)]
    if provider not in _LOCAL_STORES or unmet:
        raise agidb.InputError(
            f"the vector store {provider!r} with {unmet or 'that config'} cannot be honoured; "
            "memories stay in a local folder, so use the provider 'agidb' with a 'path'"
        )
    return named | {"path": folder and Path(folder, "memory.agidb")}  # beside the provider's files
