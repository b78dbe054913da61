"""Finding what memory says of some symbols and files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode
from agidb.types.facts import About

OUTLINE = "outline"
"""The kind of episode that only lists a file's symbols, and so tells a question nothing new."""

_LOOKS_LIKE_CODE = re.compile(r"_|\d|[a-z][A-Z]")
_MAX_READ = 200


@dataclass(frozen=True, slots=True)
class CodeSubject:
    sure: tuple[str, ...]
    """Spellings that can mean nothing else, such as "Cart.total" or "shop/tax.py"."""
    name: str | None
    as_word: bool
    """Whether the name counts in plain prose, where "run" is seldom the function."""

    def pattern(self) -> re.Pattern[str]:
        sure = (re.escape(one).replace(r"\.", r"(?:\.|::|#)") for one in self.sure)
        forms = [rf"(?<!\w){one}(?!\w)".replace("/", r"[/\\]") for one in sure]
        if self.name and (self.as_word or _LOOKS_LIKE_CODE.search(self.name)):
            case = "(?i:{})" if self.name.islower() else "{}"
            forms.append(rf"(?<!\w){case.format(re.escape(self.name))}(?!\w)")
        elif self.name:
            name = re.escape(self.name)
            forms += [rf"`{name}`", rf"(?<![\w.]){name}\("]
        return re.compile("|".join(forms))


def mentioning(
    what_about: Callable[..., About], subjects: Iterable[CodeSubject], limit: int
) -> tuple[tuple[Episode, ...], tuple[Belief, ...]]:
    """Find memories of symbols. The index folds case and punctuation, so hits are rechecked."""
    episodes: dict[str, Episode] = {}
    beliefs: dict[str, Belief] = {}
    for subject in subjects:
        pattern = subject.pattern()
        found = [what_about(one, limit=_MAX_READ) for one in (*subject.sure, subject.name) if one]
        said = (episode for about in found for episode in about.episodes)
        for episode in sorted(said, key=lambda one: one.at, reverse=True):
            is_news = not episode.superseded_by and episode.metadata.get("bootstrap") != OUTLINE
            if is_news and pattern.search(episode.text):
                episodes.setdefault(episode.id, episode)
        held = (belief for about in found for belief in about.beliefs)
        beliefs |= {belief.id: belief for belief in held if pattern.search(belief.claim)}
        if len(episodes) >= limit:
            break
    return tuple(episodes.values())[:limit], tuple(beliefs.values())[:limit]
