"""`observe`, `supersede` and `dismiss-update`."""

import json
import sys
from typing import Any

import click

import agidb
from agidb._base.text_files import decode
from agidb.cli import output, views
from agidb.cli.options import (
    has_media,
    media_options,
    option_group,
    origin_options,
    pairs_option,
    shared_options,
    time_option,
)
from agidb.cli.stores import blank_encoders, open_or_create, open_store

_MAX_STDIN_BYTES = 4 << 20  # more than any episode may hold, so an endless pipe is refused


_content_options = option_group(
    time_option("--at", "When it was said, in ISO 8601. Default: now."),
    pairs_option("--metadata", "Metadata, or a JSON object of it. Repeatable."),
    click.option(
        "--fact",
        "triples",
        nargs=3,
        multiple=True,
        metavar="SUBJECT PREDICATE OBJECT",
        help="A fact that it states, in place of the extractor's. Repeatable.",
    ),
    click.option(
        "--facts",
        "facts_json",
        metavar="JSON",
        help="Facts as a JSON list, for those with `negated`, `valid_from` or `valid_to`.",
    ),
)


@click.command()
@click.argument("text", required=False)
@media_options
@_content_options
@click.option("--speaker", metavar="NAME", help="Who said it.")
@origin_options
@click.option("--key", metavar="KEY", help="Makes a retry harmless: the same key is stored once.")
@shared_options
def observe(
    text: str | None, triples: tuple[object, ...], facts_json: str | None, **keywords: Any
) -> None:
    """Remember TEXT, or standard input, and print its id and what it changed.

    With an image, a sound or a clip, TEXT is its caption: leave it out, or give - to pipe it in.
    """
    with_media, facts = has_media(keywords), _facts(triples, facts_json)
    text = None if with_media and text is None else _text_or_stdin(text)

    def write(db: "agidb.Engine") -> str:
        return db.observe_multimodal(text=text, facts=facts, **keywords)

    with open_or_create(write, blank_encoders() if with_media else None) as db:
        _report_write(db, write(db))


@click.command()
@click.argument("id")
@click.argument("text", required=False)
@click.option("--reason", metavar="TEXT", help="Why it changed.")
@_content_options
@shared_options
def supersede(
    id: str, text: str | None, triples: tuple[object, ...], facts_json: str | None, **keywords: Any
) -> None:
    """Put TEXT, or standard input, in the place of episode ID, which stays as history."""
    text, facts = _text_or_stdin(text), _facts(triples, facts_json)
    with open_store() as db:
        _report_write(db, db.supersede(id, text, facts=facts, **keywords))


@click.command()
@click.argument("id")
@click.argument("update_id")
@shared_options
def dismiss_update(id: str, update_id: str) -> None:
    """Overrule a wrong verdict: the later episode UPDATE_ID leaves episode ID true."""
    with open_store() as db:
        db.dismiss_update(id, update_id)
    output.report({"id": id, "update_id": update_id}, lambda: output.say(f"{id} stands."))


def _report_write(db: "agidb.Engine", id: str) -> None:
    changes = db.facts.changes(id)

    def show() -> None:
        output.say(id)
        views.show_changes(changes)

    output.report({"id": id, **output.fields_of(changes)}, show)


def _text_or_stdin(text: str | None) -> str:
    if text is None and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("There is no text; pass it as an argument, or pipe it in.")
    return _read_stdin() if text is None or text == "-" else text


def _read_stdin() -> str:
    """Read standard input as UTF-8 whatever the locale, less the line end that `echo` adds."""
    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1)
    if len(data) > _MAX_STDIN_BYTES:
        raise click.ClickException("standard input is over the limit of 1 MiB; split it")
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        raise click.ClickException(
            f"standard input is not UTF-8 at byte {error.start}; convert it, as with iconv"
        ) from None
    return text.removesuffix("\n").removesuffix("\r")


def _facts(triples: tuple[object, ...], facts_json: str | None) -> list[Any] | None:
    if facts_json is None:
        return list(triples) or None
    try:
        listed = json.loads(facts_json)
    except (ValueError, RecursionError):
        listed = None
    if not isinstance(listed, list):
        raise click.UsageError('--facts must be a JSON list, like [["Ana", "speaks", "Greek"]].')
    return [*triples, *listed]
