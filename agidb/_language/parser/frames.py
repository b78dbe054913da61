"""The table of frames: which verb, with which preposition and kind of object, states what."""

from collections.abc import Callable

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import nouns
from agidb._language.parser.phrases import Phrase
from agidb._language.parser.statements import Aspect
from agidb._language.parser.verbs import verb_of
from agidb.types._frozen import frozen

STATE, CHANGE, DECISION, LASTING = Aspect
Test = Callable[[Phrase], bool]

_NO_PLACES = word_set("bed city country denial fear harmony hope poverty present silence town")
_PARTS_OF_PLACES = word_set(
    """area capital center centre city coast district east edge end heart island isle middle
    neighborhood neighbourhood north northeast northwest outskirts part province region side south
    southeast southwest state suburb suburbs town village west"""
)
_PARTS = word_set("card field fool hero lead market martyr odds role song victim villain")
_ON_LOAN = word_set("borrowed courtesy hire hired loan loaner rental rented")
_SETTINGS = word_set(
    """autumn ballet beach cinema city cold countryside gym heat mountain ocean opera outdoors rain
    sea snow spring summer sun theater theatre winter"""
)


def is_thing(phrase: Phrase) -> bool:
    """Return whether a phrase is definite enough to be worth remembering."""
    if phrase.is_name or phrase.is_pronoun:
        return True
    is_yours = phrase.owner is not None and phrase.owner.head == "you"
    is_pointed_at = phrase.determiner in ("that", "those", "this", "these")
    if len(phrase.core) > 1 and phrase.head in ("places", "people") and phrase.is_bare:
        return True  # "crowded places"
    is_noun = len(phrase.core) == 1 and phrase.determiner == "the"  # "the safe"
    is_praised = phrase.words[0] in nouns.PASSING_STATES and phrase.words[0] != "new"
    is_praised &= not is_noun
    return not (is_yours or is_pointed_at or is_praised or phrase.is_a(nouns.VAGUE))


def _is_taste(phrase: Phrase) -> bool:
    """Tell "I love jazz" from "I love the colours", which is a compliment on a thing at hand."""
    if phrase.head in ("getting", "having", "making", "seeing", "taking", "favorite"):
        return False  # the rest of the phrase was not understood
    is_at_hand = phrase.determiner in ("the", "all") and not phrase.is_name
    is_general = phrase.is_a(_SETTINGS) or habit_of(phrase) is not None
    return is_thing(phrase) and (is_general or not is_at_hand)


def is_technology(phrase: Phrase) -> bool:
    return not nouns.TECHNOLOGY.isdisjoint((phrase.words[0], phrase.head))


def is_department(phrase: Phrase) -> bool:
    """Return whether it is one, as "Sales" and "Customer Support" are but not "Acme Research"."""
    is_alone = len(phrase.core) == 1 or phrase.words[0] in ("customer", *nouns.DEPARTMENTS)
    return phrase.is_bare and is_alone and phrase.head in nouns.DEPARTMENTS


def is_place(phrase: Phrase) -> bool:
    """Return whether it is a named place. "A new flat" must not supersede its town."""
    kinds = (nouns.HOMES, nouns.GROUPS, nouns.ORGANIZATIONS, nouns.SYSTEMS)
    if phrase.is_a(_NO_PLACES) and not phrase.is_name:
        return False
    if "of" in phrase.words[1:] and phrase.head not in _PARTS_OF_PLACES:
        head = phrase.core[phrase.words.index("of", 1) - 1]
        if not head.is_capitalized:
            return False  # the capital of "fear of Mondays" makes no name of the whole
    if is_technology(phrase) or phrase.head in nouns.DEPARTMENTS or any(map(phrase.is_a, kinds)):
        return False
    return phrase.may_be_name or phrase.head in nouns.PLACES or phrase.head == "countryside"


def is_employer(phrase: Phrase) -> bool:
    if phrase.is_a(nouns.ORGANIZATIONS):
        return True
    is_other = phrase.is_a(nouns.GROUPS) or phrase.is_a(nouns.EVENTS) or phrase.role is not None
    is_other |= phrase.determiner in ("a", "an") or is_department(phrase)
    return phrase.may_be_name and not is_other and phrase.head not in nouns.PLACES


def is_workplace(phrase: Phrase) -> bool:
    is_other = phrase.is_pronoun or phrase.head in ("night", "free", "living", "desk", "pace")
    is_other |= phrase.head.endswith("ies") and not phrase.is_name  # "for poor communities"
    is_other |= phrase.head in ("fee", "hour", "wage", "salary", "speed")
    return is_thing(phrase) and not is_other


def is_name(phrase: Phrase) -> bool:
    return phrase.may_be_name or phrase.is_pronoun


def is_person(phrase: Phrase) -> bool:
    return is_name(phrase) or (phrase.owner is not None and nouns.is_relation(phrase.head))


def is_occupation(phrase: Phrase) -> bool:
    return nouns.is_occupation(phrase.head)


def is_medicine(phrase: Phrase) -> bool:
    has_ending = any(word.endswith(nouns.MEDICINE_ENDINGS) for word in phrase.words)
    has_dose = bool(english.DOSE.search(phrase.text)) and not english.DOSE.fullmatch(phrase.text)
    return has_ending or has_dose or phrase.mentions(nouns.MEDICINES)


def is_pastime(phrase: Phrase) -> bool:
    is_activity = phrase.head.endswith("ing") and not phrase.head.endswith("thing")
    is_activity &= not phrase.is_name or phrase.core[0].opens_sentence  # Beijing, Stirling
    return phrase.is_a(nouns.PASTIMES) or (is_activity and phrase.is_bare)


def _is_played(phrase: Phrase) -> bool:
    is_instrument = phrase.determiner == "the" and not (phrase.is_name or phrase.is_a(_PARTS))
    return is_thing(phrase) and (phrase.is_bare or is_instrument)


def _is_course(phrase: Phrase) -> bool:
    return phrase.head in ("class", "classes", "lessons", "course")


def _is_subject_of_study(phrase: Phrase) -> bool:
    return is_thing(phrase) and phrase.determiner in ("", "the") and phrase.head != "hard"


def _is_school(phrase: Phrase) -> bool:
    return phrase.mentions(nouns.SCHOOLS) or phrase.head in ("primary", "high", "elementary")


def _is_belonging(phrase: Phrase) -> bool:
    if phrase.is_pronoun or phrase.determiner in ("the", "each") or phrase.owner is not None:
        return False  # "I have the keys" is about who is holding them
    is_unfinished = phrase.head.endswith(("ing", "ned", "ted")) or phrase.head in ("gotta", "set")
    is_other = is_unfinished or phrase.is_a(nouns.EVENTS) or phrase.is_a(nouns.JOBS)
    return is_thing(phrase) and not is_other


def _is_acquisition(phrase: Phrase) -> bool:
    is_new_product = phrase.words[0] == "new" and phrase.is_name
    return is_new_product or phrase.is_a(nouns.VEHICLES) or phrase.is_a(nouns.DEVICES)


def _is_own_vehicle(phrase: Phrase) -> bool:
    is_anothers = phrase.owner is not None and phrase.owner.head not in ("i", "we", "he", "she")
    if is_anothers or phrase.role is not None or phrase.mentions(_ON_LOAN):
        return False
    return phrase.determiner in ("a", "an") or phrase.is_name


def _is_component(phrase: Phrase) -> bool:
    return phrase.is_name or is_technology(phrase) or phrase.mentions(nouns.SYSTEMS)


def _is_project(phrase: Phrase) -> bool:
    is_activity = verb_of(phrase.words[0]) is not None and phrase.words[0].endswith("ing")
    return is_thing(phrase) and not (is_activity and phrase.is_bare)


def _among(kind: frozenset[str]) -> Test:
    return lambda phrase: phrase.is_a(kind)


def _either(first: Test, second: Test) -> Test:
    return lambda phrase: first(phrase) or second(phrase)


@frozen
class Frame:
    predicate: str
    aspect: Aspect
    accepts: Test
    negated: bool


_NOT = "not "
_is_group, _is_pet = _among(nouns.GROUPS), _among(nouns.PETS)

# A wording is a verb, or "be" and an adjective, and then the preposition of the object, if it has
# one. Where a wording has several rows, the first that accepts the object wins.
_TABLE: tuple[tuple[str, Aspect, Test, str], ...] = (
    ("lives_in", STATE, is_place, "live in, live at, reside in, be based in"),
    ("lives_in", STATE, lambda p: is_place(p) and (p.is_name or p.mentions(nouns.WAYS)), "live on"),
    ("lives_in", CHANGE, is_place, """move to, move into, relocate to, settle in, settle_down in,
        move_over to, move_out to, move_up to, move_down to, be settled in"""),
    ("not lives_in", CHANGE, is_place, "move from, move_out of, move_out from, relocate from"),
    ("not lives_in", CHANGE, _among(nouns.PLACES), "leave"),
    ("comes_from", LASTING, is_thing, "be from, grow_up in, be raised in"),
    ("comes_from", LASTING, is_place, "come from"),
    ("born_in", LASTING, is_thing, "be born in"),
    ("member_of", STATE, _is_group, "be on, be in, work on, work in, play for, play in, sing in"),
    ("member_of", STATE, is_thing, "belong to, be member of, be member at"),
    ("member_of", CHANGE, _is_group, "join, move to, transfer to, sign_up for, sign_up to"),
    ("member_of", CHANGE, is_department, "join, move to, move into, move_over to, transfer to"),
    ("not member_of", CHANGE, _either(_is_group, is_department), """leave, quit, move from,
        resign from"""),
    ("works_at", STATE, is_workplace, "work at, work for, be employed at, be employed by"),
    ("works_at", STATE, _among(nouns.ORGANIZATIONS), "work in"),
    ("works_at", STATE, is_employer, "teach at"),
    ("studies_at", CHANGE, _is_school, "start at, transfer to"),
    ("works_at", CHANGE, is_employer, """join, start at, be hired by, be hired at,
        sign with"""),
    ("works_at", CHANGE, _among(nouns.ORGANIZATIONS), "move to"),
    ("not works_at", CHANGE, is_employer, """quit, leave, resign from, retire from, be fired from,
        be fired by, be laid from, be laid by, be laid at, be sacked from, be let from"""),
    ("works_as", STATE, is_thing, "work as, be employed as"),
    ("works_as", CHANGE, is_thing, "be promoted to, be hired as"),
    ("works_as", CHANGE, is_occupation, "become, join as, start as, retrained as"),
    ("manager", STATE, is_person, "report to, report into, be managed by"),
    ("studies_at", STATE, is_thing, "study at, be enrolled at, be student at"),
    ("studies_at", STATE, _is_school, "attend, go to"),
    ("studies_at", CHANGE, is_thing, "enrol at, enroll at"),
    ("not studies_at", CHANGE, is_thing, "drop_out of"),
    ("studies", STATE, _is_subject_of_study, "study, learn, major in"),
    ("graduated_from", CHANGE, is_thing, "graduate from"),
    ("teaches", STATE, _is_subject_of_study, "teach"),
    ("married_to", STATE, is_thing, "be married to"),
    ("married_to", CHANGE, is_person, "marry"),
    ("not married_to", CHANGE, is_person, "divorce"),
    ("not married_to", LASTING, is_person, "be divorced from"),
    ("engaged_to", STATE, is_person, "be engaged to"),
    ("dating", STATE, is_person, "date, go_out with"),
    ("not dating", CHANGE, is_person, "break_up with, split_up with"),
    ("likes", LASTING, _is_taste, """like, love, enjoy, adore, be into, be fond of, be fan of,
        be keen on, be passionate about, be obsessed with, be crazy about"""),
    ("not likes", LASTING, is_thing, "hate, dislike, detest, loathe, despise, be sick of"),
    ("not does", STATE, is_pastime, "be done with"),
    ("not likes", CHANGE, is_thing, "go_off"),
    ("likes", STATE, lambda phrase: phrase.is_bare and not phrase.is_name, "care for"),
    ("prefers", STATE, is_thing, "prefer"),
    ("allergic_to", STATE, is_thing, "be allergic to, be intolerant to, be intolerant of"),
    ("afraid_of", STATE, is_thing, """be afraid of, be scared of, be terrified of,
        be frightened of, fear"""),
    ("speaks", STATE, _either(_among(nouns.LANGUAGES), is_name), "speak, be fluent in"),
    ("speaks", STATE, _among(nouns.LANGUAGES), "know"),
    ("knows", STATE, lambda phrase: phrase.is_name, "know"),
    ("met", CHANGE, is_person, "meet, meet with, meet_up with"),
    ("visited", CHANGE, is_thing, "visit"),
    ("visited", CHANGE, lambda p: p.is_name and is_place(p), "travel to, go to, fly to, be to"),
    ("recommends", LASTING, is_thing, "recommend"),
    ("recommends", LASTING, lambda phrase: phrase.is_name, "suggest"),
    ("has", CHANGE, _is_pet, "adopt, get"),
    ("has", CHANGE, lambda phrase: phrase.determiner in ("a", "an"), "adopt"),
    ("has", STATE, _is_belonging, "have, suffer from"),
    ("has", CHANGE, is_thing, "be diagnosed with"),
    ("owns", STATE, is_thing, "own"),
    ("owns", CHANGE, is_thing, "buy, purchase, inherit"),
    ("owns", CHANGE, _is_acquisition, "get, pick_up"),
    ("not uses", CHANGE, is_technology, "get rid of"),
    ("not uses", DECISION, is_technology, "decide against"),
    ("not owns", CHANGE, is_thing, "sell, get rid of, trade, trade_in"),
    ("owns", CHANGE, is_thing, "trade for, trade_in for"),
    ("drives", STATE, _is_own_vehicle, "drive"),
    ("eats", STATE, is_thing, "eat"),
    ("drinks", STATE, is_thing, "drink"),
    ("plays", STATE, _either(_among(nouns.GAMES), _is_played), "play"),
    ("takes", STATE, _either(is_medicine, _is_course), "take"),
    ("takes", STATE, is_medicine, "be on, inject"),
    ("takes", CHANGE, is_medicine, "be prescribed, start on"),
    ("not takes", CHANGE, is_medicine, "come_off"),
    ("does", STATE, is_pastime, "do, practise, practice, go, run"),
    ("plays", STATE, _among(nouns.GAMES), "practise, practice"),
    ("runs_on", STATE, is_name, """run on, be hosted on, be hosted at, be hosted in, be deployed on,
        be deployed to, deploy to, deploy on, host on"""),
    ("written_in", LASTING, is_name, "be written in, be implemented in, be coded in, be built in"),
    ("written_in", CHANGE, is_name, "be rewritten in"),
    ("uses", STATE, is_thing, "use, be built with, be built on, be powered by, be backed by"),
    ("uses", STATE, is_technology, "be on, run, be stored in, write in, deploy with"),
    ("bank", STATE, is_name, "bank with, bank at"),
    ("uses", DECISION, is_name, """choose, adopt, settle on, decide on, standardise on,
        standardize on, opt for, stick with, agree on"""),
    ("uses", DECISION, is_technology, "go with, pick, go for"),
    ("depends_on", STATE, _is_component, "depend on, rely on"),
    ("depends_on", STATE, is_technology, "require, need"),
    ("works_on", STATE, _is_project, "work on"),
    ("leads", STATE, is_thing, """lead, head, head_up, maintain, manage, oversee, handle,
        be responsible for"""),
    ("leads", STATE, _either(_is_group, _among(nouns.ORGANIZATIONS)), "run"),
    ("leads", CHANGE, is_thing, "take_over"),
    ("owes", STATE, is_person, "owe to, owe"),
    ("owes", CHANGE, is_person, "borrow from"),
    ("not owes", CHANGE, is_person, "repay"),
    ("price", STATE, lambda p: any(c.isdigit() for c in p.text), "cost"),
    ("located_in", STATE, is_thing, """be located in, be located at, be headquartered in,
        be kept in, be stored in, be parked in, be parked at, be parked on, be hidden in,
        be hidden under"""),
    ("collects", STATE, is_thing, "collect"),
    ("wears", STATE, is_thing, "wear"),
    ("coaches", STATE, is_thing, "coach"),
    ("grows", STATE, is_thing, "grow"),
    ("rides", STATE, is_thing, "ride"),
    ("volunteers_at", STATE, is_thing, "volunteer at"),
)  # fmt: skip


def _by_wording() -> dict[str, list[Frame]]:
    frames: dict[str, list[Frame]] = {}
    for predicate, aspect, accepts, wordings in _TABLE:
        frame = Frame(predicate.removeprefix(_NOT), aspect, accepts, predicate.startswith(_NOT))
        for wording in wordings.split(","):
            frames.setdefault(wording.strip(), []).append(frame)
    return frames


FRAMES = _by_wording()


def habit_of(phrase: Phrase) -> str | None:
    """Return what one does with a thing, for verbs that do not say: "gave up", "switched to"."""
    if is_technology(phrase):
        return "uses"
    for predicate, kind in (
        ("drinks", nouns.DRINKS),
        ("eats", nouns.FOODS),
        ("plays", nouns.GAMES),
    ):
        if phrase.is_a(kind):
            return predicate
    if is_medicine(phrase):
        return "takes"
    return "does" if is_pastime(phrase) else None
