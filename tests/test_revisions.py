"""Updates that only their wording shows, and later news that is no update. Model-labelled."""

import pytest

import agidb

UPDATES = """
Priya leads billing | Marco took over billing | Who leads billing?
My boss is Carl | Carl left, and Nadia is running our team | Who is my boss?
I drive a Golf | Sold the Golf, bought a Tesla Model 3 | What do I drive?
I swim on Mondays | I swim on Wednesdays now | When do I swim?
Sessions expire after 30 minutes | Sessions now last 8 hours | How long do sessions last?
We have three chickens | We're up to five chickens | How many chickens do we have?
The project is called Falcon | Falcon has been renamed Osprey | What is the project called?
The trial lasts 14 days | We extended the trial to 30 days | How long is the trial?
My accountant is Brian | I fired Brian and hired Sunita to do my taxes | Who is my accountant?
I wear glasses | Had laser eye surgery, no more glasses! | Do I wear glasses?
I drink four coffees a day | Cut back to one coffee a day | How much coffee do I drink?
My blood pressure is 150/95 | BP is down to 125/80 | What is my blood pressure?
I shop at Tesco | We do the weekly shop at Aldi now | Which supermarket do I use?
"""
OTHER_NEWS = """
My rent is 900 a month | Ana's rent jumped to 1,050 | How much is my rent?
Standup is at 9:15 | Standup went well today | When is standup?
I drive a Honda Civic | I replaced the tyres on the Civic | What car do I drive?
I drive a Prius | My neighbour sold his Prius | What car do I drive?
Ben lives in Glasgow | Ben went to Bristol for the weekend | Where does Ben live?
My gym is FitZone | I left my towel at FitZone | Which gym do I go to?
We have 200 customers | We raised prices for 12 customers | How many customers do we have?
We have two dogs | We now have four bird feeders | How many dogs do we have?
The shop closes at 6 | The shop opens at 8 now | When does the shop close?
I report to Alice | Alice now reports to Bruno | Who do I report to?
My dentist is Dr Aho | My doctor is now Dr Bell | Who is my dentist?
I park on level 2 | Maybe I should park on level 5 instead | Where do I park?
Staging runs on port 8080 | Prod now runs on port 443 | Which port does staging use?
We have two cats | The cats eat at 6 now | How many cats do we have?
I go to PureGym | PureGym got new treadmills | Which gym do I go to?
Dinner is booked for 7pm | Dinner is for 6 people now | What time is dinner?
"""


@pytest.fixture
def db(open_db, clock):
    try:
        return open_db(encoder="minilm", clock=clock)
    except agidb.errors.EncoderError as error:
        pytest.skip(str(error))


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


def matches(db, earlier, later, cue, speaker=None):
    db.observe_many(["The heron was back on the canal", "The porch light flickers"])
    db.observe(earlier, at="2025-01-10")
    db.observe(later, at="2025-04-10", speaker=speaker)
    return db.recall(cue).matches


@pytest.mark.parametrize(("earlier", "later", "cue"), rows(UPDATES))
def test_an_update_leads(db, earlier, later, cue):
    assert matches(db, earlier, later, cue)[0].text == later


@pytest.mark.parametrize(("earlier", "later", "cue"), rows(OTHER_NEWS))
def test_other_news_displaces_nothing(db, earlier, later, cue):
    best = matches(db, earlier, later, cue)[0]
    assert (best.text, best.superseded) == (earlier, False)


def test_another_speaker_revises_nothing(db):
    found = matches(db, "I drive a Golf", "Sold the Golf", "What do I drive?", speaker="Noor")
    assert found[0].text == "I drive a Golf"


def test_a_revised_fact_is_no_longer_the_answer(db):
    cue = "What is my blood pressure?"
    db.observe("My blood pressure is 150/95", at="2025-01-10")
    assert [fact.object for fact in db.recall(cue).facts] == ["150/95"]
    db.observe("BP is down to 125/80", at="2025-04-10")
    recall = db.recall(cue)
    assert not recall.facts
    assert agidb.Tier.EXACT not in [match.tier for match in recall.matches]


def test_the_original_value_can_be_asked_for(db):
    found = matches(db, "My rent is 900", "My rent went up to 950", "What was my rent originally?")
    assert found[0].text == "My rent is 900"
