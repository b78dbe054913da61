"""`recall`."""

from typing import Any

import click

from agidb import AttentionTrace, Candidate, Recall, Tier
from agidb.cli import output, views
from agidb.cli.commands.profile import show_profile
from agidb.cli.options import has_media, media_options, pairs_option, shared_options, time_option
from agidb.cli.output import bold, dim, say
from agidb.cli.stores import writable_or_read_store

_MAX_REJECTED_SHOWN, _MAX_GOALS_SHOWN = 10, 3


@click.command()
@click.argument("words", metavar="CUE", nargs=-1)
@media_options
@click.option("-k", "--k", type=int, default=10, help="How many matches, at most. Default: 10.")
@time_option("--as-of", "Answer for this time in the world.")
@time_option("--known-at", "Answer from the store as it was at this time.")
@time_option("--since", "Only what was said from this time on.")
@time_option("--until", "Only what was said before this time.")
@click.option("--session-id", "--session", metavar="ID", help="Only this conversation.")
@click.option("--speaker", metavar="NAME", help="Only this speaker.")
@click.option("--source", metavar="NAME", help="Only this source.")
@pairs_option("--where", "Only episodes with this metadata. Repeatable.")
@click.option("--min-confidence", type=float, help="Leave out matches below this, from 0 to 1.")
@click.option(
    "--tier-floor",
    type=click.Choice([tier.value for tier in Tier], case_sensitive=False),
    help="Leave out matches below this tier.",
)
@click.option("--token-budget", type=int, help="The most tokens that --prompt may print.")
@click.option("--prompt", is_flag=True, help="Print the matches as context for a model.")
@click.option("--explain", "--trace", is_flag=True, help="Show why they won, and what lost.")
@shared_options
def recall(words: tuple[str, ...], prompt: bool, explain: bool, **keywords: Any) -> None:
    """Find the episodes that best answer CUE, or resemble a file, best first."""
    if not words and not has_media(keywords):
        raise click.UsageError("There is no CUE; pass some words, --image, --audio or --video.")
    with writable_or_read_store() as db:
        found = db.recall(" ".join(words) if words else None, trace=explain, **keywords)

    def show() -> None:
        if prompt:
            output.say_text(found.to_prompt(), 0)
        elif found.profile:
            show_profile(found.profile)
        else:
            _show_matches(found)
        if found.attention_trace:
            show_trace(found.attention_trace)

    is_fruitless = (not found.matches or found.low_confidence) and not found.profile
    packed = {"prompt": found.to_prompt()} if prompt else {}
    output.report({**output.fields_of(found), **packed}, show, empty=is_fruitless)


def _show_matches(found: Recall) -> None:
    for goal in found.active_goals[:_MAX_GOALS_SHOWN]:
        say(dim("goal: "), goal.description)
    for one in found.preferences:
        say(dim("preference: "), one.snippet, dim("  (may be out of date)" * bool(one.updated_by)))
    for belief in found.beliefs:
        say(dim("belief: "), belief.claim, dim(f"  {belief.confidence:.2f}"))
    for atom in found.semantic_atoms:
        say(dim(f"said {atom.evidence_count:,} times: "), atom.text)
    for procedure in found.procedures:
        views.show_record(procedure)
    if not found.matches:
        say("Nothing is stored within this namespace, these filters and these times.")
        return
    if found.low_confidence:
        say("Nothing stored seems to answer this. These are the nearest:")
    for fact in found.facts:
        views.show_fact(fact, "fact: ")
    for rank, match in enumerate(found.matches, 1):
        views.show_match(rank, match, found.now)
    say(dim(f"{output.counted(found.searched, 'episode')} searched in {found.elapsed_ms:.0f} ms"))


def show_trace(trace: AttentionTrace) -> None:
    sides = [views.when(side) if side else "..." for side in trace.period or ()]
    reading = {
        "trace": trace.id,
        "cue": views.shortened(trace.cue),
        "terms": ", ".join(f"{term} {weight:.2f}" for term, weight in trace.terms.items()),
        "corrected": ", ".join(f"{typed} -> {meant}" for typed, meant in trace.corrections.items()),
        "period": " to ".join(sides),
        "gathered": ", ".join(f"{arm} {count:,}" for arm, count in trace.gathered.items()),
        "activated": ", ".join(f"{id} {share:.2f}" for id, share in trace.activated.items()),
    }
    say()
    say(bold("How the cue was read"))
    output.say_table([row for row in reading.items() if row[1]], indent=2)

    winners = [one for one in trace.candidates if not one.rejected]
    ranks = {one.episode_id: rank for rank, one in enumerate(winners, 1)}
    rejected = [one for one in trace.candidates if one.rejected]
    if shown := winners + rejected[:_MAX_REJECTED_SHOWN]:
        say()
        say(bold("Each signal's share of the score"))
        output.say_table(_score_rows(shown, ranks), indent=2)
    if len(rejected) > _MAX_REJECTED_SHOWN:
        say(dim(f"  {len(rejected) - _MAX_REJECTED_SHOWN:,} more rejected; --json lists them"))


def _score_rows(candidates: list[Candidate], ranks: dict[str, int]) -> list[list[str]]:
    signals = dict.fromkeys(
        name for one in candidates for name, share in one.signals.items() if round(share, 2)
    )
    rows = [["match", "score", *signals, ""]]
    for one in candidates:
        shares = [f"{one.signals.get(name, 0):+.2f}" for name in signals]
        verdict = f"{one.episode_id} rejected: {one.rejected}" if one.rejected else ""
        rows.append([str(ranks.get(one.episode_id, "-")), f"{one.score:+.2f}", *shares, verdict])
    return rows
