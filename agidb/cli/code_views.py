"""How the answers of `code` and `bootstrap` look in a terminal."""

from collections.abc import Sequence
from itertools import groupby

from agidb.cli import output, views
from agidb.cli.output import bold, counted, dim, say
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


def show_index(report: IndexReport) -> None:
    sizes = (counted(report.files, "file"), counted(report.lines, "line"))
    say(f"{report.root}: {', '.join(sizes)}, {counted(report.symbols, 'symbol')}.")
    changes = [f"read {counted(report.parsed, 'file')}"] * bool(report.parsed)
    changes += [f"dropped {counted(report.removed, 'file')}"] * bool(report.removed)
    say(" and ".join(changes).capitalize() or "Nothing had changed", ".")
    _notes([f"skipped {one.path}: {one.reason}" for one in report.skipped])
    _notes(
        [f"read in part {path}: bad or too deeply nested syntax" for path in report.syntax_errors]
    )
    if not report.saved:
        output.warn("the store's folder cannot be written, so the graph was not saved")


def show_bootstrap(
    report: BootstrapReport, dry_run: bool, namespace: str, by_project: bool
) -> None:
    counts = {
        "section": report.sections,
        "decision record": report.decisions,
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
    _notes([f"skipped {one.path}: {one.reason}" for one in report.skipped])


def show_structure(found: Structure) -> None:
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


def show_callers(found: Callers) -> None:
    _title(found.symbol)
    _uses("Used by:", found.callers)
    _uses("May be reached through a base class or an interface by:", found.dispatched)
    _uses("Imported by:", found.imports)
    if found.symbol.kind != "missing" and not (found.callers or found.dispatched or found.imports):
        say("No use of it was found.")
    _dangling(found.dangling)
    _uses(_BY_NAME, found.by_name)


def show_dependencies(found: Dependencies) -> None:
    _title(found.symbol)
    if found.uses or not found.dangling:
        say("Uses:" if found.uses else "It uses nothing else in the repository.")
    output.say_table([(_place(use.used), use.used.full_name, use.kind) for use in found.uses], 2)
    _dangling(found.dangling)
    if found.external:
        say("From outside the repository: ", ", ".join(found.external))
    if found.unresolved:
        say("Called on something of unknown type: ", ", ".join(found.unresolved))


def show_impact(found: Impact) -> None:
    _title(found.symbol)
    for depth, group in groupby(found.affected, lambda one: one.depth):
        say("Directly:" if depth == 1 else f"{depth} steps away:")
        uses = [one.through for one in group]
        output.say_table([(*_user(use), _how(use)) for use in uses], 2)
    if not found.affected:
        say("No use of it was found.")
    if found.truncated:
        say("There is more; raise --limit or --depth.")
    _dangling(found.dangling)
    _uses(_BY_NAME, found.by_name)
    if found.tests:
        say("Tests: ", " ".join(found.tests))
    if found.episodes or found.beliefs:
        say("In memory:")
    for episode in found.episodes:
        views.show_episode(episode, indent=2)
    for belief in found.beliefs:
        say("  ", belief.claim, dim(f"  {belief.confidence:.2f}  {belief.id}"))


def _title(symbol: Symbol) -> None:
    say(bold(symbol.full_name), dim(f"  {symbol.kind}  {_place(symbol)}"))


def _uses(heading: str, uses: Sequence[Use]) -> None:
    if uses:
        say(heading)
        shown = [(*_user(use), "" if use.kind == "import" else use.kind) for use in uses]
        output.say_table(shown, 2)


def _dangling(uses: Sequence[Use]) -> None:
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


def _notes(notes: Sequence[str]) -> None:
    for note in notes[:_MAX_NOTES]:
        say(dim(f"  {note}"))
    if len(notes) > _MAX_NOTES:
        say(dim(f"  and {len(notes) - _MAX_NOTES:,} more, which --json lists"))
