"""The Hugging Face hub: finding what its client has cached, and downloading through it.

The client is imported only to download. That takes longer than a recall, and it may connect.
"""

import os
from collections.abc import Sequence
from pathlib import Path

_HEADERS = {"user-agent": "agidb"}  # in place of the client's description of this machine


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute()


def snapshot(repository: str, revision: str) -> Path:
    """Return where the files of a commit, branch or tag are cached, if they are."""
    hub_home = Path(os.environ.get("HF_HOME") or cache_home() / "huggingface")
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    cache = Path(os.path.expandvars(named or hub_home / "hub")).expanduser().absolute()
    folder = cache / f"models--{repository.replace('/', '--')}"
    ref = folder / "refs" / revision
    return folder / "snapshots" / (ref.read_text().strip() if ref.is_file() else revision)


def download_file(repository: str, revision: str, file: str, *, signed_in: bool = False) -> Path:
    """Download one file. The user's token is sent only if `signed_in`."""
    import huggingface_hub

    token = None if signed_in else False
    return Path(
        huggingface_hub.hf_hub_download(
            repository, file, revision=revision, token=token, headers=_HEADERS
        )
    )


def download_matching(
    repository: str, revision: str, patterns: Sequence[str], *, signed_in: bool = False
) -> Path:
    """Download the files that match, and return their snapshot, whose name is the commit."""
    import huggingface_hub

    token = None if signed_in else False
    return Path(
        huggingface_hub.snapshot_download(
            repository, revision=revision, allow_patterns=[*patterns], token=token, headers=_HEADERS
        )
    )
