"""Finding what memory says of some symbols and files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from agidb._base.english import BASE_FORMS, FUNCTION_WORDS, word_set
from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode
from agidb.types.facts import About

OUTLINE = "outline"
"""The kind of episode that only lists a file's symbols, and so tells a question nothing new."""

_LOOKS_LIKE_CODE = re.compile(r"_|\d|[a-z][A-Z]")
_MAX_READ = 200
# Prose that has one of these words is seldom about the symbol of that name.
_EVERYDAY = FUNCTION_WORDS.union(
    BASE_FORMS.values(),
    word_set(
        """
        accept access account action add address alias answer api app append apply ask attach
        back backup base batch begin bind block body boot branch browse bug build cache call cancel
        capture case change check choose class clean clear cli click client clone close code collect
        column command comment commit compare compile complete compute config configure confirm
        connect contain content context continue convert copy count create current cut data date
        debug decode default define delete deploy describe detail detect diff disable dispatch
        display document done download draw drop dump edit element emit empty enable encode end
        enter entry error escape event example execute exist exit expand expect explain export
        extend extract fail feature fetch field file fill filter find finish first fix flag flush
        folder follow force form format function generate get group guide handle hash head header
        help hide history hold home hook id ignore image import include index info init input insert
        inspect install item job join keep key kind label language last latest launch length level
        limit line link list listen load local lock log login look lookup loop main make manage map
        mark match max mean merge message method min mode model module move name need new next node
        note notify number object offer open option order output pack package page parse part pass
        patch path pause pick place plan play point pop post prepare print process program project
        prompt publish pull push put query question queue quote raise range read ready receive
        record reduce refresh register reject release reload remove rename render repeat replace
        reply report request require reset resolve response restart restore result resume retry
        return review root round route row rule run sample save scan schedule score search section
        select send serve server service session set setting settings setup share show sign size
        skip sleep sort source split start state status step stop store stream string submit sum
        summary support switch sync system table tag target task template test text time title tool
        total touch trace track transform trigger try turn type undo update upgrade upload url usage
        use user valid validate value verify version view visit wait walk warn watch word work wrap
        write
        """
    ),
)


@dataclass(frozen=True, slots=True)
class CodeSubject:
    sure: tuple[str, ...]
    """Spellings that can mean nothing else, such as "Cart.total" or "shop/tax.py"."""
    name: str | None
    as_word: bool
    """Whether the name counts in plain prose, unless it is an everyday word."""

    def pattern(self) -> re.Pattern[str]:
        sure = (re.escape(one).replace(r"\.", r"(?:\.|::|#)") for one in self.sure)
        forms = [rf"(?<!\w){one}(?!\w)".replace("/", r"[/\\]") for one in sure]
        as_word = self.as_word and str(self.name).lower() not in _EVERYDAY
        if self.name and (as_word or _LOOKS_LIKE_CODE.search(self.name)):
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
