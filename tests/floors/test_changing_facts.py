"""What ends a fact and what only seems to, in many wordings. The stories are model-labelled."""

# ruff: noqa: E501 (a story is one line)

import pytest

import agidb

# Each row is a story and a question. The first statement must still answer it.
RESTRICTIONS = """
I take warfarin | I don't take warfarin with grapefruit juice | Do I take warfarin?
I take metformin | I can't take metformin on an empty stomach | Do I take metformin?
I take insulin | I never take insulin before exercise | Do I take insulin?
I drink coffee | I don't drink coffee after 3pm | Do I drink coffee?
I work at Acme | I don't work at Acme on Fridays | Where do I work?
I eat meat | During Lent I don't eat meat | Do I eat meat?
I drink wine | I don't drink wine when I'm driving | Do I drink wine?
I play tennis | I no longer play tennis in winter | Do I play tennis?
I love running | I hate running in the rain | Do I like running?
I speak French | I don't speak French at home | Do I speak French?
I take ibuprofen | I stopped taking ibuprofen before bed | Do I take ibuprofen?
I drive a Volvo | I never drive the Volvo while tired | What do I drive?
I work at Acme | I don't work Fridays at Acme | Where do I work?
I use Slack | At weekends, I don't use Slack | Do I use Slack?
I eat cheese | I don't eat cheese every day | Do I eat cheese?
"""
CANCELLATIONS = """
I live in Leeds | I'm moving to Bristol on 1 April | I'm not moving to Bristol after all | Where do I live?
I live in Derby | We're relocating to Madrid in April | We won't be relocating to Madrid | Where do I live?
I work at Northwind | I start at Contoso on 1 April | Contoso withdrew the offer, so I'm staying at Northwind | Where do I work?
I work at Initech | I'm joining Globex on 7 April | I turned down the Globex job in the end | Where do I work?
I live in Cork | I'm moving from Cork to Oslo on 2 May | The move fell through | Where do I live?
I live in Graz | I move to Vienna on 3 April | Vienna is off, we're staying put | Where do I live?
I work at Acme | I'm joining Hooli as a designer on 1 May | I've decided not to join Hooli | Where do I work?
I work at Umbrella | I'm leaving Umbrella on 30 April | I changed my mind, I'm not leaving Umbrella | Where do I work?
I live in Porto | I'm moving to Berlin on 1 March | I didn't move to Berlin after all | Where do I live?
Ana lives in Lyon | Ana is moving to Rome on 9 April | Ana's move to Rome has been cancelled | Where does Ana live?
I live in Perth | I'm moving to Sydney in May | We've decided to stay in Perth | Where do I live?
I work at Vandelay | I start at Kramerica on 14 April | My job offer got rescinded | Where do I work?
"""
MISREADINGS = """
My name is Maya | I'm Irish | What is my name?
My name is Omar | I'm Sikh | What is my name?
My name is Maya | I'm Libra | What is my name?
Call me Jo | I am Neurodivergent | What is my name?
I live in Leeds | I live in fear of Mondays | Where do I live?
I live in Cork | I live in sweatpants | Where do I live?
I drive a Volvo | I drove a rental Fiat in Italy | What car do I drive?
I drive a Skoda | I drove my dad's Jaguar yesterday | What car do I drive?
I drive a Golf | I drive a hard bargain | What do I drive?
I drive a Kia | I drive Tom to school | What do I drive?
I work at Acme | I work for peanuts | Where do I work?
I work at Globex | I work at the kitchen table | Where do I work?
I'm married to Ana | I'm married to my job | Who am I married to?
I live in Leeds | I live on Red Bull | Where do I live?
I live in Oslo | We live in hope of a Labour win | Where do I live?
"""
# The first statement is over.
PARTINGS = """
My boyfriend is Tom | Tom and I broke up last night | Who is my boyfriend?
My girlfriend is Mia | Me and Mia split up in January | Who is my girlfriend?
My wife is Ana | Ana and I got divorced | Who is my wife?
My husband is Raj | My divorce from Raj came through yesterday | Who is my husband?
My boyfriend is Tom | Tom dumped me | Who is my boyfriend?
My partner is Sam | Sam and I aren't together any more | Who is my partner?
My girlfriend is Eva | Eva is my ex now | Who is my girlfriend?
My husband is Luis | My ex-husband Luis picked up the kids | Who is my husband?
My boyfriend is Ben | I broke up with my boyfriend | Who is my boyfriend?
My fiance is Leo | I ended things with Leo on Sunday | Who is my fiance?
My boyfriend is Ben | He broke up with me | Who is my boyfriend?
I'm dating Noor | I'm single again | Who am I dating?
I'm married to Kim | Kim and I have gone our separate ways | Who am I married to?
"""
ENDINGS = """
I take warfarin | I don't take warfarin anymore | Do I take warfarin?
I take statins | I stopped taking statins after the operation | Do I take statins?
I eat meat | I don't eat meat for ethical reasons | Do I eat meat?
I drink coffee | I don't drink coffee at all | Do I drink coffee?
I work at Acme | I no longer work at Acme as of today | Do I work at Acme?
I drink beer | Sadly, I don't drink beer now because of my liver | Do I drink beer?
I live in Leeds | I live in brighton now | Where do I live?
I play golf | I gave up golf in January | Do I play golf?
My name is Maya | Call me May-Lin | What is my name?
I like jazz | I don't really like jazz much | Do I like jazz?
"""
NO_PARTINGS = """
My boyfriend is Tom | Tom and I nearly broke up | Who is my boyfriend?
My wife is Ana | Ben and Carla got divorced | Who is my wife?
My boyfriend is Tom | Tom left me a note | Who is my boyfriend?
My husband is Raj | My ex-husband Luis called | Who is my husband?
My boyfriend is Tom | I'm not married to Tom | Who is my boyfriend?
My wife is Ana | Ana and I split the bill | Who is my wife?
"""
# The plan stands.
NO_CANCELLATIONS = """
I live in Leeds | I'm moving to Bristol on 1 April | I haven't moved to Bristol yet | Where do I live?
I live in Leeds | I'm moving to Bristol on 1 April | I'm staying in Leeds for the weekend | Where do I live?
I live in Leeds | I'm moving to Bristol on 1 April | I still live in Leeds | Where do I live?
I live in Leeds | I'm moving to Bristol on 1 April | Ana's move fell through | Where do I live?
I live in Leeds | I'm moving to Bristol on 1 April | I'm not moving to Bristol alone | Where do I live?
I work at Acme | I start at Globex on 1 April | Hooli withdrew the offer | Where do I work?
I work at Acme | I start at Globex on 1 April | The offer on the house fell through | Where do I work?
I work at Acme | I start at Globex on 1 April | I'm staying at Claridges | Where do I work?
"""
CHANGES_OF_TASTE = """
Thai food | I can't stand Thai food anymore
jazz | I hate jazz now
coffee | I no longer drink coffee
sushi | I've gone off sushi
tennis | I gave up tennis
hiking | I don't enjoy hiking any more
opera | I used to love opera
chess | I lost interest in chess
olives | Honestly I dislike olives these days
red wine | I stopped drinking red wine
horror films | I'm not into horror films anymore
camping | I'm sick of camping
"""


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


def each(table):
    return pytest.mark.parametrize("row", rows(table), ids=lambda row: row[-2])


@pytest.fixture(params=["lexical", "minilm"])
def db(request, open_db, clock):
    return open_db(encoder=request.param, clock=clock)


def tell(db, *texts):
    return [db.observe(text, at=f"2025-0{month}-05") for month, text in enumerate(texts, 1)]


@each(RESTRICTIONS + CANCELLATIONS.lstrip() + MISREADINGS.lstrip() + NO_PARTINGS.lstrip())
def test_the_first_statement_stands(db, row):
    first, *_ = tell(db, *row[:-1])
    recall = db.recall(row[-1])
    best = recall.matches[0]
    assert (best.text, best.superseded) == (row[0], False)
    assert (best.tier is agidb.Tier.EXACT) == (not best.updated_by)
    assert [fact.episode_id for fact in recall.facts] == [first]


def test_the_parser_takes_no_errand_for_a_parting(open_db):
    db = open_db()  # lexical, since the judge does take it for one
    tell(db, "My girlfriend is Mia", "Mia and I split up to look for the dog")
    assert [fact.object for fact in db.facts.find("I", "girlfriend")] == ["Mia"]


@each(CANCELLATIONS)
def test_a_cancelled_plan_leaves_no_doubt(db, row):
    tell(db, *row[:-1])
    assert db.recall(row[-1]).tier_used is agidb.Tier.EXACT


@each(PARTINGS + ENDINGS.lstrip())
def test_the_first_statement_is_over(db, row):
    first, _ = tell(db, *row[:-1])
    found = [(match.text, match.superseded) for match in db.recall(row[-1]).matches]
    assert found == [(row[1], False), (row[0], True)]
    assert first not in [fact.episode_id for fact in db.facts.find()]


@each(NO_CANCELLATIONS)
def test_a_plan_stands_but_is_not_exact(db, row):
    _, plan, _ = tell(db, *row[:-1])
    recall = db.recall(row[-1])
    assert [fact.episode_id for fact in recall.facts] == [plan]
    assert agidb.Tier.EXACT not in [match.tier for match in recall.matches]


def believe(db, thing):
    for day in range(1, 8):
        db.observe(f"I love {thing}", at=f"2025-01-0{day}", session_id=f"s{day}")
    db.consolidate()
    (belief,) = db.what_do_i_believe()
    return belief


@each(CHANGES_OF_TASTE)
def test_a_belief_ends_with_its_facts(db, row):
    thing, change = row
    believe(db, thing)
    db.observe(change, session_id="later")
    db.consolidate()
    assert not db.recall(f"Do I like {thing}?").beliefs
    assert not db.what_do_i_believe()


def test_a_belief_holds_while_its_facts_do(db):
    belief = believe(db, "jazz")
    db.observe("I hate jazz now", at="2025-03-01")
    assert db.get(belief.id).withdrawn
    assert not db.what_about("jazz").beliefs
    db.observe("I love jazz", at="2025-04-01")
    assert [one.id for one in db.what_do_i_believe()] == [belief.id]


def test_a_restriction_counts_against_no_belief(db):
    belief = believe(db, "Thai food")
    db.observe("I don't love Thai food with beer", session_id="later")
    db.consolidate()
    assert not db.get(belief.id).against


def test_a_confirmed_plan_is_exact(db):
    tell(db, "I live in Leeds", "I'm moving to Bristol on 1 April")
    db.observe("I moved to Bristol", at="2025-04-02")
    best = db.recall("Where do I live?").matches[0]
    assert (best.text, best.tier) == ("I moved to Bristol", agidb.Tier.EXACT)


def test_a_cancellation_is_a_change_and_can_be_unlearned(db):
    *_, off = tell(db, "I live in Leeds", "I'm moving to Bristol on 1 April", "The move is off")
    assert [fact.object for fact in db.facts.changes(off).superseded] == ["Bristol"]
    db.unlearn(ids=[off], reason="it was Ana's move")
    assert [fact.object for fact in db.facts.find("I", "lives_in")] == ["Bristol"]


def test_a_guess_fills_a_gap(db):
    tell(db, "I'm Maya", "I'm Ainu", "i live in brighton")
    assert [fact.object for fact in db.facts.find("I")] == ["Maya", "brighton"]


# A story, a predicate, and its objects afterwards.
OUTCOMES = """
I moved to Berlin, it's probably too expensive | lives_in | Berlin
I am on 10mg of ramipril | I came off ramipril | takes | -
I take 20 mg of citalopram | I stopped taking citalopram | takes | -
I take metformin 500mg | I'm on 10mg of ramipril | I take 850 mg of metformin | takes | 10mg of ramipril, 850 mg of metformin
I take 20 mg of citalopram | My doctor raised my citalopram to 40mg | takes | 40mg of citalopram
I drink 2 litres of water a day | I drink three litres of water now | drinks | three litres of water
I inject 8 units of insulin and 12 units of insulin | takes | 8 units of insulin, 12 units of insulin
My sister Ines lives in Madrid | My sister moved to Dublin | lives_in | Dublin
My mum lives in Leeds | My mom is called Sue | Sue moved to Bath | lives_in | Bath
My sister Ines lives in Madrid | Ana is my sister | My sister moved to Cork | lives_in | Madrid, Cork
My wife Ana lives in Rome | Ana and I got divorced | My wife lives in Oslo | lives_in | Rome, Oslo
I work at Acme | I joined PureGym | works_at | Acme
I work at Acme | I joined Globex. I left Acme | works_at | Globex
My wife is Anna | my wife is Latvian | wife | Anna
My wife is Latvian | My wife is Anna | wife | Anna
My wife is Anna | Anna and I got divorced | My wife is Beth | wife | Beth
my boss is Catholic | manager | -
i live on coffee | lives_in | -
Three runs a week is plenty | does | -
they pushed the dentist to the 18th | dentist | -
Ilse plays chess. | Ilse plays the theremin. | plays | chess, theremin
Penicillin allergy. | turns out I'm not allergic to penicillin | allergic_to | -
I'm allergic to nuts and eggs | The nut allergy turned out to be wrong | allergic_to | eggs
Tom has a penicillin allergy | Tom's test showed no allergy to penicillin | allergic_to | -
I'm allergic to nuts | I tried shrimp. Turns out I'm not allergic | allergic_to | nuts
I'm allergic to nuts | I'm not allergic to anything but nuts | allergic_to | nuts
"""
# A hedged statement, what leaves it open, and what settles it.
DOUBTS = """
we might split up | We had a row | Tom and I broke up
I might move to Bristol | I live in Leeds | I moved to Bristol
I might move to Bristol | I visited Bristol | I'm staying in Leeds
I'll probably move to Bristol | I'm staying at the Ritz | I'm not moving to Bristol after all
I think I'm moving to Bristol | Ana moved to Bristol | I moved to Cardiff
I think Ana works at Acme | Ana joined PureGym | Ana works at Globex
I might be allergic to nuts | I'm allergic to eggs | I'm not allergic to nuts
"""


@each(OUTCOMES)
def test_what_holds_after_a_story(db, row):
    *story, predicate, expected = row
    tell(db, *story)
    assert (", ".join(fact.object for fact in db.facts.find(None, predicate)) or "-") == expected


@each(DOUBTS)
def test_events_settle_a_stated_belief(db, row):
    tell(db, "I live in Leeds", *row[:2])
    assert len(db.what_do_i_believe()) == 1
    db.observe(row[2], at="2025-04-05")
    assert not [*db.what_do_i_believe(), *db.what_about("I").beliefs, *db.recall(row[0]).beliefs]


def test_a_relative_is_one_concept_until_split(db):
    _, moved = tell(db, "my sister Ines lives in Madrid", "my sister has relocated to Dublin")
    assert db.what_about("user's sister").concept.name == "Ines"
    assert db.recall("Where does Ines live?").matches[0].episode_id == moved
    db.concepts.split("user's sister")
    assert [fact.object for fact in db.facts.find("Ines", "lives_in")] == ["Madrid"]


def test_a_dose_is_found_by_its_medicine(db):
    tell(db, "I take 20 mg of citalopram")
    assert db.recall("Do I take citalopram?").matches[0].tier is agidb.Tier.EXACT
    assert len(db.what_about("citalopram").facts) == len(db.facts.find(object="citalopram")) == 1
