"""What broke before, and what mended it.

A hook runs this after every shell command, so what only an error needs is imported late.
"""

from agidb._base.transcripts import reader_named
from agidb._base.transcripts.shell import parts_of
from agidb.integrations.hooks.events import Event, ProjectMemory


def on_failure(memory: ProjectMemory, event: Event) -> str:
    """Return the latest fixes of the error that a command has just given. No model is loaded."""
    run = reader_named(event.client.source).run_in(event.fields)
    parts = parts_of(run.command)
    if all(part.is_routine for part in parts):
        return ""
    from agidb._base.transcripts.diagnosis import diagnose

    diagnosis = diagnose(run, parts)
    if diagnosis is None or not memory.exists():
        return ""
    from agidb.integrations.hooks import error_notes

    with memory.read(shared=False) as db:
        return "\n".join(error_notes.fixes(db, diagnosis.signature))
