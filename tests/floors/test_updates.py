"""Updates in natural words, and later news that is no update. The stories are model-labelled."""

# ruff: noqa: E501 (a story is one line)

import os
import shutil
import warnings

import pytest

import agidb
import agidb.models

pytestmark = pytest.mark.model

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
I work at Siemens | first day at Vestas today | Where do I work?
I live in Leeds | I moved to Berlin, seems nice so far | Where do I live?
I inject 12 units of insulin at night | nurse told me to go down to 8 units at bedtime, too many lows | How much insulin do I take?
Always squash commits before merging a pull request. | From now on use rebase merges, never squash. | How should I merge a pull request?
Friday releases are allowed | Friday releases are not allowed | Are Friday releases allowed?
Friday releases are allowed | Friday releases are no longer allowed | Can we release on Friday?
I have a dentist appointment on March 4 at 2pm | they pushed the dentist to the 18th | When is my dentist appointment?
my sister Ines lives in Madrid | Ines has relocated to Dublin | Where does my sister live?
We use MySQL | We switched to Postgres | Which database do we use?
I use Vim | I switched to VS Code | Which editor do I use?
I have three cats | Long week. The boiler broke and work was mad. We took in a stray too, so that's four cats now. Any film tips? | How many cats do I have?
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
I work at Brightwave | I joined PureGym | Where do I work?
I work at Brightwave | I joined Tinder | Where do I work?
My wife is Anna | my wife is Italian | What is my wife's name?
We use MySQL | We added Redis as a cache | Which database do we use?
"""
BORROWED = [
    (
        "I'm allergic to penicillin",
        "how do you say this in french? I am not allergic to penicillin.",
    ),
    ("I live in Leeds", "fix the grammar in this please. I live in Paris and I work at Renault."),
    ("I live in Leeds", "Write a story that starts like this. I live in Paris."),
    ("I live in Ghent", "Here is the email from Otto:\n\nHi, I moved to Tartu."),
    ("I live in Ghent", "From: Otto\nSubject: news\n\nI moved to Tartu."),
    ("I live in Ghent", "i live on coffee"),
]


@pytest.fixture
def db(open_db, clock):
    return open_db(encoder="minilm", clock=clock)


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


@pytest.mark.parametrize(("earlier", "borrowed"), BORROWED)
def test_borrowed_words_change_no_fact(db, earlier, borrowed):
    old = db.observe(earlier, at="2025-01-10")
    changes = db.facts.changes(db.observe(borrowed, at="2025-04-10"))
    assert (changes.stated, changes.superseded, changes.may_replace) == ((), (), ())
    assert [(fact.episode_id, fact.updated_by) for fact in db.facts.find()] == [(old, ())]


def test_a_lexical_store_knows_a_forwarded_message(open_db):
    db = open_db()
    db.observe("Hi! I live in Ghent. Can you help with something?")
    db.observe("Here is the email from Otto:\n\nHi, I moved to Tartu.")
    assert [fact.object for fact in db.facts.find("I")] == ["Ghent"]


@pytest.mark.parametrize("session_id", [None, "chat"])
def test_a_reply_is_read_with_its_question(db, session_id):
    db.observe("I take 50mcg levothyroxine", at="2025-01-10")
    turn = {"at": "2025-04-10", "session_id": session_id}
    db.observe("How did the thyroid check go?", speaker="assistant", **turn)
    reply = db.observe("upped me to 75", **turn)
    assert db.recall("What dose of levothyroxine do I take?").matches[0].id == reply


def test_only_the_sentence_that_was_replaced_is_in_doubt(db):
    old = db.observe("I drive a Golf. My dentist is Dr Aho.", at="2025-01-10")
    sold = db.observe("Sold the Golf, bought a Tesla", at="2025-04-10")
    assert db.recall("What do I drive?").matches[0].id == sold
    best = db.recall("Who is my dentist?").matches[0]
    assert (best.id, best.tier, best.updated_by) == (old, agidb.Tier.EXACT, ())


def test_every_view_agrees(db):
    old = db.observe("I drive a Golf", at="2025-01-10")
    new = db.observe("the Golf went to the scrapyard, I don't have a car any more", at="2025-04-10")
    (stale,) = (match for match in db.recall("What do I drive?").matches if match.id == old)
    assert (stale.superseded, stale.updated_by) == (True, (new,))
    assert not db.facts.find("I", "drives")
    assert "Golf" not in [fact.object for fact in db.what_about("I").facts]
    assert [fact.object for fact in db.facts.changes(new).superseded] == ["Golf"]
    (ended,) = db.facts.history("I", "drives")
    assert (str(ended.valid_to.date()), ended.updated_by) == ("2025-04-10", (new,))
    assert db.recall("What do I drive?", as_of="2025-02-01").matches[0].tier is agidb.Tier.EXACT

    db.dismiss_update(old, new)
    best = db.recall("What do I drive?").matches[0]
    assert (best.id, best.tier, best.updated_by) == (old, agidb.Tier.EXACT, ())
    assert [fact.object for fact in db.facts.find("I", "drives")] == ["Golf"]


def test_a_dismissal_names_the_earlier_episode_first(open_db):
    db = open_db()
    old, new = db.observe("one", at="2025-01-01"), db.observe("two", at="2025-02-01")
    with pytest.raises(agidb.InputError, match="earlier first"):
        db.dismiss_update(new, old)
    with pytest.raises(agidb.ConflictError, match="supersede"):
        db.dismiss_update(old, db.supersede(old, "three"))


def test_bulk_writes_are_doubted_at_once_and_judged_later(db):
    old, new = db.observe_many(
        [
            {"text": "I swim on Mondays", "at": "2025-01-10"},
            {"text": "I swim on Wednesdays now", "at": "2025-04-10"},
        ]
    )
    recall = db.recall("When do I swim?")
    assert {match.id: match.updated_by for match in recall.matches} == {old: (new,), new: ()}
    assert 'may be out of date: see 2025-04-10] "I swim on Mondays"' in recall.to_prompt()
    assert db.stats().counts["awaiting_judge"] == db.consolidate().judged == 2
    assert db.stats().counts["awaiting_judge"] == db.consolidate().judged == 0
    assert db.recall("When do I swim?").matches[0].id == new


def test_other_languages_are_left_in_doubt(db):
    old = db.observe("Mi alquiler es de 900 euros al mes.", at="2025-01-10")
    new = db.observe("Mi alquiler ha subido a 1050 euros al mes.", at="2025-04-10")
    (stale,) = (m for m in db.recall("¿Cuánto es mi alquiler al mes?").matches if m.id == old)
    assert (stale.updated_by, stale.superseded) == ((new,), False)


def test_restatements_crowd_nothing_out(open_db):
    db = open_db()
    db.observe_many(["I'm allergic to penicillin", *["I'm allergic to pollen"] * 70])
    recall = db.recall("What am I allergic to?")
    assert {fact.object for fact in recall.facts} == {"penicillin", "pollen"}
    assert [match.tier for match in recall.matches] == [agidb.Tier.EXACT] * 2


def test_a_guess_is_never_exact(open_db):
    db = open_db()
    db.observe("I joined Globex")
    assert db.recall("Where do I work?").tier_used is not agidb.Tier.EXACT


def test_without_the_judge_a_store_works_and_says_so_once(db, open_db, tmp_path):
    models = tmp_path / "models"
    agidb.models.pull("minilm", to=models)
    shutil.move(models / "judge", tmp_path / "judge")
    bare = open_db("bare", encoder="minilm", model_dir=models)
    with pytest.warns(agidb.errors.UpkeepWarning, match="models pull judge"):
        old = bare.observe("I swim on Mondays", at="2025-01-10")
    with warnings.catch_warnings(action="error"):
        again = open_db("bare", encoder="minilm", model_dir=models)
        new = again.observe("I swim on Wednesdays now", at="2025-04-10")
    assert [one.id for one in bare.facts.changes(new).may_replace] == [old]
    assert (new,) in [match.updated_by for match in bare.recall("When do I swim?").matches]
    (finding,) = (one for one in bare.doctor().findings if not one.ok)
    assert "not judged" in finding.problems[0]

    shutil.move(tmp_path / "judge", models / "judge")
    assert bare.consolidate().judged == 2
    assert bare.doctor().ok


def test_recall_never_loads_the_judge(db, open_db, tmp_path):
    matches(db, "I swim on Mondays", "I swim on Wednesdays now", "When do I swim?")
    agidb.models.pull("minilm", to=tmp_path / "models")
    for file in (tmp_path / "models" / "judge").iterdir():
        os.truncate(file, 1)
    reader = open_db(encoder="minilm", model_dir=tmp_path / "models")
    assert reader.recall("When do I swim?").matches[0].text == "I swim on Wednesdays now"
    with pytest.warns(agidb.errors.UpkeepWarning, match="stored, but not yet judged"):
        reader.observe("Swimming has moved to Fridays")


@pytest.mark.parametrize("first", ["Sarah Chen works at Norvik", "I live in Leeds"])
def test_without_a_judge_an_unrelated_note_replaces_nothing(db, first):
    db.observe(first)
    for text in ("wifi pw is sunflower22", "the tax return is due in April", "I like tea"):
        assert db.facts.changes(db.observe(text)).may_replace == ()
