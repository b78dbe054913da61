"""`code` and `bootstrap`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import click

import agidb
from agidb.cli import options, output, stores, views
from agidb.cli.commands.import_export import (
    include_forgotten_option,
    no_refine_option,
    report_and_refine,
)
from agidb.cli.options import F, shared_options
from agidb.cli.output import bold, counted, dim, say
from agidb.integrations.project import is_set_up
from agidb.types.code import (
    BootstrapReport,
    Callers,
    Dependencies,
    Impact,
    IndexReport,
    Structure,
    Symbol,
    Use,
)

_MAX_NOTES = 10
_BY_NAME = "Only the name matches, so these may mean something else:"
_VERBS = {
    "call": "calls",
    "reference": "uses",
    "inherits": "inherits from",
    "import": "imports",
    "overrides": "overrides",
}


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

    A question creates no store. Without one it still answers, but reads the whole repository each
    time. After `agidb init`, it uses the project's namespace.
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
        stores.open_or_create(lambda scratch: stores.check_only(scratch.code.index, root)) as db,
        output.progress_bar("Indexing") as progress,
    ):
        report = db.code.index(root, rebuild=rebuild, progress=progress)
    output.report(report, lambda: _show_index(report))


@code.command()
@click.argument("name", required=False)
@click.option("--limit", default=200, metavar="N", help="The most files to list. Default: 200.")
@_repository_options
def structure(name: str | None, limit: int, root: Path | None) -> None:
    """List the symbols of a class, a file, a folder or the whole repository."""
    with _open_for_query(root) as db:
        found = db.code.structure(name, root=root, limit=limit)
    output.report(found, lambda: _show_structure(found))


@code.command()
@click.argument("name")
@_repository_options
def callers(name: str, root: Path | None) -> None:
    """List where a symbol is used, or where a file is imported."""
    with _open_for_query(root) as db:
        found = db.code.callers(name, root=root)
    output.report(found, lambda: _show_callers(found))


@code.command()
@click.argument("name")
@_repository_options
def dependencies(name: str, root: Path | None) -> None:
    """List what a symbol or a file uses."""
    with _open_for_query(root) as db:
        found = db.code.dependencies(name, root=root)
    output.report(found, lambda: _show_dependencies(found))


@code.command()
@click.argument("name")
@click.option("--depth", type=int, metavar="N", help="The most steps to follow. Default: all.")
@click.option("--limit", default=500, metavar="N", help="The most symbols to list. Default: 500.")
@click.option("--memories", default=20, metavar="N", help="The most memories. Default: 20.")
@_repository_options
def impact(name: str, root: Path | None, **limits: Any) -> None:
    """List what a change may break, the tests to run, and what memory says about it."""
    with _open_for_query(root) as db:
        found = db.code.impact(name, root=root, **limits)
    output.report(found, lambda: _show_impact(found))


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--commits", default=200, metavar="N", help="How many of the latest. Default: 200.")
@click.option("--no-symbols", is_flag=True, help="Leave out the lists of each file's symbols.")
@click.option("--dry-run", is_flag=True, help="Only count what would be added.")
@include_forgotten_option
@no_refine_option
@_repository_options
def bootstrap(
    folder: Path | None,
    commits: int,
    no_symbols: bool,
    dry_run: bool,
    include_forgotten: bool,
    no_refine: bool,
    root: Path | None,
) -> None:
    """Seed memory from the docs, manifests, task files, CI, commits and symbols of a project.

    Running it again adds only what is new, and an edited section supersedes its old text.
    """
    root = folder or root

    def validate(scratch: "agidb.Engine") -> None:
        scratch.code.bootstrap(root, commits=commits, symbols=False, dry_run=True)

    _choose_namespace(root)
    store = _open_for_query(root) if dry_run else stores.open_or_create(validate)
    namespace, by_project = options.namespaces()[0], bool(options.given("project"))
    with store as db:
        with output.progress_bar("Remembering") as progress:
            report = db.code.bootstrap(
                root,
                commits=commits,
                symbols=not no_symbols,
                dry_run=dry_run,
                include_forgotten=include_forgotten,
                refine=False,
                progress=progress,
            )
        report_and_refine(
            db,
            report,
            lambda: _show_bootstrap(report, dry_run, namespace, by_project),
            no_refine or dry_run,
        )


def _choose_namespace(root: Path | None) -> None:
    """Use the project's namespace if assistants do, or every project would see this one."""
    folder = root or Path.cwd()
    if options.given("project") or (options.given("namespace") is None and is_set_up(folder)):
        options.use_project_at(folder)


@contextmanager
def _open_for_query(root: Path | None) -> Iterator["agidb.Engine"]:
    """Open the store, or a scratch one if there is none, since a query creates no store."""
    _choose_namespace(root)
    if stores.store_exists():
        with stores.read_store() as db:
            yield db
        return
    with stores.scratch_store(encoder="lexical", extractor=None) as scratch:
        yield scratch
    path = options.store_path()
    output.warn(f"there is no store at {path}, so nothing was kept; `agidb code index` makes one")


def _show_index(report: IndexReport) -> None:
    sizes = (counted(report.files, "file"), counted(report.lines, "line"))
    say(f"{report.root}: {', '.join(sizes)}, {counted(report.symbols, 'symbol')}.")
    changes = [f"read {counted(report.parsed, 'file')}"] * bool(report.parsed)
    changes += [f"dropped {counted(report.removed, 'file')}"] * bool(report.removed)
    say(" and ".join(changes).capitalize() or "Nothing had changed", ".")
    _show_notes([f"skipped {one.path}: {one.reason}" for one in report.skipped])
    _show_notes(
        [f"read in part {path}: bad or too deeply nested syntax" for path in report.syntax_errors]
    )
    if not report.saved:
        output.warn("the store's folder cannot be written, so the graph was not saved")


def _show_bootstrap(
    report: BootstrapReport, dry_run: bool, namespace: str, by_project: bool
) -> None:
    counts = {
        "section": report.sections,
        "decision record": report.decisions,
        "build note": report.tasks,
        "commit": report.commits,
        "file outline": report.outlines,
    }
    added = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    say(
        f"{'Would add' if dry_run else 'Added'} {added or 'nothing'} from {report.root}",
        f"; {report.superseded:,} edited or removed" * bool(report.superseded),
        f"; {report.unchanged:,} already stored" * bool(report.unchanged),
        ".",
    )
    if by_project:
        say(
            f"The namespace is this project's, {namespace!r}; other commands need --project for it."
        )
    _show_notes([f"skipped {one.path}: {one.reason}" for one in report.skipped])


def _show_structure(found: Structure) -> None:
    for file in found.files:
        say(bold(file.path), dim(f"  {file.language}, {counted(file.lines, 'line')}"))
        around: list[Symbol] = []
        for one in file.symbols:
            around = [outer for outer in around if one.full_name.startswith(f"{outer.full_name}.")]
            kind = f"  {one.kind}" * (one.signature in ("", one.name))
            say(dim(f"{one.line:>6}  "), "  " * len(around), one.signature or one.name, dim(kind))
            around.append(one)
    if found.more_files:
        say(f"And {counted(found.more_files, 'more file')}; name a folder, or raise --limit.")
    if not found.files:
        say(f"{found.root} holds no code in a language that agidb reads.")


def _show_callers(found: Callers) -> None:
    _show_title(found.symbol)
    _show_uses("Used by:", found.callers)
    _show_uses("May be reached through a base class or an interface by:", found.dispatched)
    _show_uses("Imported by:", found.imports)
    if found.symbol.kind != "missing" and not (found.callers or found.dispatched or found.imports):
        say("No use of it was found.")
    _show_dangling(found.dangling)
    _show_uses(_BY_NAME, found.by_name)


def _show_dependencies(found: Dependencies) -> None:
    _show_title(found.symbol)
    if found.uses or not found.dangling:
        say("Uses:" if found.uses else "It uses nothing else in the repository.")
    output.say_table([(_place(use.used), use.used.full_name, use.kind) for use in found.uses], 2)
    _show_dangling(found.dangling)
    if found.external:
        say("From outside the repository: ", ", ".join(found.external))
    if found.unresolved:
        say("Called on something of unknown type: ", ", ".join(found.unresolved))


def _show_impact(found: Impact) -> None:
    _show_title(found.symbol)
    for depth, group in groupby(found.affected, lambda one: one.depth):
        say("Directly:" if depth == 1 else f"{depth} steps away:")
        uses = [one.through for one in group]
        output.say_table([(*_user(use), _how(use)) for use in uses], 2)
    if not found.affected:
        say("No use of it was found.")
    if found.truncated:
        say("There is more; raise --limit or --depth.")
    _show_dangling(found.dangling)
    _show_uses(_BY_NAME, found.by_name)
    if found.sure_tests:
        say("Tests: ", " ".join(found.sure_tests))
    if found.likely_tests:
        say("Tests that likely reach it: ", " ".join(found.likely_tests))
    if found.episodes or found.beliefs:
        say("In memory:")
    for episode in found.episodes:
        views.show_episode(episode, indent=2)
    for belief in found.beliefs:
        say("  ", belief.claim, dim(f"  {belief.confidence:.2f}  {belief.id}"))


def _show_title(symbol: Symbol) -> None:
    say(bold(symbol.full_name), dim(f"  {symbol.kind}  {_place(symbol)}"))


def _show_uses(heading: str, uses: Sequence[Use]) -> None:
    if uses:
        say(heading)
        shown = [(*_user(use), "" if use.kind == "import" else use.kind) for use in uses]
        output.say_table(shown, 2)


def _show_dangling(uses: Sequence[Use]) -> None:
    if uses:
        say("Dangling, since the module has no such name:")
        rows = [(*_user(use), f"{_VERBS[use.kind]} {use.used.full_name}") for use in uses]
        output.say_table(rows, 2)


def _user(use: Use) -> tuple[str, str]:
    return f"{use.user.path}:{use.line}", use.user.full_name


def _how(use: Use) -> str:
    return f"{'may reach' if use.certainty == 'dispatch' else _VERBS[use.kind]} {use.used.name}"


def _place(symbol: Symbol) -> str:
    has_no_line = symbol.kind in ("module", "folder", "missing")
    return symbol.path if has_no_line else f"{symbol.path}:{symbol.line}"


def _show_notes(notes: Sequence[str]) -> None:
    for note in notes[:_MAX_NOTES]:
        say(dim(f"  {note}"))
    if len(notes) > _MAX_NOTES:
        say(dim(f"  and {len(notes) - _MAX_NOTES:,} more, which --json lists"))
