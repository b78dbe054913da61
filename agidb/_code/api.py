"""`db.code`."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from agidb._base import arguments
from agidb._base.arguments import Progress, checked_progress
from agidb._base.keywords import strict_keywords
from agidb._code import answers, file_walker, impact
from agidb._code.bootstrap.seeder import Seeding
from agidb._code.memories import mentioning
from agidb._code.repository import Repository
from agidb._context import Context
from agidb.errors import InputError
from agidb.types.code import BootstrapReport, Callers, Dependencies, Impact, IndexReport, Structure
from agidb.types.facts import About

Root = str | os.PathLike[str] | None

_MAX_REPOSITORIES = 8
_MAX_COMMITS = 100_000


class Code:
    """The code graph. Each call first reads changed files, even on a read-only engine.

    `root` is the repository's folder: by default, the one around the current folder. A symbol is
    named as "levy", "shop.tax.levy", "shop/tax.py:levy" or "shop/tax.py:12", and a file by path.

    Without Git, the repository is the nearest folder that has a manifest such as `pyproject.toml`.
    Modules are found through `tsconfig.json`, `package.json`, `go.mod`, `Cargo.toml` and
    `pubspec.yaml`. A function or a type is preferred to a module, a variable or a local function of
    the same name.
    """

    def __init__(
        self,
        context: Context,
        *,
        what_about: Callable[..., About],
        observe_many: Callable[..., list[str]],
        supersede: Callable[..., str],
        after_import: Callable[[bool], int],
    ) -> None:
        self._after_import = after_import
        self._context, self._what_about = context, what_about
        self._seeding = Seeding(context, observe_many, supersede)
        self._repositories: dict[object, Repository] = {}
        self._lock = threading.Lock()

    @strict_keywords
    def index(
        self, root: Root = None, *, rebuild: bool = False, progress: Progress | None = None
    ) -> IndexReport:
        """Read the files that have changed into the graph, and report what was left out.

        Args:
            root: The repository's folder. Default: the one around the current folder.
            rebuild: Read every file again, changed or not.
            progress: Called with the amount done and the total, as the work goes on.
        """
        rebuild = arguments.checked_flag("rebuild", rebuild)
        return self._repository(root).index(checked_progress(progress), rebuild)

    @strict_keywords
    def structure(
        self, name: str | None = None, *, root: Root = None, limit: int = 200
    ) -> Structure:
        """Return the symbols of a class, a file, a folder or the whole repository.

        Args:
            name: A class, a file or a folder. Default: the whole repository.
            root: The repository's folder. Default: the one around the current folder.
            limit: The most files to list.
        """
        name, limit = (
            arguments.optional_label("name", name),
            arguments.checked_count("limit", limit, 1),
        )
        return self._repository(root).ask(partial(answers.structure, name=name, limit=limit))

    @strict_keywords
    def callers(self, name: str, *, root: Root = None) -> Callers:
        """Return where a symbol is called or otherwise used, or where a file is imported.

        A name that is gone and still in use is answered too, with those uses as `dangling`.

        Calling a class counts as calling its constructor. Dangling imports are found in every
        language, though in Dart only after a prefix. A call of a plain name that nothing defines is
        found in Python and Go, and an import of a missing module in Python.

        Args:
            name: A symbol or a file.
            root: The repository's folder. Default: the one around the current folder.
        """
        name = arguments.checked_label("name", name)
        return self._repository(root).ask(partial(answers.callers, name=name))

    @strict_keywords
    def dependencies(self, name: str, *, root: Root = None) -> Dependencies:
        """Return what a symbol or a file uses.

        Args:
            name: A symbol or a file.
            root: The repository's folder. Default: the one around the current folder.
        """
        name = arguments.checked_label("name", name)
        return self._repository(root).ask(partial(answers.dependencies, name=name))

    @strict_keywords
    def impact(
        self,
        name: str,
        *,
        root: Root = None,
        depth: int | None = None,
        limit: int = 500,
        memories: int = 20,
    ) -> Impact:
        """Return what a change may break, the tests to run, and the memories that mention it.

        The search for tests follows up to 500 symbols. A test is in `likely_tests` if it reaches
        the code only in one of these ways:

        - It calls an affected method on a value of unknown type, and at most three symbols have
          that name.
        - It asks pytest for an affected fixture.
        - It has the name of an affected command, or the path of an affected route, in a string.
        - It reaches code that holds the function's module as a value, as a table of plug-ins does.

        A memory counts if it names one of these symbols as code and is not superseded. The changed
        symbol's name also counts in plain prose, if it is a function's or is unique, and is not an
        everyday word.

        Args:
            name: The symbol or file that is to change.
            root: The repository's folder. Default: the one around the current folder.
            depth: How many uses away to look. Default: no limit.
            limit: The most affected symbols to return.
            memories: The most memories to return.
        """
        name, limit = (
            arguments.checked_label("name", name),
            arguments.checked_count("limit", limit, 1),
        )
        depth = None if depth is None else arguments.checked_count("depth", depth, 1)
        memories = arguments.checked_count("memories", memories, 0)
        found = self._repository(root).ask(
            partial(impact.spread, name=name, depth=depth, limit=limit)
        )
        episodes, beliefs = mentioning(self._what_about, found.subjects, memories)
        return Impact(
            found.symbol,
            found.affected,
            found.by_name,
            found.dangling,
            episodes,
            beliefs,
            found.truncated,
            found.tests.sure,
            found.tests.likely,
        )

    @strict_keywords
    def bootstrap(
        self,
        root: Root = None,
        *,
        commits: int = 200,
        symbols: bool = True,
        changed: Iterable[str] | None = None,
        dry_run: bool = False,
        include_forgotten: bool = False,
        refine: bool = True,
        progress: Progress | None = None,
    ) -> BootstrapReport:
        """Remember a project's documents, tasks, latest commits and symbols, secrets masked.

        Running it again adds only what is new, and an edited section supersedes its old text.

        Each episode's `metadata["bootstrap"]` says what it came from:

        - "section": a document in Markdown, reStructuredText, AsciiDoc or text.
        - "decision": a decision record, dated by its `Date:` line.
        - "task": a manifest; Make, just, Task, tox, nox or pre-commit; the top comment of a script
          in `scripts/` or `.ci/`; or GitHub Actions, GitLab, CircleCI, Travis, AppVeyor or Azure
          Pipelines. Nothing is run, and a malformed file is reported.
        - "overview": the layout of the folders, and the last commit.
        - "commit": a commit that is not a merge, unless a hook has stored it already.
        - "outline": a source file's public symbols. The file and its top-level symbols become
          concepts.

        Other clones and worktrees add no duplicates. What was unlearned does not return, unless it
        has been edited or the repository has moved.

        Args:
            root: The repository's folder. Default: the one around the current folder.
            commits: How many of the latest commits to remember.
            symbols: Whether to list each source file's public symbols.
            changed: Only refresh an earlier bootstrap: these paths, relative to `root`, and files
                that have gone or come back. A project that has had none is left alone.
            dry_run: Only count what would be added.
            include_forgotten: Store again what has been unlearned.
            refine: False returns once all can be found, as `changed` does; `db.refine` goes on.
            progress: Is told how many texts are done, and of how many.
        """
        commits = arguments.checked_count("commits", commits, 0, _MAX_COMMITS)
        symbols = arguments.checked_flag("symbols", symbols)
        dry_run, progress = arguments.checked_flag("dry_run", dry_run), checked_progress(progress)
        again = arguments.checked_flag("include_forgotten", include_forgotten)
        paths = None if changed is None else _checked_paths(changed)
        refine, repository = arguments.checked_flag("refine", refine), self._repository(root)
        report = self._seeding.run(repository, commits, symbols, paths, dry_run, again, progress)
        return replace(
            report, unrefined=self._after_import(refine and not dry_run and paths is None)
        )

    def _repository(self, root: Root) -> Repository:
        store, folder = self._context.store, file_walker.root_of(root)
        store.require_open()
        with self._lock:
            repository = self._repositories.pop(folder, None)
            if len(self._repositories) >= _MAX_REPOSITORIES:
                del self._repositories[next(iter(self._repositories))]
            repository = repository or Repository(store, self._context.namespace, folder)
            self._repositories[folder] = repository
        return repository


def _checked_paths(given: object) -> set[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        paths = list(given)
        if all(isinstance(one, str | PurePath) and not os.path.isabs(one) for one in paths):
            return {PurePath(one).as_posix() for one in paths}
    raise InputError("changed must be a list of paths, each relative to the repository's root")
