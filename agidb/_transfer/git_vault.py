"""A vault that is a Git clone: committing its files, merging others' and pushing.

The clone is the user's. Merges are made in a scratch folder and arrive by a fast-forward, which
keeps staged and unstaged work or refuses whole, so there is never anything to abort.

A clone of an empty remote takes the branch that another device has since made as its upstream. If
devices follow `main` and `master` of one remote, the sync stops and gives the command that brings
them together.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from agidb._base.git import GitError, run_git
from agidb.errors import StoreError

_SUBJECT = "Sync memories"
_ANONYMOUS = ("-c", "user.name=agidb", "-c", "user.email=agidb@localhost")
_VAULT_FILE = re.compile(r"[a-z0-9-]+-[0-9a-f]{8}/(?:[^/]+\.(?:jsonl|user)|\.gitattributes)")
_DEFAULT_BRANCHES = ("main", "master", "trunk")
# What Git keeps in its folder while each of these is unfinished.
_OPERATIONS = {
    "rebase-apply/applying": "`git am`",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisection",
}


class VaultRepository:
    """A vault's clone. One with an unfinished merge, rebase or the like is refused."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._options: tuple[str, ...] = ()
        if self._run("rev-parse", "--show-prefix"):  # Git went on to a repository further up
            raise StoreError(f"{self._root / '.git'} is no Git repository; repair or remove it")
        self._git_folder = Path(self._run("rev-parse", "--absolute-git-dir"))
        if operation := self._unfinished_operation():
            raise StoreError(
                f"the repository {self._root} has an unfinished {operation}; "
                "finish or abort it (`git status` says how), and sync again"
            )
        self._branch = self._ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        if not self._branch:
            raise StoreError(f"the repository {self._root} is on no branch; run `git switch` in it")
        remotes = self._run("remote").split()
        named = self._ask("config", f"branch.{self._branch}.remote")
        chosen = named or (remotes[0] if len(remotes) == 1 else "origin")
        self.remote = chosen if chosen in remotes else None
        self._tracked = self._ask("config", f"branch.{self._branch}.merge")
        self._upstream = self._tracked.removeprefix("refs/heads/") or self._branch
        self._theirs = ""  # the upstream's commit as last fetched, if it has one
        self._options = () if self._ask("config", "user.email") else _ANONYMOUS

    @property
    def is_set_to_push(self) -> bool:
        return self._is_set("agidb.push")

    def commit(self, folder: Path) -> None:
        """Commit a namespace's files, ignored or not, and nothing else that has changed."""
        present = {f"{folder.name}/{one.name}" for one in folder.iterdir()}
        paths = filter(_VAULT_FILE.fullmatch, present | self._files("HEAD", folder.name))
        self._run("update-index", "--add", "--remove", "--", *paths)
        listing = ("diff", "-z", "--cached", "--name-only", "--no-renames", "--", folder.name)
        staged = self._paths(*listing)
        if own := [*filter(_VAULT_FILE.fullmatch, staged)]:
            self._run("commit", "--quiet", "-m", _SUBJECT, "--", *own)

    def pull(self) -> None:
        """Fetch the upstream branch and merge it."""
        if self.remote:
            self._fetch(self.remote)
        if self._theirs:
            if self._is_set("merge.verifySignatures") and self._base(self._theirs) != self._theirs:
                self._run("verify-commit", self._theirs)
            self._merge(self._theirs)

    def push(self) -> None:
        """Publish memories to the upstream branch, and none of the user's commits or tags."""
        tip = self._run("rev-parse", "HEAD")
        if self._has_commits_of_the_user():
            tip = self._memories_alone()
            self._merge(tip)
        self._run(
            *("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"),
            *("--", self.remote or "", f"{tip}:refs/heads/{self._upstream}"),
        )

    def _unfinished_operation(self) -> str | None:
        for mark, operation in _OPERATIONS.items():
            is_ref = mark.endswith("_HEAD")  # which need not be a file
            if self._commit_of(mark) if is_ref else (self._git_folder / mark).exists():
                return operation
        if self._run("ls-files", "--unmerged"):
            return "conflict"
        if (self._git_folder / "SQUASH_MSG").exists() and self._run("diff", "--cached", "--raw"):
            return "squash merge"
        return None

    def _fetch(self, remote: str) -> None:
        listed = self._run("ls-remote", "--heads", "--", remote).split()[1::2]
        names = [name.removeprefix("refs/heads/") for name in listed]
        is_default = self._upstream in _DEFAULT_BRANCHES
        if self._upstream in names or not (is_default or self._tracked):
            wanted = _DEFAULT_BRANCHES if is_default else (self._upstream,)
            names = [name for name in names if name in wanted]
        refs = {name: f"refs/remotes/{remote}/{name}" for name in names}
        if refs:
            refspecs = (f"+refs/heads/{name}:{ref}" for name, ref in refs.items())
            self._run(
                "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, *refspecs
            )
        if self._upstream in refs:
            self._require_one_branch(refs)
        else:
            self._adopt_branch(remote, refs)
        self._theirs = self._commit_of(refs[self._upstream]) if self._upstream in refs else ""

    def _adopt_branch(self, remote: str, refs: Mapping[str, str]) -> None:
        """Track the branch that another device has made, where the remote has none of our name."""
        found = [name for name, ref in refs.items() if self._files(ref)]
        if not found and self._tracked:
            found = list(refs)
        if not found:
            return
        # Two devices' first commits hold no memories yet, and so may be one and the same.
        shared = self._ask("ls-tree", "-r", self._base(refs[found[0]]).partition("\n")[0])
        is_topic = self._upstream not in _DEFAULT_BRANCHES and not all(
            line.endswith(".gitattributes") for line in shared.splitlines()
        )
        if len(found) > 1 or is_topic:
            raise StoreError(
                f"{remote} has no branch {self._upstream}; in {self._root}, run `git branch "
                f"--set-upstream-to {remote}/BRANCH` with the one that your devices share "
                f"({', '.join(found[:10])}), or create it with `git push`"
            )
        self._upstream = found[0]
        self._run("config", f"branch.{self._branch}.remote", remote)
        self._run("config", f"branch.{self._branch}.merge", f"refs/heads/{self._upstream}")

    def _require_one_branch(self, refs: Mapping[str, str]) -> None:
        """Refuse a remote where devices have each made a default branch of their own."""
        others = [name for name in refs if name != self._upstream]
        known = self._files("HEAD") | self._files(refs[self._upstream]) if others else set()
        for name in others:
            if self._files(refs[name]) - known:
                first, second = sorted((name, self._upstream))
                raise StoreError(
                    f"devices sync on both {first} and {second}, and never meet; run `git branch "
                    f"--set-upstream-to {self.remote}/{first}` in each clone that follows "
                    f"{second}, and sync it with --push, or delete the branch that is not in use"
                )

    def _merge(self, theirs: str) -> None:
        ours, bases = self._run("rev-parse", "HEAD"), self._base(theirs).split()
        if theirs in bases:
            return
        if ours not in bases:
            theirs = self._commit_tree(self._merged_tree(bases, theirs), ours, theirs)
        self._run(
            *("-c", "merge.autoStash=false", "-c", f"branch.{self._branch}.mergeOptions="),
            *("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures"),
            theirs,
        )

    def _merged_tree(self, bases: list[str], theirs: str) -> str:
        """Merge in a scratch folder. `merge-tree --write-tree` does it, but only from Git 2.38."""
        with self._scratch("HEAD") as scratch:
            tree = scratch / "tree"
            tree.mkdir()
            apart = {"GIT_DIR": str(self._git_folder), "GIT_WORK_TREE": str(tree)}
            apart |= _index_in(scratch)
            attributes = self._paths("ls-files", "-z", ":(glob)**/.gitattributes", variables=apart)
            try:
                run_git(tree, "checkout-index", "--", *attributes, variables=apart)
                ancestors = bases or [self._run("mktree")]
                run_git(tree, "merge-recursive", *ancestors, "--", "HEAD", theirs, variables=apart)
            except GitError as error:
                raise StoreError(
                    f"the repository {self._root} cannot be merged with {self.remote}/"
                    f"{self._upstream} ({_brief(error)}); merge them yourself, and sync again"
                ) from error
            return self._run("write-tree", variables=apart)

    def _has_commits_of_the_user(self) -> bool:
        """Return whether pushing HEAD would publish anything but what syncs have committed."""
        log = ("log", "-z", "--no-show-signature", "HEAD", "--not")
        published = self._theirs or f"--remotes={self.remote}"
        subjects = self._paths(*log, published, "--no-merges", "--format=subject %s", "--")
        paths = self._paths(*log, published, "--root", "--cc", "--name-only", "--format=", "--")
        return bool(subjects - {f"subject {_SUBJECT}"}) or not all(
            map(_VAULT_FILE.fullmatch, paths)
        )

    def _memories_alone(self) -> str:
        """Return a commit that adds only the vault's files to the upstream branch."""
        parents = [self._theirs] if self._theirs else []
        with self._scratch(self._theirs or "--empty") as scratch:
            paths = self._files("HEAD") | self._files(self._theirs)
            if paths:  # with none, Git would take every file
                self._run("reset", "--quiet", "HEAD", "--", *paths, variables=_index_in(scratch))
            tree = self._run("write-tree", variables=_index_in(scratch))
        if parents and tree == self._run("rev-parse", f"{self._theirs}^{{tree}}"):
            return self._theirs
        return self._commit_tree(tree, *parents)

    def _commit_tree(self, tree: str, *parents: str) -> str:
        options = [word for parent in parents for word in ("-p", parent)]
        options += ["-S"] * self._is_set("commit.gpgSign")
        return self._run("commit-tree", "-m", _SUBJECT, *options, tree)

    @contextmanager
    def _scratch(self, commit: str) -> Iterator[Path]:
        """Yield a folder with an index of `commit`."""
        with TemporaryDirectory(prefix="agidb-", dir=self._git_folder) as name:
            self._run("read-tree", "--no-sparse-checkout", commit, variables=_index_in(Path(name)))
            yield Path(name)

    def _files(self, commit: str, *folders: str) -> set[str]:
        """Return the vault's files in a commit, if there is such a commit."""
        listed = self._ask("ls-tree", "-r", "-z", "--name-only", commit, *folders).split("\0")
        return set(filter(_VAULT_FILE.fullmatch, listed))

    def _base(self, commit: str) -> str:
        return self._ask("merge-base", "--all", "HEAD", commit)

    def _commit_of(self, ref: str) -> str:
        return self._ask("rev-parse", "--verify", "--quiet", ref)

    def _is_set(self, setting: str) -> bool:
        return self._ask("config", "--type=bool", setting) == "true"

    def _paths(self, *words: str, variables: Mapping[str, str] | None = None) -> set[str]:
        listed = self._run(*words, variables=variables).split("\0")
        return {one.strip("\n") for one in listed} - {""}

    def _run(self, *words: str, variables: Mapping[str, str] | None = None) -> str:
        try:
            return run_git(self._root, *self._options, *words, variables=variables).strip()
        except GitError as error:
            raise StoreError(
                f"git failed in {self._root} ({_brief(error)}); put that right and sync again"
            ) from error

    def _ask(self, *words: str) -> str:
        """Run a query whose failure means "none"."""
        try:
            return run_git(self._root, *words).strip()
        except GitError:
            return ""


def _index_in(scratch: Path) -> dict[str, str]:
    return {"GIT_INDEX_FILE": str(scratch / "index")}


def _brief(error: GitError) -> str:
    return " ".join(str(error).split())[:400]
