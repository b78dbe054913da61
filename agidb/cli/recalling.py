"""`recall`."""

from typing import Any

import click

from agidb import AttentionTrace, Candidate, Recall, Tier
from agidb.cli import output, views
from agidb.cli.options import pairs_option, read_store, shared_options, time_option
from agidb.cli.output import bold, dim, say

_MOST_REJECTED_SHOWN = 10


@click.command()
@click.argument("cue")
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
def recall(cue: str, prompt: bool, explain: bool, **keywords: Any) -> None:
    """Find the episodes that best answer CUE, best first."""
    with read_store() as db:
        found = db.recall(cue, trace=explain, **keywords)

    def show() -> None:
        if prompt:
            output.say_text(found.to_prompt(), 0)
        else:
            _show_matches(found)
        if found.attention_trace:
            _show_trace(found.attention_trace, found)

    packed = {"prompt": found.to_prompt()} if prompt else {}
    output.report({**output.fields_of(found), **packed}, show)


def _show_matches(found: Recall) -> None:
    if not found.matches:
        say("Nothing is stored within this namespace, these filters and these times.")
        return
    if found.low_confidence:
        say("Nothing stored seems to answer this. These are the nearest:")
    for fact in found.facts:
        views.show_fact(fact, "fact: ")
    for rank, match in enumerate(found.matches, 1):
        views.show_match(rank, match)
    say(dim(f"{output.counted(found.searched, 'episode')} searched in {found.elapsed_ms:.0f} ms"))


def _show_trace(trace: AttentionTrace, found: Recall) -> None:
    sides = [views.when(side) if side else "..." for side in trace.period or ()]
    reading = {
        "terms": ", ".join(f"{term} {weight:.2f}" for term, weight in trace.terms.items()),
        "corrected": ", ".join(f"{typed} -> {meant}" for typed, meant in trace.corrections.items()),
        "period": " to ".join(sides),
        "gathered": ", ".join(f"{arm} {count:,}" for arm, count in trace.gathered.items()),
    }
    say()
    say(bold("How the cue was read"))
    output.say_table([row for row in reading.items() if row[1]], indent=2)

    ranks = {match.episode_id: rank for rank, match in enumerate(found.matches, 1)}
    winners = [one for one in trace.candidates if one.episode_id in ranks]
    winners.sort(key=lambda one: ranks[one.episode_id])
    rejected = [one for one in trace.candidates if one.episode_id not in ranks]
    if shown := winners + rejected[:_MOST_REJECTED_SHOWN]:
        say()
        say(bold("Each signal's share of the score"))
        output.say_table(_score_rows(shown, ranks), indent=2)
    if len(rejected) > _MOST_REJECTED_SHOWN:
        say(dim(f"  {len(rejected) - _MOST_REJECTED_SHOWN:,} more rejected; --json lists them"))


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
