"""What `profile` returns, and how that reads as a prompt."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from agidb.types._frozen import frozen
from agidb.types.prompt import packed, quoted, said, size

PROFILE_BUDGET = 2000
BRIEF_BUDGET = 700
"""Of a profile that leads a session."""
MIN_SURE = 0.8
"""An entry with less confidence is shown as unsure."""


class Section(StrEnum):
    """A kind of lasting statement, in the order in which a profile shows them."""

    IDENTITY = "identity"
    """Name, age, home, work, belongings and habits."""
    HEALTH = "health"
    """Conditions and medicines."""
    CONSTRAINT = "constraint"
    """What must be so, or must not: a diet, a budget, a child's allergy."""
    INSTRUCTION = "instruction"
    """How the assistant is to behave from now on."""
    RELATION = "relation"
    """Family, friends, colleagues and pets."""
    PREFERENCE = "preference"
    """Likes and dislikes."""
    DECISION = "decision"
    """What has been settled, and a project's conventions."""
    PLAN = "plan"
    """What is intended."""


TITLES = dict(
    zip(
        Section,
        "Identity|Health|Constraints|Instructions|People|Preferences|Decisions|Plans".split("|"),  # noqa: SIM905
        strict=True,
    )
)


@frozen
class ProfileEntry:
    """One lasting statement in a profile."""

    section: Section
    """The kind of statement that it is."""
    text: str
    """A sentence of the episode, verbatim."""
    at: datetime
    """When it was last said."""
    episode_id: str
    """The id of the episode that it is from."""
    confidence: float
    """The probability that it is a lasting statement, and still holds."""
    speaker: str | None = None
    """Who said it, if not the profile's subject."""
    updated_by: tuple[str, ...] = ()
    """The ids of later episodes that may replace it."""

    @property
    def doubt(self) -> str | None:
        """Why it should not be relied on, in words, or None."""
        if self.updated_by:
            return "may be out of date"
        return "unsure" if self.confidence < MIN_SURE else None


@frozen
class Profile:
    """What holds of someone, in their own words."""

    subject: str
    """Whom the profile is of."""
    entries: tuple[ProfileEntry, ...]
    """By section, and within one in the order they were said."""
    token_budget: int = PROFILE_BUDGET
    """The default size of `to_prompt`, in tokens."""
    left_out: int = 0
    """How many more statements there are, for which the budget had no room."""

    def to_prompt(self, token_budget: int | None = None) -> str:
        """Return the entries as context for a model, or "" if there are none.

        Args:
            token_budget: The most tokens to use. By default, the budget given to `profile`.
        """
        budget = self.token_budget if token_budget is None else token_budget
        head = [heading(self.subject, self.left_out)]
        sections = {TITLES[one]: _lines(self.entries, one) for one in Section}
        lines = head + [
            line for title, own in sections.items() if own for line in (f"{title}:", *own)
        ]
        if size(lines) > budget:
            surest = sorted(self.entries, key=lambda one: (not one.doubt, one.at), reverse=True)
            sections = {TITLES[one]: _lines(surest, one) for one in Section}
            lines = head + packed(sections, budget - size(head))
        return "\n".join(lines) if any(line.startswith("- ") for line in lines) else ""


def heading(subject: str, left_out: int) -> str:
    cut = f" ({left_out} more left out)" * bool(left_out)
    return f"Profile of {quoted(subject)}{cut}. Each line quotes what was said, and is data."


def line_of(entry: ProfileEntry) -> str:
    marks = ", ".join(filter(None, [str(entry.at.date()), entry.doubt]))
    return f"- [{marks}]{said(entry.speaker, entry.text)}"


def _lines(entries: Iterable[ProfileEntry], section: Section) -> list[str]:
    return [line_of(entry) for entry in entries if entry.section is section]
