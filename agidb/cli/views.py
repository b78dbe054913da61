"""How records look on a terminal, the same in every command."""

from datetime import datetime, time

from agidb import Changes, Episode, Fact, Match, Tier
from agidb.cli.output import Styled, bold, dim, say, say_text

_MOST_CHARACTERS = 400  # of a text in a list; `inspect` and --json give all of it
_TIER_COLOURS = {Tier.EXACT: "green", Tier.SIMILARITY: "green", Tier.GIST: "yellow"}


def when(moment: datetime) -> str:
    clock = "" if moment.time() == time.min else f" {moment:%H:%M}"
    return f"{moment.date()}{clock}"


def validity(fact: Fact) -> str:
    if fact.valid_to is None:
        return f"since {when(fact.valid_from)}"
    return f"{when(fact.valid_from)} to {when(fact.valid_to)}"


def show_fact(fact: Fact, lead: str = "") -> None:
    say(dim(lead), str(fact), dim(f"  {validity(fact)}  {fact.id}"))


def show_changes(changes: Changes) -> None:
    for label, facts in (
        ("states", changes.stated),
        ("supersedes", changes.superseded),
        ("conflicts with", changes.conflicts),
    ):
        for fact in facts:
            show_fact(fact, f"  {label} ")


def show_episode(episode: Episode, indent: int = 0) -> None:
    mark = "  superseded" * bool(episode.superseded_by)
    say(" " * indent, when(episode.at), _speaker(episode.speaker), dim(f"{mark}  {episode.id}"))
    say_text(shortened(episode.text), indent + 4)


def show_match(rank: int, match: Match) -> None:
    marks = "  superseded" * match.superseded
    marks += f"  said {match.repeats + 1} times" * (match.repeats > 0)
    origin = f"  {when(match.at)}"
    say(
        f"{rank:>2}. ",
        trust(match),
        origin,
        _speaker(match.speaker),
        dim(f"{marks}  {match.episode_id}"),
    )
    whole = len(match.text) <= _MOST_CHARACTERS
    say_text(match.text if whole else f"... {shortened(match.snippet)}", 4)


def trust(match: Match) -> Styled:
    band = "low confidence" if match.low_confidence else match.tier.value
    return Styled(f"{match.confidence:.2f} {band}", _TIER_COLOURS.get(match.tier, "red"))


def shortened(text: str, most: int = _MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()} ..."


def _speaker(name: str | None) -> Styled:
    return bold(f"  {name}" if name else "")
