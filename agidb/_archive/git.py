"""A vault that is a Git repository: committing its files, merging others' and pushing."""

import os
import subprocess
from pathlib import Path

from agidb._programs import git_program
from agidb.errors import StoreError

_PATIENCE_S = 300
# A Git hook that runs a sync sets these for its own repository.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_ANONYMOUS = ("-c", "user.name=agidb", "-c", "user.email=agidb@localhost")


class Repository:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._branch = self._ask("symbolic-ref", "--quiet", "--short", "HEAD")
        if not self._branch:
            raise StoreError(f"the repository {root} is on no branch; run `git switch` in it")
        remotes = self._ask("remote").split()
        chosen = self._ask("config", f"branch.{self._branch}.remote") or "origin"
        self.remote = chosen if chosen in remotes else None
        self._identity = () if self._ask("config", "user.email") else _ANONYMOUS

    @property
    def is_set_to_push(self) -> bool:
        return self._ask("config", "--type=bool", "agidb.push") == "true"

    def commit(self, folder: Path) -> None:
        """Nothing else that is changed or staged in the repository goes with it."""
        if self._run(
            "status", "--porcelain", "--untracked-files=all", "--ignored", "--", folder.name
        ):
            self._run("add", "--all", "--force", "--", folder.name)
            self._run(
                *self._identity, "commit", "--quiet", "-m", "Sync memories", "--", folder.name
            )

    def pull(self) -> None:
        if not self.remote:
            return
        self._run("fetch", "--quiet", "--", self.remote)
        theirs = f"refs/remotes/{self.remote}/{self._branch}"
        if not self._ask("rev-parse", "--verify", "--quiet", theirs):
            return
        merge = ("merge", "--quiet", "--ff", "--no-edit", "--allow-unrelated-histories", theirs)
        try:
            self._run(*self._identity, *merge)
        except StoreError:
            self._ask("merge", "--abort")
            raise

    def push(self) -> None:
        self._run("push", "--quiet", "--", self.remote or "", f"HEAD:refs/heads/{self._branch}")

    def _run(self, *words: str) -> str:
        done = self._git(words)
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())[:400]
            raise StoreError(f"git failed in {self._root} ({said}); put that right and sync again")
        return done.stdout.strip()

    def _ask(self, *words: str) -> str:
        """Where failing is an answer."""
        return self._git(words).stdout.strip()

    def _git(self, words: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        kept = {name: one for name, one in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
        try:
            return subprocess.run(
                [git_program(), "-C", str(self._root), *words],
                env=kept | {"GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_PATIENCE_S,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise StoreError(
                f"git did not run ({error}); check that it is installed and can reach its remote"
            ) from error
