"""The built-in extractor and the question parser, on model-labelled sentences."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agidb._language.parser.questions import ParsedQuestion, parse_question
from agidb.extractors import BuiltinExtractor, Extraction, Ontology, Predicate, Utterance

NOW = datetime(2025, 4, 10, 12, tzinfo=UTC)
ONTOLOGY = Ontology()


def extract(text: str, speaker: str = "user", ontology: Ontology = ONTOLOGY) -> Extraction:
    return BuiltinExtractor(ontology).extract(Utterance(text, NOW, speaker))


def claims(text: str, speaker: str = "user", ontology: Ontology = ONTOLOGY) -> str:
    return "; ".join(
        f"{'not ' * claim.negated}{claim.subject}|{claim.predicate}|{claim.object}"
        for claim in extract(text, speaker, ontology).claims
    )


STATEMENTS = {
    "I live in Lisbon": "user|lives_in|Lisbon",
    "I didn't move to Tokyo": "not user|plans_to_live_in|Tokyo",
    "I'm in Denver now": "user|lives_in|Denver",
    "I'm in Denver right now": "",
    "I'm in Denver for a conference": "",
    "I moved to Beijing": "user|lives_in|Beijing",
    "I bought a house in Stirling and moved there": "user|owns|house; user|lives_in|Stirling",
    "Today was my first day at Globex": "user|works_at|Globex",
    "Rent jumped to 1,050": "user|rent|1,050",
    "We pushed standup back to 10": "standup|scheduled_for|10",
    "Yoga has moved to Thursday": "Yoga|scheduled_for|Thursday",
    "They made me head chef": "user|works_as|head chef",
    "I just had my 40th birthday": "user|age|40",
    "I got a raise to 68k": "user|salary|68k",
    "I've come to love olives": "user|likes|olives",
    "The board appointed Rita Cho as CEO": "user|ceo|Rita Cho",
    "The API lives on Render": "API|runs_on|Render",
    "I ported my number to Mint": "",
    "Marco took over billing from Priya": (
        "not Priya|leads|billing; not Priya|owns|billing; Marco|leads|billing"
    ),
    "i moved to new york last year": "user|lives_in|new york",
    "Moved to Berlin last week": "user|lives_in|Berlin",
    "I've just moved into a flat in Glasgow.": "user|lives_in|Glasgow",
    "I live in Austin, Texas.": "user|lives_in|Austin",
    "I moved to Berlin, any tips?": "user|lives_in|Berlin",
    "The office moved to Canal Street": "office|located_in|Canal Street",
    "I work at Norvik Bank as an analyst": "user|works_at|Norvik Bank; user|works_as|analyst",
    "I'm an engineer working at Initech.": "user|works_as|engineer; user|works_at|Initech",
    "By the way, my sister Ana lives in Porto": "user|sister|Ana; Ana|lives_in|Porto",
    "my wife ana works for google": "user|wife|ana; ana|works_at|google",
    "My brother, Tom, is a pilot.": "user|brother|Tom; Tom|works_as|pilot",
    "Ana, who lives in Porto, owns a kayak.": "Ana|lives_in|Porto; Ana|owns|kayak",
    "Ana lives in Porto. She speaks Greek.": "Ana|lives_in|Porto; Ana|speaks|Greek",
    "Lena and Omar live in Madrid": "Lena|lives_in|Madrid; Omar|lives_in|Madrid",
    "My son is allergic to eggs": "user's son|allergic_to|eggs",
    "I like tea, jazz and chess": "user|likes|tea; user|likes|jazz; user|likes|chess",
    "I like to swim": "user|likes|swimming",
    "I've got a peanut allergy": "user|allergic_to|peanut",
    "Tom's married to Lucy.": "Tom|married_to|Lucy",
    "I'm 34 years old": "user|age|34",
    "I am diabetic": "user|is|diabetic",
    "Bob owes Carla 40 euros": "Bob|owes|Carla",
    "Carla is owed 15 euros by Bob.": "Bob|owes|Carla",
    "Sarah recommended Bawri in Bandra last weekend": "Sarah|recommends|Bawri",
    "My dentist is now Dr. Bell": "user|dentist|Dr. Bell",
    "Dr Patel is my new dentist.": "user|dentist|Dr Patel",
    "Alice manages Bob.": "Bob|manager|Alice",
    "My favourite colour is green": "user|favorite_color|green",
    "My car is a Volvo": "user|car|Volvo",
    "We have a cat called Miso.": "user|cat|Miso",
    "The code for the garage is 7788.": "garage|code|7788",
    "The gate code was 1111 but it's now 2222.": "gate|code|2222",
    "the API rate limit is now 500": "API|rate_limit|500",
    "We raised the API rate limit from 100 to 500": "API|rate_limit|500",
    "The launch was postponed to June.": "launch|scheduled_for|June",
    "The launch date is now 20 May": "launch|scheduled_for|20 May",
    "The budget was cut to $40,000.": "user|budget|$40,000",
    "I visited Prague in May.": "user|visited|Prague",
    "The parser is written in Go and runs on AWS": "parser|written_in|Go; parser|runs_on|AWS",
    "We use pytest for testing and ruff for linting": "user|uses|pytest; user|uses|ruff",
    "Decision: use SQLite for the cache.": "user|uses|SQLite",
}
CHANGES = {
    "I quit the bank and joined Helio Labs": "not user|works_at|bank; user|works_at|Helio Labs",
    "I quit my job": "not user|works_at|",
    "I no longer drink coffee": "not user|drinks|coffee",
    "I gave up coffee": "not user|drinks|coffee",
    "I can’t stand running": "not user|likes|running",
    "I am not allergic to peanuts": "not user|allergic_to|peanuts",
    "I don't eat meat or fish.": "not user|eats|meat; not user|eats|fish",
    "I have no car": "not user|has|car",
    "I sold my car": "not user|owns|car",
    "I used to live in Rome": "not user|lives_in|Rome",
    "I used to hate olives but now I love them.": "user|likes|olives",
    "Update: we switched from MySQL to Postgres": "not user|uses|MySQL; user|uses|Postgres",
    "Jenkins was replaced by CircleCI": "not user|uses|Jenkins; user|uses|CircleCI",
    "Dr Aho is no longer my dentist.": "not user|dentist|Dr Aho",
    "The meeting was cancelled.": "not meeting|scheduled_for|",
}
NO_CLAIM = [
    "Should I move to Oslo?",
    "do i live in paris",
    "Ana lives in Porto, right?",
    "If I worked at Acme I'd be rich",
    "Once I move to Oslo I will buy a bike.",
    "I might move to Oslo",
    "I wish I lived in Spain.",
    "I want to move to Paris and work at Dior.",
    "I'm going to sell my car.",
    "I almost moved to Tokyo.",
    "I haven't moved to Tokyo.",
    "I lived in Rome as a child",
    "I moved to Rome as a child",
    "When I was ten we moved to Rome",
    "I moved to Rome when I was ten",
    "I have lived in Rome.",
    "I moved into a new flat",
    "We use Redis or Memcached",
    "Bob said he lives in Paris.",
    "According to Sam, the launch is in May.",
    "Apparently Tom quit.",
    'She wrote "I live in Paris. I work at Dior."',
    "Bob: I live in Paris",
    "> I live in Paris",
    "```\nI live in Paris\n```",
    "Please set the timeout to 30.",
    "Use Postgres for storage.",
    "I am so happy",
    "My dentist is wonderful",
    "Cats love fish",
    "He lives in Paris",
]
BELIEFS = {
    "I think the cache is causing the outage": "the cache is causing the outage",
    "The bug is probably in the parser.": "The bug is in the parser",
    "Ana works at Acme, I think.": "Ana works at Acme",
    "I'm pretty sure Tom lives in Leeds": "Tom lives in Leeds",
    "My guess is that the disk is full.": "the disk is full",
    "I might move to Oslo": "I might move to Oslo",
}
QUESTIONS = {
    "Where do I live?": ParsedQuestion("user", "lives_in", None),
    "Where did I live in March?": ParsedQuestion("user", "lives_in", None, past=True),
    "Can you remind me where I work?": ParsedQuestion("user", "works_at", None),
    "Which city does my sister live in?": ParsedQuestion("user's sister", "lives_in", None),
    "Where was Ana born?": ParsedQuestion("Ana", "born_in", None),
    "who is my dentist": ParsedQuestion("user", "dentist", None),
    "my current address": ParsedQuestion("user", "address", None),
    "what's the gate code": ParsedQuestion("gate", "code", None),
    "What am I allergic to?": ParsedQuestion("user", "allergic_to", None),
    "What don't I like?": ParsedQuestion("user", "likes", None, negated=True),
    "What do I do for a living?": ParsedQuestion("user", "works_as", None),
    "How old is Ana?": ParsedQuestion("Ana", "age", None),
    "How much does Bob owe Carla?": ParsedQuestion("Bob", "owes", "Carla"),
    "Who works at Helio Labs?": ParsedQuestion(None, "works_at", "Helio Labs"),
    "Does Ana speak Greek?": ParsedQuestion("Ana", "speaks", "Greek"),
    "When is the launch?": ParsedQuestion("launch", "scheduled_for", None),
    "which database do we use": ParsedQuestion("user", "uses", None),
    "Why did I move to Berlin?": None,
    "When did I move to Berlin?": None,
    "Who do I live with?": None,
    "Where should I live?": None,
    "Where does she live?": None,
    "What does Ana like about Porto?": None,
    "What did I eat yesterday?": None,
    "Who is Ana?": None,
    "I live in Lisbon": None,
}


@pytest.mark.parametrize(("text", "expected"), (STATEMENTS | CHANGES).items())
def test_claims(text: str, expected: str) -> None:
    assert claims(text) == expected


@pytest.mark.parametrize("text", NO_CLAIM)
def test_what_is_not_asserted_gives_no_claim(text: str) -> None:
    assert claims(text) == ""


def test_i_is_the_speaker() -> None:
    assert claims("I am diabetic and my vet is Dr Aho", "Gus") == "Gus|is|diabetic; Gus|vet|Dr Aho"


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("I live in Oslo", None, None),
        ("I moved to Oslo today", None, None),
        ("I moved to Oslo last March", date(2025, 3, 1), None),
        ("I've lived in Oslo since 2019", date(2019, 1, 1), None),
        ("I have been living in Oslo for three years", date(2022, 4, 10), None),
        ("I lived in Rome from 2015 to 2018", date(2015, 1, 1), date(2019, 1, 1)),
        ("I start at Acme on 1 June", date(2025, 6, 1), None),
        ("The launch is on 5 May", None, None),
    ],
)
def test_valid_time(text: str, start: date | None, end: date | None) -> None:
    (claim,) = extract(text).claims
    assert (claim.valid_from and claim.valid_from.date()) == start
    assert (claim.valid_to and claim.valid_to.date()) == end


@pytest.mark.parametrize(("text", "belief"), BELIEFS.items())
def test_a_hedge_gives_a_belief_and_no_claim(text: str, belief: str) -> None:
    found = extract(text)
    assert [(stated.holder, stated.claim) for stated in found.beliefs] == [("user", belief)]
    assert not found.claims


@pytest.mark.parametrize("text", ["I think so", "I believe in you", "It must be signed"])
def test_not_every_think_is_a_hedge(text: str) -> None:
    assert not extract(text).beliefs


def test_entities() -> None:
    found = extract(
        "Ana works at Helio Labs. Yesterday we flew KLM to check pumps P-201 and P-207."
    )
    assert {entity.name: entity.type for entity in found.entities} == {
        "Ana": "person",
        "Helio Labs": "organization",
        "KLM": None,
        "P-201": "identifier",
        "P-207": "identifier",
    }


def test_the_users_predicates_are_extracted_and_asked_for() -> None:
    ontology = Ontology([Predicate("sponsors", wordings=("funds",))])
    assert claims("Ana funds the choir", ontology=ontology) == "Ana|sponsors|choir"
    asked = parse_question("What does Ana sponsor?", "user", ontology)
    assert asked == ParsedQuestion("Ana", "sponsors", None)


@pytest.mark.parametrize(("cue", "expected"), QUESTIONS.items())
def test_questions(cue: str, expected: ParsedQuestion | None) -> None:
    assert parse_question(cue, "user", ONTOLOGY) == expected


def test_a_question_for_a_kind_accepts_only_that_kind() -> None:
    question = parse_question("Which database do we use?", "user", ONTOLOGY)
    assert question is not None
    assert question.accepts("Postgres 16")
    assert not question.accepts("Slack")


WORDS = sorted({word for text in (*STATEMENTS, *CHANGES, *QUESTIONS) for word in text.split()})
WORD_SALAD = st.lists(st.sampled_from([*WORDS, *",.:'\"(\n", "'s"]), max_size=12).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | WORD_SALAD)
def test_any_text_gives_well_formed_claims(text: str) -> None:
    parse_question(text, "user", ONTOLOGY)
    for claim in extract(text).claims:
        assert claim.subject
        assert claim.object or claim.negated
        assert claim.valid_to is None or claim.valid_to > (claim.valid_from or NOW)


@pytest.mark.parametrize("unit", ["a", "“", " 'a", "`", "Ana's ", "Ana and ", "of a, ", "\ud800"])
def test_long_awkward_text_does_not_hide_the_next_sentence(unit: str) -> None:
    assert claims(unit * 5000 + " stop.\nI live in Lisbon") == "user|lives_in|Lisbon"
