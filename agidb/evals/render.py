"""Reports as plain text, which can be pasted anywhere."""

from collections.abc import Iterator, Sequence

from agidb.evals.harness import Depth
from agidb.evals.metrics import Estimate
from agidb.evals.report import Recalled, Report, SystemReport, Trust


def table(*rows: Sequence[object]) -> str:
    """Format a table, the first column set left and the others right. Floats get three decimals."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


def render(report: Report) -> str:
    """Format the first system in detail, and then the headline figures of all."""
    commit = f" ({report.commit[:7]}{'-dirty' * ('-' in report.commit)})" if report.commit else ""
    stores = "1 store" if report.memories == 1 else f"{report.memories} stores"
    heading = (
        f"{report.dataset}: {report.questions:,} questions, {report.messages:,} messages in "
        f"{stores}\nagidb {report.version}{commit}, {report.kernel} kernel. "
        "Brackets are 95% confidence intervals."
    )
    details = _details(report.systems[0], report.depth)
    return "\n\n".join([heading, *details, *_comparison(report)])


def _details(system: SystemReport, depth: Depth) -> Iterator[str]:
    if system.turns:
        yield _coverage(f"Turn recall@{depth.turns}", system.turns)
    if system.sessions:
        yield _coverage(f"Session recall@{depth.sessions}", system.sessions)
    if system.trust:
        yield from _trust(system.trust)


def _coverage(title: str, recalled: Recalled) -> str:
    groups = [*recalled.by_category.items(), ("overall", recalled.overall)]
    rows = [(name, each.all.count, each.fraction, each.any, each.all) for name, each in groups]
    return table((title, "n", "fraction", "any", "all"), *rows)


def _trust(trust: Trust) -> Iterator[str]:
    if trust.calibration and trust.calibration_with_unanswerable:
        bins = trust.calibration.bins
        rows = [(f"{b.low:.1f} to {b.high:.1f}", b.count, b.confidence, b.accuracy) for b in bins]
        yield (
            table(("Top match's confidence", "n", "mean", "right"), *rows)
            + f"\nExpected calibration error {trust.calibration.ece:.3f}; "
            f"{trust.calibration_with_unanswerable.ece:.3f} counting unanswerable cues"
        )
    shares = {
        "unanswerable cues flagged (data set's)": trust.unanswerable_flagged,
        "unanswerable cues flagged (constructed)": trust.constructed_flagged,
        "right top matches not flagged": trust.right_not_flagged,
    }
    flags = [(name, share.count, share) for name, share in shares.items() if share]
    if flags:
        yield table(("Low confidence", "n", "share"), *flags)


def _comparison(report: Report) -> Iterator[str]:
    systems, depth = report.systems, report.depth
    noise = [
        (f"{system.name}, {kind.replace('_', ' ')}", effect.recall, effect.loss)
        for system in systems
        for kind, effect in system.noise.items()
    ]
    if noise:
        yield table(("Noisy cues", f"recall@{depth.turns}", "loss"), *noise)
    answers = [
        (system.name, graded.bleu1, graded.f1, graded.judged_correct, graded.without_verdict)
        for system in systems
        if (graded := system.answers)
    ]
    if answers:
        yield table(("Answers", "BLEU-1", "F1", "judged correct", "no verdict"), *answers)
    header = ("System", f"recall@{depth.turns}", f"session any@{depth.sessions}")
    yield table((*header, "tokens", "p50 ms", "p95 ms"), *map(_headline, systems))
    yield "\n".join(f"{system.name}: {system.notes or 'no notes'}" for system in systems)


def _headline(system: SystemReport) -> tuple[object, ...]:
    return (
        system.name,
        system.turns.overall.fraction if system.turns else None,
        system.sessions.overall.any.mean if system.sessions else None,
        round(system.tokens_per_query),
        f"{system.p50_ms:.1f}",
        f"{system.p95_ms:.1f}",
    )


def _cell(value: object) -> str:
    match value:
        case Estimate(mean, low, high):
            return f"{mean:.3f} [{low:.2f}, {high:.2f}]"
        case float():
            return f"{value:.3f}"
        case None:
            return "-"
    return str(value)
