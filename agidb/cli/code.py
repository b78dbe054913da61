"""`code` and `bootstrap`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import agidb
from agidb.cli import code_views, options, output
from agidb.cli.importing import include_forgotten_option
from agidb.cli.options import F, shared_options
from agidb.cli.rehearsing import check_only, store_exists
from agidb.integrations.project import is_set_up


def _repository_options(command: F) -> F:
    root = click.option(
        "--root",
        metavar="FOLDER",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="The repository. Default: the one around the current folder.",
    )
    return root(shared_options(command))


@click.group()
@shared_options
def code() -> None:
    """Ask about the code of the repository that you are in. Changed files are read first.

    Name a symbol as levy, shop.tax.levy, shop/tax.py:levy or shop/tax.py:12, and a file by path.
    """


@code.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--rebuild", is_flag=True, help="Read every file again.")
@_repository_options
def index(folder: Path | None, rebuild: bool, root: Path | None) -> None:
    """Read the repository, or FOLDER, and say what was left out."""
    root = folder or root
    _choose_namespace(root)
    with (
        options.open_or_create(lambda scratch: check_only(scratch.code.index, root)) as db,
        output.progress_bar("Indexing") as progress,
    ):
        report = db.code.index(root, rebuild=rebuild, progress=progress)
    output.report(report, lambda: code_views.show_index(report))


@code.command()
@click.argument("name", required=False)
@click.option("--limit", default=200, metavar="N", help="The most files to list. Default: 200.")
@_repository_options
def structure(name: str | None, limit: int, root: Path | None) -> None:
    """List the symbols of a class, a file, a folder or the whole repository."""
    with _reading(root) as db:
        found = db.code.structure(name, root=root, limit=limit)
    output.report(found, lambda: code_views.show_structure(found))


@code.command()
@click.argument("name")
@_repository_options
def callers(name: str, root: Path | None) -> None:
    """List where a symbol is used, or where a file is imported."""
    with _reading(root) as db:
        found = db.code.callers(name, root=root)
    output.report(found, lambda: code_views.show_callers(found))


@code.command()
@click.argument("name")
@_repository_options
def dependencies(name: str, root: Path | None) -> None:
    """List what a symbol or a file uses."""
    with _reading(root) as db:
        found = db.code.dependencies(name, root=root)
    output.report(found, lambda: code_views.show_dependencies(found))


@code.command()
@click.argument("name")
@click.option("--depth", type=int, metavar="N", help="The most steps to follow. Default: all.")
@click.option("--limit", default=500, metavar="N", help="The most symbols to list. Default: 500.")
@click.option("--memories", default=20, metavar="N", help="The most memories. Default: 20.")
@_repository_options
def impact(name: str, root: Path | None, **limits: Any) -> None:
    """List what a change may break, the tests to run, and what memory says about it."""
    with _reading(root) as db:
        found = db.code.impact(name, root=root, **limits)
    output.report(found, lambda: code_views.show_impact(found))


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--commits", default=200, metavar="N", help="How many of the latest. Default: 200.")
@click.option("--no-symbols", is_flag=True, help="Leave out the lists of each file's symbols.")
@click.option("--dry-run", is_flag=True, help="Only count what would be added.")
@include_forgotten_option
@_repository_options
def bootstrap(
    folder: Path | None,
    commits: int,
    no_symbols: bool,
    dry_run: bool,
    include_forgotten: bool,
    root: Path | None,
) -> None:
    """Seed memory from the README, docs, decision records, commits and symbols of a project.

    Running it again adds only what is new, and an edited section supersedes its old text.
    """
    root = folder or root

    def rehearse(scratch: "agidb.Engine") -> None:
        scratch.code.bootstrap(root, commits=commits, symbols=False, dry_run=True)

    _choose_namespace(root)
    store = _reading(root) if dry_run else options.open_or_create(rehearse)
    with store as db, output.progress_bar("Remembering") as progress:
        report = db.code.bootstrap(
            root,
            commits=commits,
            symbols=not no_symbols,
            dry_run=dry_run,
            include_forgotten=include_forgotten,
            progress=progress,
        )
    namespace, by_project = options.namespaces()[0], bool(options.given("project"))
    output.report(report, lambda: code_views.show_bootstrap(report, dry_run, namespace, by_project))


def _choose_namespace(root: Path | None) -> None:
    """Where assistants use the project's namespace, so must this, or every project would see it."""
    folder = root or Path.cwd()
    if options.given("project") or (options.given("namespace") is None and is_set_up(folder)):
        options.use_project_at(folder)


@contextmanager
def _reading(root: Path | None) -> Iterator["agidb.Engine"]:
    """A question creates no store. Without one, the repository is read afresh each time."""
    _choose_namespace(root)
    if store_exists():
        with options.read_store() as db:
            yield db
        return
    with options.scratch_store(encoder="lexical", extractor=None) as scratch:
        yield scratch
    path = options.store_path()
    output.warn(f"there is no store at {path}, so nothing was kept; `agidb code index` makes one")
