"""How records look on a terminal, the same in every command."""

from collections.abc import Iterable
from datetime import datetime, time

from agidb import (
    Atom,
    Belief,
    Changes,
    Episode,
    Fact,
    Goal,
    LearningEvent,
    Match,
    Media,
    Pin,
    Procedure,
    SensoryFrame,
    Session,
    Tier,
)
from agidb.cli.output import Styled, bold, counted, dim, report, say, say_text
from agidb.types.prompt import dated

_MAX_CHARACTERS = 400  # of a text in a list; `inspect` and --json give all of it
_TIER_COLOURS = {Tier.EXACT: "green", Tier.SIMILARITY: "green", Tier.GIST: "yellow"}


def when(moment: datetime) -> str:
    clock = "" if moment.time() == time.min else f" {moment:%H:%M}"
    return f"{moment.date()}{clock}"


def validity(fact: Fact) -> str:
    if fact.valid_to is None:
        return f"since {when(fact.valid_from)}"
    return f"{when(fact.valid_from)} to {when(fact.valid_to)}"


def show_fact(fact: Fact, lead: str = "") -> None:
    doubt = "" if fact.valid_to else _doubt(fact.updated_by)
    say(dim(lead), str(fact), dim(f"  {validity(fact)}{doubt}  {fact.id}"))


def _doubt(updated_by: tuple[str, ...]) -> str:
    return f"  may be out of date, see {', '.join(updated_by)}" if updated_by else ""


def show_changes(changes: Changes) -> None:
    for label, facts in (
        ("states", changes.stated),
        ("supersedes", changes.superseded),
        ("conflicts with", changes.conflicts),
    ):
        for fact in facts:
            show_fact(fact, f"  {label} ")
    for episode in changes.may_replace:
        say(
            dim("  may replace "),
            shortened(episode.text),
            dim(f"  {when(episode.at)}  {episode.id}"),
        )


def show_episode(episode: Episode, indent: int = 0) -> None:
    mark = "  superseded" * bool(episode.superseded_by)
    say(" " * indent, when(episode.at), _speaker(episode.speaker), dim(f"{mark}  {episode.id}"))
    say_text(shortened(episode.text), indent + 4)
    show_media(episode.media, indent + 4)


def show_media(media: Iterable[Media], indent: int) -> None:
    for one in media:
        length = f", {one.duration_s:.1f} s" if one.duration_s else ""
        kind = f"{one.kind}{length}{', silent' * one.silent}: "
        say(" " * indent, dim(kind), one.path or f"SHA-256 {one.sha256}")


def show_match(rank: int, match: Match, now: datetime | None) -> None:
    marks = "  superseded" if match.superseded else _doubt(match.updated_by)
    marks += f"  said {match.repeats + 1} times" * (match.repeats > 0)
    origin = f"  {when(match.at)}"
    say(
        f"{rank:>2}. ",
        trust(match),
        origin,
        _speaker(match.speaker),
        dim(f"{marks}  {match.episode_id}"),
    )
    whole = len(match.text) <= _MAX_CHARACTERS
    say_text(match.text if whole else f"... {shortened(match.snippet)}", 4)
    for words, dates in dated(match.times, match.text, match.at, now).items():
        say(dim(f"    {words}: {dates}"))
    show_media(match.media, 4)


def report_record(record: object) -> None:
    report(record, lambda: show_record(record))


def show_record(record: object) -> None:
    """Print a record of any kind but an episode or a fact."""
    match record:
        case Goal():
            show_goal(record)
        case Belief():
            _show_belief(record)
        case Procedure():
            _show_procedure(record)
        case Session():
            _show_session(record)
        case Pin():
            say(bold(record.name), dim(f"  {record.id}"))
            say_text(record.text, 4)
        case Atom():
            sources = counted(record.independent_sources, "source")
            say(f"{record.evidence_count:,} times, {sources}", dim(f"  {record.id}"))
            say_text(record.text, 4)
        case SensoryFrame():
            fate = f"  became {record.episode_id}" if record.promoted else "  not promoted"
            mark = Styled(f"{record.surprise:.2f} ", "green" if record.promoted else None)
            say(mark, shortened(record.text), dim(fate))
        case _:
            raise TypeError(f"{type(record).__name__} has no view")


def show_goal(goal: Goal, indent: int = 0) -> None:
    due = (
        f"  {'overdue since' if goal.overdue else 'due'} {when(goal.deadline)}"
        if goal.deadline
        else ""
    )
    say(" " * indent, f"[{goal.state}] ", bold(goal.description), due, dim(f"  {goal.id}"))
    for criterion in goal.criteria:
        say(" " * indent, dim("    done when "), criterion)


def _show_belief(belief: Belief) -> None:
    level = "withdrawn" if belief.withdrawn else f"{belief.confidence:.2f}"
    say(level, _speaker(belief.holder), "  ", belief.claim, dim(f"  {belief.id}"))
    for one in belief.revisions:
        cited = " ".join([*(f"+{id}" for id in one.evidence), *(f"-{id}" for id in one.against)])
        change = f"{one.old_confidence:.2f} -> {one.new_confidence:.2f} {one.trigger}"
        say(
            dim(f"    {when(one.at)}  "),
            change,
            f": {one.reason}" * bool(one.reason),
            dim(f"  {cited}".rstrip()),
        )


def show_event(event: LearningEvent) -> None:
    id = f"  {event.record_id}" * (event.record_id not in (None, event.summary))
    say(dim(f"{event.cursor} {when(event.at)}  "), bold(event.kind), "  ", event.summary, dim(id))


def _show_procedure(procedure: Procedure) -> None:
    tried = procedure.successes + procedure.failures
    record = f"worked {procedure.successes} of {tried}" if tried else "untried"
    marks = f"  version {procedure.version}, {record}{', retired' * procedure.retired}"
    say(bold(procedure.name), marks, dim(f"  {procedure.id}"))
    say(dim("    when "), procedure.trigger)
    for precondition in procedure.preconditions:
        say(dim("    given "), precondition)
    for number, step in enumerate(procedure.steps, 1):
        say(dim(f"    {number}. "), step)


def _show_session(session: Session) -> None:
    period = f"{when(session.started_at)} to {when(session.last_active_at)}"
    marks = f"{', open' * session.is_open}, {counted(session.episodes, 'episode')}"
    say(bold(session.id), dim(f"  {period}{marks}"))
    noted = {
        "goal": session.goal,
        "outcome": session.outcome,
        "files": ", ".join(session.files),
        "commits": ", ".join(session.commits),
    }
    for label, text in noted.items():
        if text:
            say(dim(f"    {label} "), shortened(text))


def trust(match: Match) -> Styled:
    band = "low confidence" if match.low_confidence else match.tier.value
    return Styled(f"{match.confidence:.2f} {band}", _TIER_COLOURS.get(match.tier, "red"))


def shortened(text: str, most: int = _MAX_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()} ..."


def _speaker(name: str | None) -> Styled:
    return bold(f"  {name}" if name else "")
