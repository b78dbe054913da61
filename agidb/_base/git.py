"""Running Git, so that neither a repository nor an inherited variable can misdirect it."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

_TIMEOUT_S = 300
# Git sets these for a hook, where they describe the hook's own repository.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


class GitError(Exception):
    """Git failed or did not run. The message is what it said, or why not."""


def run_git(folder: Path, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
    """Run Git in `folder`, without a terminal, and return its output. Raises `GitError`.

    It works on the repository that holds `folder`, unless `variables` name another.
    """
    import subprocess

    kept = {name: one for name, one in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            [git_program(), "-C", folder, "-c", "core.fsmonitor=", *arguments],
            env={**kept, "GIT_TERMINAL_PROMPT": "0", **(variables or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
        )
    except OSError as error:
        raise GitError(f"git cannot be run: {error}") from error
    except subprocess.TimeoutExpired:
        raise GitError(f"git did not finish within {_TIMEOUT_S} s") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace")
        raise GitError(said.strip())
    return done.stdout.decode(errors="replace")


def git_program() -> str:
    """Find Git on the PATH. `shutil.which` would try the working folder first on Windows."""
    name = "git.exe" if sys.platform == "win32" else "git"
    for folder in os.get_exec_path():
        path = os.path.join(folder.strip('"'), name)
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError("git is not on the PATH; install it")
