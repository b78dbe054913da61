"""Parses noun phrases and lists, and reads those that name an attribute, such as "my dentist"."""

from dataclasses import dataclass, field

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import nouns
from agidb._language.parser.tokens import (
    ADVERB,
    CONTENT,
    END,
    FUNCTION,
    PUNCTUATION,
    QUOTED,
    TIME,
    Token,
    function_word,
    spell,
)
from agidb._language.parser.verbs import verb_of

_MAX_WORDS = 8
_MAX_QUOTED_CHARACTERS = 80
_MAX_OWNERS = 3
_NAME_LINKS = frozenset({"of", "de", "van", "von", "da", "del", "per"})

FAVORITES = word_set("favorite favourite fave fav go-to preferred")
# "My new dentist" and "my dentist" must land on one predicate.
_PRESENT = word_set("new current actual latest")
_FORMER = word_set("old former previous ex last first original late")
_ENDEARMENTS = word_set("little big older younger elder lovely dear good close wonderful amazing")
_SYNONYMS = {"mum": "mother", "mom": "mother", "dad": "father", "colour": "color"}
_IRREGULAR_PLURALS = {"children": "child", "hobbies": "hobby"}
# These stay whole, where "the gate code" divides into a thing and its attribute.
_QUALIFIERS = word_set("default main primary max maximum min minimum total")
_NOT_OWNERS = word_set("on-call daily weekly monthly annual next")
# "The plan is simple" and "the key is practice" name no setting.
_NEED_AN_OWNER = word_set(
    "code format goal key length model plan role rate target theme time type value level"
)


@dataclass(slots=True)
class Phrase:
    """A noun phrase, or an adjective in the place of one."""

    core: list[Token]
    determiner: str = ""
    owner: "Phrase | None" = None
    role: "Phrase | None" = None
    """The "my sister" of "my sister Ana"."""
    words: list[str] = field(init=False)
    head: str = field(init=False)
    """The word that says what kind of thing this is: "head" in "new head of sales"."""

    def __post_init__(self) -> None:
        words = self.words = [token.word for token in self.core]
        self.head = words[-1] if words else ""
        if len(words) > 1 and "of" in words[1:]:
            self.head = words[words.index("of", 1) - 1]

    @property
    def text(self) -> str:
        return spell(self.core)

    @property
    def is_pronoun(self) -> bool:
        return self.core[0].kind is FUNCTION

    @property
    def is_time(self) -> bool:
        return self.core[-1].kind is TIME

    @property
    def is_bare(self) -> bool:
        return not self.determiner and self.owner is None and not self.is_pronoun

    @property
    def is_name(self) -> bool:
        """Whether it is written like a name. At the start of a sentence, so is any noun."""
        first, last = self.core[0], self.core[-1]
        if first.kind is QUOTED or self.role is not None:
            return True
        ends_well = last.is_capitalized or last.is_number
        return ends_well and any(token.is_capitalized for token in self.core)

    @property
    def may_be_name(self) -> bool:
        """Whether it is a name, or could be one in a chat without capitals."""
        if self.is_name:
            return True
        is_common = any(
            nouns.is_among(word, nouns.VAGUE) or word in nouns.PASSING_STATES or verb_of(word)
            for word in self.words[-1:]
        )
        is_short = len(self.core) <= 3 and not self.is_time and not self.core[0].is_number
        return self.is_bare and is_short and not is_common

    def is_a(self, kind: frozenset[str]) -> bool:
        return nouns.is_among(self.head, kind)

    def mentions(self, kind: frozenset[str]) -> bool:
        return any(nouns.is_among(token.word, kind) for token in self.core)


def pronoun(word: str) -> Phrase:
    return Phrase([function_word(word)])


def at(tokens: list[Token], index: int) -> Token:
    return tokens[index] if index < len(tokens) else END


def parse_list(tokens: list[Token], index: int) -> tuple[list[Phrase], int]:
    """Read "A", "A and B" or "A, B and C". In "Austin, Texas" the comma makes no list."""
    found: list[Phrase] = []
    settled = (0, index)
    link = "and"
    while parsed := parse_phrase(tokens, index):
        phrase, index = parsed
        found.append(phrase)
        if link != "," or len(found) > 2:
            settled = (len(found), index)
        link = at(tokens, index).word
        if link == "," and at(tokens, index + 1).word in ("and", "or"):
            index += 1
            link = tokens[index].word
        if link not in (",", "and", "or", "nor"):
            break
        index += 1
    return found[: settled[0]], settled[1]


def parse_phrase(tokens: list[Token], index: int) -> tuple[Phrase, int] | None:
    """Read the noun phrase at `index`, and return it with the index after it."""
    word = at(tokens, index).word
    if word in english.PRONOUNS:
        return Phrase([tokens[index]]), index + 1
    start, determiner, owner = index, "", None
    following = word
    while following in english.DETERMINERS:
        determiner, index = word, index + 1
        following = at(tokens, index).word
    if following in english.POSSESSIVES:
        owner = pronoun(english.POSSESSIVES[following])
        index += 1 + (at(tokens, index + 1).word == "own")
    for _ in range(_MAX_OWNERS):
        end = _end_of_core(tokens, index, is_introduced=index > start)
        if end == index:
            stands_alone = index == start + 1 and word in ("her", "this", "that", "these", "those")
            return (Phrase([tokens[start]]), index) if stands_alone else None
        phrase = _split_apposition(Phrase(tokens[index:end], determiner, owner))
        if at(tokens, end).word != "'s":
            return _with_comma_apposition(phrase, tokens, end)
        if _is_named_for_its_owner(phrase, tokens, start, end):
            return Phrase([*phrase.core[:-1], _possessive(phrase.core[-1])]), end + 1
        determiner, owner, index = "", phrase, end + 1
    return None


def _is_named_for_its_owner(phrase: Phrase, tokens: list[Token], start: int, end: int) -> bool:
    """Return whether no noun follows a firm's possessive, as in "I work at St Mary's"."""
    is_firm = start > 0 and tokens[start - 1].word in ("at", "for", "joined", "left", "quit")
    is_last = _end_of_core(tokens, end + 1, is_introduced=True) == end + 1
    return is_firm and is_last and phrase.is_name and phrase.is_bare


def _possessive(name: Token) -> Token:
    return Token(f"{name.text}'s", f"{name.word}'s", CONTENT)


def _end_of_core(tokens: list[Token], start: int, *, is_introduced: bool) -> int:
    first = at(tokens, start)
    if first.kind is QUOTED:
        return start + (0 < len(first.text.strip()) <= _MAX_QUOTED_CHARACTERS)
    end = start
    while end - start < _MAX_WORDS:
        token = at(tokens, end)
        if token.kind is CONTENT:
            end += 1
        elif at(tokens, end + 1).kind is not CONTENT:
            return end
        elif end > start and token.word in _NAME_LINKS:
            end += 2
        elif _modifies(token, end == start, is_introduced):
            end += 1
        else:
            return end
    return end if at(tokens, end).kind is not CONTENT else start


def _modifies(token: Token, is_first: bool, is_introduced: bool) -> bool:
    """Return whether an adverb or a time belongs to the next noun: "the Monday standup"."""
    if token.word in english.ADVERBS_OR_ADJECTIVES:
        return is_first or is_introduced
    return is_first and is_introduced and token.kind in (ADVERB, TIME)


def _split_apposition(phrase: Phrase) -> Phrase:
    """Divide "my sister Ana" into a name and its role."""
    core = phrase.core
    if phrase.owner is None and phrase.determiner != "the":
        return phrase
    for index in range(len(core) - 1, 0, -1):
        role, name = core[index - 1], core[index:]
        if role.is_capitalized and not role.text.isupper():
            continue
        if nouns.is_relation(role.word) and _is_personal_name(name, role.word):
            return Phrase(name, role=Phrase(core[:index], phrase.determiner, phrase.owner))
    return phrase


def _is_personal_name(name: list[Token], role: str) -> bool:
    if all(token.is_capitalized for token in name) or name[0].word in english.HONORIFICS:
        return True
    # Without capitals, "my sister ana" must be told from "my dentist appointment".
    word = name[0].word
    kinds = (nouns.ATTRIBUTES, nouns.EVENTS, nouns.VAGUE, nouns.FOODS, nouns.GROUPS, nouns.SYSTEMS)
    is_common = verb_of(word) or nouns.is_relation(word) or word.endswith(("s", "ing", "ed"))
    if len(name) > 1 or is_common or any(word in kind for kind in kinds) or not word.isalpha():
        return False
    return role in nouns.PEOPLE and role not in ("baby", "client", "customer", "student", "lead")


def _with_comma_apposition(phrase: Phrase, tokens: list[Token], end: int) -> tuple[Phrase, int]:
    """Read "my sister, Ana," and "Ana, my sister," as one phrase."""
    if at(tokens, end).word not in (",", "(") or phrase.role is not None:
        return phrase, end
    is_role = phrase.owner is not None and nouns.is_relation(phrase.head)
    if not is_role and not (phrase.is_name and phrase.is_bare):
        return phrase, end
    window = tokens[end + 1 : end + 1 + _MAX_WORDS]
    length = next((i for i, t in enumerate(window) if t.kind is PUNCTUATION), len(window))
    parsed = parse_phrase(window[:length], 0)
    if parsed is None or parsed[1] != length:
        return phrase, end
    role, name = (phrase, parsed[0]) if is_role else (parsed[0], phrase)
    if role.owner is None or not nouns.is_relation(role.head) or not name.is_name:
        return phrase, end
    after = end + 1 + length
    return Phrase(name.core, role=role), after + (at(tokens, after).word in (",", ")"))


def is_attribute(phrase: Phrase) -> bool:
    if phrase.is_pronoun or phrase.role is not None:
        return False
    if phrase.owner is not None and phrase.mentions(FAVORITES):
        return True
    return phrase.head in nouns.ATTRIBUTES or nouns.is_relation(phrase.head)


def is_former(phrase: Phrase) -> bool:
    return len(phrase.core) > 1 and phrase.words[0] in _FORMER and phrase.head != "name"


def attribute_of(phrase: Phrase) -> tuple[Phrase, str] | None:
    """Return the owner of the attribute that a phrase names, and the predicate that it makes."""
    if not is_attribute(phrase) or is_former(phrase) or phrase.determiner not in ("", "the"):
        return None
    core = [token for token in phrase.core if token.word not in _PRESENT] or phrase.core
    if nouns.is_relation(phrase.head):
        core = [token for token in core if token.word not in _ENDEARMENTS] or core
    names = [token.word for token in core]
    if "of" in names[1:-1] and phrase.owner is None and not nouns.is_occupation(phrase.head):
        link = names.index("of")
        return Phrase(core[link + 1 :], "the"), _predicate(names[:link])
    if len(names) > 1 and names[-1] in ("date", "time") and names[-2] in nouns.EVENTS:
        return Phrase(core[:-1], phrase.determiner, phrase.owner), "scheduled_for"
    if phrase.owner is not None:
        return phrase.owner, _predicate(names)
    length = 2 if " ".join(names[-2:]) in nouns.COMPOUND_ATTRIBUTES else 1
    while length < len(names) and names[-length - 1] in _QUALIFIERS:
        length += 1
    if length < len(names) and names[-length - 1] not in _NOT_OWNERS:
        return Phrase(core[:-length], "the"), _predicate(names[-length:])
    if (length == 1 and names[0] in _NEED_AN_OWNER) or phrase.is_a(nouns.PETS):
        return None
    return pronoun("we"), _predicate(names)


def predicate_of(phrase: Phrase) -> str:
    return _predicate([word for word in phrase.words if word not in _PRESENT] or phrase.words)


def _predicate(names: list[str]) -> str:
    last = names[-1]
    if nouns.singular(last) in FAVORITES:
        return "likes"  # favourites of no named kind must not supersede each other
    if nouns.is_relation(last) or last in _IRREGULAR_PLURALS:
        last = _IRREGULAR_PLURALS.get(last) or nouns.singular(last)
    spelt = ["favorite" if n in FAVORITES else _SYNONYMS.get(n, n) for n in (*names[:-1], last)]
    return "_".join(spelt).replace("-", "_")
