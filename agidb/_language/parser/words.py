"""The closed classes of English words: the ones that give a sentence its structure."""

import re

from agidb._language.word_sets import word_set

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
NEGATIONS = word_set("not never")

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
TITLES = word_set("dr mr mrs ms miss prof professor sir")
ABBREVIATIONS = word_set("dr mr mrs ms prof st mt jr sr vs approx e.g i.e")
NUMBER_WORDS = word_set(
    """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand"""
)
_NUMBER = rf"(?:\d[\d.,/]*|{'|'.join(sorted(NUMBER_WORDS))})"
DOSE = re.compile(rf"\b{_NUMBER} ?(?:mg|mcg|[µμu]g|g|ml|iu|units?|(?:milli|micro)grams?)\b", re.I)
AMOUNT = re.compile(rf"(?:{_NUMBER} ?\w*(?: \w+)?(?= of )|{DOSE.pattern}|{_NUMBER})(?= )", re.I)

CLOSED = (
    DETERMINERS
    | POSSESSIVES.keys()
    | PRONOUNS
    | WH_WORDS
    | PREPOSITIONS
    | CONJUNCTIONS
    | AUXILIARIES
    | NEGATIONS
    | {"'s", "no-longer"}
)
