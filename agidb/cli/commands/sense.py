"""`sense`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from agidb.cli import output, views
from agidb.cli.options import (
    has_media,
    media_options,
    origin_options,
    pairs_option,
    shared_options,
    time_option,
)
from agidb.cli.stores import blank_encoders, open_or_create, read_store

_MAX_LINE_BYTES = 1 << 17  # more than a frame may hold, so an endless line is refused


@click.command()
@click.argument("text", required=False)
@media_options
@click.option("--threshold", type=float, help="The surprise that promotes, from 0 to 1.")
@click.option("--recent", is_flag=True, help="List the frames in the ring instead.")
@click.option("--speaker", metavar="NAME", help="Who said it.")
@time_option("--at", "When it was sensed. Default: now.")
@pairs_option("--metadata", "Metadata, or a JSON object of it. Repeatable.")
@origin_options
@shared_options
def sense(text: str | None, recent: bool, **keywords: Any) -> None:
    """Sense TEXT, a file or each line of standard input, and remember only what surprises.

    Of a stream, only the frames that were promoted are printed, as they come.
    """
    if recent:
        with read_store() as db:
            frames = db.sensory.frames()
        output.report_each(frames, views.show_record, "No frames.")
    elif has_media(keywords) or text not in (None, "-"):
        media = blank_encoders() if has_media(keywords) else None
        with open_or_create(lambda scratch: scratch.sense(text, **keywords), media) as db:
            frame = db.sense(text, **keywords)
        views.report_record(frame)
    elif text is None and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("There is no text; pass it as an argument, or pipe lines in.")
    else:
        with open_or_create(lambda scratch: scratch.sense("a trial", **keywords)) as db:
            for line in _lines():
                if (frame := db.sense(line, **keywords)).promoted:
                    output.report_line(frame, views.show_record)


def _lines() -> Iterator[str]:
    for number, raw in enumerate(iter(lambda: sys.stdin.buffer.readline(_MAX_LINE_BYTES), b""), 1):
        try:
            line = raw.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise click.ClickException(
                f"line {number} is not UTF-8, and those before it were sensed; convert the stream, "
                "as with iconv"
            ) from None
        if line.strip():
            yield line
