"""The English lexicon: the word lists that more than one module needs.

Words that only one rule needs stay beside that rule. Nouns and verbs are in `_language/parser`.
"""

import re

from agidb._base.patterns import lazy_pattern


def word_list(text: str) -> tuple[str, ...]:
    """Return the words of a text, in order. Long lists of words read better unquoted."""
    return tuple(text.split())


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The index. Stored terms and traits depend on this section, so a change needs a migration.

STOP_WORDS = word_set(
    """
    a about above after again all also am an and any are as at be because been before being below
    between both but by can could did do does doing down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just me
    might mine more most must my myself of off on once only or other our ours ourselves out over
    shall she should so some such than that the their theirs them themselves then there these they
    this those through to too under until up us very was we were what when where which while who
    whom whose why will with would you your yours yourself yourselves
    """
)

FIRST_PERSON_SINGULAR = word_set("i me my mine myself")
FIRST_PERSON = FIRST_PERSON_SINGULAR | word_set("we us our ours")
SECOND_PERSON = word_set("you your yours yourself")

# A full stop after one of these ends no sentence.
TITLES = word_set("dr mr mrs ms prof")
ABBREVIATIONS = TITLES | {"st", "vs", "e.g", "i.e", "approx"}

# Forms that no suffix rule leads back to their base.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn
    drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt
    fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten freeze:froze,frozen
    get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
    hide:hid,hidden hold:held keep:kept knife:knives know:knew,known lead:led learn:learnt
    lend:lent lose:lost make:made man:men mean:meant meet:met mouse:mice not:cannot pay:paid
    person:people ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent
    shelf:shelves shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
    spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken
    wear:wore,worn wife:wives win:won woman:women write:wrote,written
"""

BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}


# The calendar and numbers, each in order. The stored checksums of paraphrases depend on them.

MONTHS = word_list(
    "january february march april may june july august september october november december"
)
WEEKDAYS = word_list("monday tuesday wednesday thursday friday saturday sunday")
SHORT_MONTHS = tuple(name[:3] for name in MONTHS)
SHORT_WEEKDAYS = tuple(name[:3] for name in WEEKDAYS)
CARDINALS = word_list(
    """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
)
TENS = word_list("twenty thirty forty fifty sixty seventy eighty ninety")
ORDINALS = word_list(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
)
NUMBER_WORDS = frozenset({*CARDINALS, *TENS, "hundred", "thousand"})
_NUMBER = rf"(?:\d[\d.,/]*|{'|'.join(sorted(NUMBER_WORDS))})"
DOSE = lazy_pattern(rf"\b{_NUMBER} ?(?:mg|mcg|[µμu]g|g|ml|iu|units?|(?:milli|micro)grams?)\b", re.I)
AMOUNT = lazy_pattern(rf"(?:{_NUMBER} ?\w*(?: \w+)?(?= of )|{DOSE.pattern}|{_NUMBER})(?= )", re.I)

# The closed classes: the words that give a sentence its structure.

ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set("this that these those some any no another each every both all")
POSSESSIVES = {
    "my": "i",
    "our": "we",
    "his": "he",
    "her": "she",
    "its": "it",
    "their": "they",
    "your": "you",
}
SELF_NAMES = word_set("i me myself")  # as the name of a concept, these mean the user
SUBJECT_PRONOUNS = word_set("i we he she it they you there")
PRONOUNS = SUBJECT_PRONOUNS | word_set(
    """me us him them myself ourselves himself herself itself themselves yourself mine ours yours
    something anything nothing everything someone anyone everyone somebody anybody nobody
    everybody none"""
)
WH_WORDS = word_set("what which who whom whose where when why how whatever whoever")
PREPOSITIONS = word_set(
    """about above across after against along among around as at before behind below beneath
    beside between beyond by despite during except for from in inside into near of off on onto
    out outside over through throughout till to toward towards under until up upon via with within
    without since down than instead like including due because"""
)
CONJUNCTIONS = word_set(
    "and or nor but so although though while whereas if unless whether plus cause cuz whenever"
)
MODALS = word_set("will would shall should can could may might must")
AUXILIARIES = MODALS | word_set("am is are was were be been being has have had do does did")
NEGATIVE_ADVERBS = word_set("not never")
NEGATIONS = NEGATIVE_ADVERBS | {"no"}  # stored checksums and fitted models depend on it

# Adverbs that end in -ly are known by their ending, except for the nouns and adjectives below.
ADVERBS = word_set(
    """again ago almost alone already also altogether always anymore anyway anyways away back btw
    either even ever first fyi haha here however indeed just kinda later lately lol long maybe
    meanwhile much nowadays now often once only otherwise perhaps please pretty quite rather
    seldom sometimes somewhat soon sorta still super tbh then therefore though today together too
    twice very well yet full-time part-time overnight everyday everywhere afterwards earlier
    forever online outdoors abroad upstairs downstairs last rn atm tho"""
)
NOT_ADVERBS = word_set(
    """ally anomaly assembly belly billy butterfly carly chilly curly daily early elderly emily
    family fly friendly holly italy jelly july kelly lily lonely lovely molly monopoly monthly
    nightly oily philly poly quarterly rally rely reply sally sicily silly supply apply ugly weekly
    yearly"""
)
# These are adverbs at the edge of a phrase and adjectives within one: "my first car".
ADVERBS_OR_ADJECTIVES = word_set(
    "first last long back only online very pretty super full-time part-time everyday well"
)

# Words that open a remark and add nothing to it.
LEAD_INS = word_set(
    """ah aha alright and anyhow anytime awesome big breaking btw but by bye change congrats context
    cool correction dear decided decision edit fact for fun fyi good great guess hah haha heads
    heads-up hello hey hi hmm important info information lol memo nah nb news no nope note noted of
    oh ok okay oops personal plan plans plus ps psa quick record reference remember reminder right
    self small so sorry status sure thanks the thing to todo ugh um up update wait way well what
    whoa woah woohoo wow ya yay yeah yep yes yup"""
)
HONORIFICS = TITLES | word_set("miss professor sir")
ALL_ABBREVIATIONS = ABBREVIATIONS | word_set("mt jr sr")

FUNCTION_WORDS = (
    DETERMINERS
    | POSSESSIVES.keys()
    | PRONOUNS
    | WH_WORDS
    | PREPOSITIONS
    | CONJUNCTIONS
    | AUXILIARIES
    | NEGATIVE_ADVERBS
    | {"'s", "no-longer"}
)
