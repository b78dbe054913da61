"""agidb's lines in Git's post-commit hook.

A hook in a folder that repositories share runs only in the clones where agidb has been used.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from agidb.integrations.clients import blocks
from agidb.integrations.clients.files import InstallPlan
from agidb.integrations.clients.launch import Launch
from agidb.integrations.hooks.commits import git
from agidb.integrations.project import NAME_FILE, Checkout

_SHEBANG = "#!/bin/sh\n"
_SHELL = re.compile(r"#!.*\b(?:ba|da|k|z)?sh\b")


def add(plan: InstallPlan, repository: Checkout, launch: Launch) -> None:
    """Add the lines first in the script, since the rest of it may `exit` or `exec`."""
    path = _path(repository)
    private = path.is_relative_to(repository.common)
    committed = not private and path.is_relative_to(repository.root)
    command = replace(launch, portable=launch.portable and committed).shell("hook", "commit")
    line = f"{command} || true"
    if not private:  # other people or other repositories run it too
        line = f'[ ! -f "$(git rev-parse --git-common-dir)/{NAME_FILE}" ] || {line}'
    file = plan.file(path)
    text = file.text or _SHEBANG
    if blocks.SHELL.start in text:
        return
    first, _, rest = text.partition("\n")
    if path.is_symlink() or "\0" in text or (text.startswith("#!") and not _SHELL.match(first)):
        plan.notes.append(f"{path} is a link or no shell script; have it run: {command}")
        return
    block = blocks.marked(line, blocks.SHELL)
    file.text = f"{first}\n{block}{rest}" if text.startswith("#!") else block + text
    file.mode = 0o777
    if path.exists() and not os.access(path, os.X_OK) and path.parent.name != ".husky":
        plan.notes.append(f"{path} is not executable, so Git may pass over it")


def remove(plan: InstallPlan, repository: Checkout) -> None:
    blocks.remove(plan.file(_path(repository)), blocks.SHELL, empty=_SHEBANG)


def _path(repository: Checkout) -> Path:
    """Find the hook by `core.hooksPath`. Husky rewrites its folder, so use the one above."""
    named = git(repository.root, "rev-parse", "--git-path", "hooks").rstrip("\n")
    folder = (repository.root / named).resolve()
    return (folder.parent if folder.parts[-2:] == (".husky", "_") else folder) / "post-commit"
