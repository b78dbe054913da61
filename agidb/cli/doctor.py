"""`doctor`."""

import click

from agidb.cli import output
from agidb.cli.options import open_store, shared_options
from agidb.cli.output import Styled, dim, say
from agidb.cli.program import FAILED
from agidb.integrations import hooks
from agidb.types.reports import DoctorReport, Finding


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild whatever is faulty and can be derived.")
@shared_options
def doctor(repair: bool) -> None:
    """Examine the store and try each way of searching it. The status is 1 if a fault remains."""
    with open_store(readonly=not repair) as db:
        report = DoctorReport((*db.doctor(repair=repair).findings, hooks.finding()))

    def show() -> None:
        width = max(len(finding.name) for finding in report.findings)
        for finding in report.findings:
            say(_verdict(finding), finding.name.ljust(width + 2), dim(finding.summary))
            for problem in finding.problems:
                say(" " * 10, problem)
            for problem in finding.repaired:
                say(" " * 10, dim("was: "), problem.partition("; ")[0])

    output.report(report, show)
    if not report.ok:
        raise click.exceptions.Exit(FAILED)


def _verdict(finding: Finding) -> Styled:
    if not finding.ok:
        return Styled("FAULTY    ", "red")
    return Styled("repaired  ", "yellow") if finding.repaired else Styled("ok        ", "green")
