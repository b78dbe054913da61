"""Kinds of statement, the preferences that bear on a cue, and the profile."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from clocks import Clock

import agidb
from agidb import Section
from agidb.types.prompt import estimate_tokens

LIFE = {
    "I work as a vet in Galway.": Section.IDENTITY,
    "I have type 2 diabetes.": Section.HEALTH,
    "Always answer in metric.": Section.INSTRUCTION,
    "My sister Orla lives in Cork.": Section.RELATION,
    "I really dislike horror films.": Section.PREFERENCE,
}
CHATTER = ["What is the tallest mountain in Wales?", "haha thanks, that worked", "Make it shorter."]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["lexical", "minilm"])
def each(request, open_db, clock):
    return open_db(encoder=request.param, clock=clock)


def tell(db, clock, *texts, **fields):
    ids = []
    for text in texts:
        ids.append(db.observe(text, **fields))
        clock.advance(days=1)
    return ids


def said(profile):
    return [entry.text for entry in profile.entries]


def bearing(db, cue, **options):
    return [one.snippet for one in db.recall(cue, **options).preferences]


def test_a_profile_has_lasting_statements_by_section_and_nothing_else(each):
    each.observe_many([*CHATTER, *LIFE])
    each.observe("I am a language model, and I prefer short questions.", speaker="assistant")
    each.observe('Proofread this: "I am a pilot and I have lived in Oslo for ten years."')
    each.observe("What is wrong here?\n```\nI am allergic to shellfish.\n```")
    profile = each.profile()
    assert [(entry.text, entry.section) for entry in profile.entries] == list(LIFE.items())
    assert all(each.get(entry.episode_id).text == entry.text for entry in profile.entries)
    assert 'Health:\n- [2025-06-01] "I have type 2 diabetes."' in profile.to_prompt()


def test_an_entry_is_one_sentence_and_is_shown_once(each, clock):
    text = "I'm allergic to penicillin."
    _, last = tell(each, clock, text, f"Thanks, that helps. {text} How long does a cold last?")
    assert [(entry.text, entry.episode_id) for entry in each.profile().entries] == [(text, last)]


@pytest.mark.parametrize(
    ("statement", "cue"),
    [
        ("my son is allergic to cashews", "give me a pesto recipe for the kids"),
        ("our eldest has a serious walnut allergy", "Suggest a dinner"),
        ("always answer in metric", "What temperature should the oven be for scones?"),
        ("from now on give me distances in kilometres", "how far is Leeds from York"),
    ],
)
def test_what_must_be_heeded_reaches_the_prompt(each, clock, statement, cue):
    tell(each, clock, statement)
    clock.advance(days=120)
    each.observe_many(f"Is recipe {n} for the kids done in the oven?" for n in range(20))
    found = each.recall(cue)
    assert [one.snippet for one in found.preferences] == [statement]
    assert f'instructions:\n- [2025-06-01] "{statement}"' in found.to_prompt()


@pytest.mark.model
def test_safety_and_general_instructions_lead_and_the_irrelevant_stay_out(open_db):
    db = open_db(encoder="minilm")
    liking, general = "I love spicy Thai food.", "Always keep your answers brief."
    allergy = "I'm severely allergic to peanuts."
    db.observe_many([liking, "I prefer tabs to spaces in my code.", general, allergy])
    assert bearing(db, "Recommend a Thai dish for tonight") == [allergy, general, liking]
    assert bearing(db, "Who wrote Moby Dick?") == [general]


def test_a_question_about_a_memory_is_not_padded(each):
    each.observe_many([*LIFE, "I'm allergic to peanuts.", "The boiler was serviced on 3 May."])
    assert bearing(each, "When was the boiler serviced?") == []


@pytest.mark.parametrize(
    "cue",
    [
        "Summarise what you know about me",
        "so what have you found out about me?",
        "Give me a summary of everything you've learned about who I am.",
        "how would you sum me up as a person",
    ],
)
def test_asking_what_is_known_brings_the_profile(each, cue):
    each.observe_many([*LIFE, "Do you know about any good books for me?"])
    found = each.recall(cue)
    assert said(found.profile) == list(LIFE)
    assert found.to_prompt().startswith('Profile of "user"')


@pytest.mark.parametrize(
    "cue", ["What do you know about Orla?", "Tell me about volcanoes", "Where do I work?"]
)
def test_other_questions_bring_no_profile(each, cue):
    each.observe_many(list(LIFE))
    assert each.recall(cue).profile is None


def test_what_is_outdated_is_left_out_except_as_of_then(each, clock):
    old = ["I live in Leeds.", "I'm vegetarian."]
    tell(each, clock, *old)
    then = clock.now
    clock.advance(days=30)
    tell(each, clock, "I moved to Bristol.", "I'm not vegetarian any more.")
    assert sorted(said(each.profile())) == ["I moved to Bristol.", "I'm not vegetarian any more."]
    assert "I'm vegetarian." not in bearing(each, "Suggest a vegetarian dinner")
    for when in ({"as_of": then}, {"known_at": then}):
        assert said(each.profile(**when)) == old
        assert bearing(each, "Suggest a vegetarian dinner", **when) == old[1:]


def test_a_superseded_statement_gives_way(db):
    db.supersede(db.observe("Always answer in French."), "Always answer in Dutch.")
    assert said(db.profile()) == bearing(db, "Explain tides") == ["Always answer in Dutch."]


def test_a_second_allergy_does_not_end_the_first(each, clock):
    both = ["My son is allergic to cashews.", "My son is allergic to eggs."]
    tell(each, clock, *both)
    assert sorted(bearing(each, "What can I bake for my son?")) == both


def test_a_doubt_is_shown_until_it_is_dismissed(db, clock):
    old = db.observe("I love my job at the library.", at="2025-01-01")
    new = db.observe("I've come to dread my job at the library.", at="2025-02-01")
    entries = [entry for entry in db.profile().entries if entry.episode_id == old]
    assert all(entry.updated_by == (new,) and entry.confidence < 0.6 for entry in entries)
    assert not entries or "may be out of date" in db.profile().to_prompt()
    db.dismiss_update(old, new)
    (entry,) = [entry for entry in db.profile().entries if entry.episode_id == old]
    assert entry.doubt is None


def test_a_plan_leaves_once_it_is_past(open_db, clock):
    db = open_db(clock=clock)
    db.observe("I'm flying to Madrid on 20 June.")
    assert [entry.section for entry in db.profile().entries] == [Section.PLAN]
    clock.advance(days=30)
    assert not db.profile().entries
    assert db.profile().to_prompt() == ""


def test_each_person_has_their_own(db):
    db.observe("I'm allergic to sesame.", speaker="Priya")
    db.observe("My colleague Priya lives in Pune.")
    db.observe("I'm allergic to kiwi.", source="mem0", metadata={"user_id": "bo"})
    assert said(db.profile()) == said(db.profile("me")) == ["My colleague Priya lives in Pune."]
    assert [(entry.speaker, entry.text) for entry in db.profile("priya").entries] == [
        (None, "I'm allergic to sesame."),
        ("user", "My colleague Priya lives in Pune."),
    ]
    assert said(db.profile("bo")) == ["I'm allergic to kiwi."]
    assert bearing(db, "Suggest a dinner") == []
    assert bearing(db, "Suggest a dinner to cook for Priya") == ["I'm allergic to sesame."]
    assert bearing(db, "Suggest a dinner", where={"user_id": "bo"}) == ["I'm allergic to kiwi."]


def test_a_project_has_its_decisions_whoever_made_them(open_db):
    decision = "We decided to use Postgres for all services."
    project = open_db(namespace="shop")
    project.observe(decision, speaker="Kim")
    project.observe("I live in Busan.", speaker="Kim")
    assert said(project.profile()) == bearing(project, "Add a Postgres table") == [decision]
    assert not open_db().profile().entries


def test_a_budget_holds_and_keeps_safety(db):
    db.observe("I'm severely allergic to peanuts.", at="2020-01-01")
    db.observe_many(f"I really love the band Echo{number}." for number in range(60))
    profile = db.profile(token_budget=200)
    assert "I'm severely allergic to peanuts." in said(profile)
    assert len(profile.entries) + profile.left_out == 61
    assert profile.to_prompt().count("\n- ") == len(profile.entries)
    for budget in (1, 40, 90, 200):
        assert estimate_tokens(profile.to_prompt(budget)) <= budget
        assert estimate_tokens(db.recall("Who am I?").to_prompt(budget)) <= budget
        assert estimate_tokens(db.recall("Suggest a dinner").to_prompt(budget)) <= budget


def test_unlearning_and_restoring_apply(db):
    id = db.observe("I'm allergic to peanuts.")
    assert bearing(db, "Suggest a dinner")
    report = db.unlearn(ids=[id])
    assert not db.profile().entries
    assert not bearing(db, "Suggest a dinner")
    db.restore(report.audit_id)
    assert said(db.profile()) == bearing(db, "Suggest a dinner") == ["I'm allergic to peanuts."]
    db.unlearn(ids=[db.observe("I love jazz.")], erase=True)
    db.compact()
    assert said(db.profile()) == ["I'm allergic to peanuts."]


def test_an_export_is_marked_where_it_is_imported(open_db, tmp_path):
    source, target = open_db("one"), open_db("other")
    source.observe_many(list(LIFE))
    source.export(tmp_path / "life.jsonl")
    target.import_from(tmp_path / "life.jsonl")
    assert said(target.profile()) == list(LIFE)


@pytest.mark.model
def test_a_profile_needs_no_model(open_db):
    open_db(encoder="minilm").observe_many(list(LIFE))
    assert said(open_db(encoder="none", readonly=True).profile()) == list(LIFE)


def test_a_format_1_store_has_a_profile_before_and_after_it_is_marked(open_db, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "frozen" / "store-1.zip", tmp_path)
    with open_db("store", readonly=True) as reader:
        before = reader.profile()
    assert before.entries
    db = open_db("store", audit_key="a key that guards nothing but this sample")
    assert db.stats().counts["unmarked"]
    db.consolidate()
    assert not db.stats().counts["unmarked"]
    assert db.profile() == before


@pytest.mark.parametrize("options", [{"subject": 3}, {"token_budget": 0}, {"as_of": "soonish"}])
def test_bad_arguments_are_refused(db, options):
    with pytest.raises(agidb.InputError):
        db.profile(**options)


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("im allergic to shellfish, does that have prawns?", True),
        ("I'm diabetic tho, will there be food?", True),
        ("I'm pregnant, can I eat brie?", True),
        ("if someone is allergic to nuts, can they eat coconut?", False),
        ("I'm bored, any ideas?", False),
    ],
)
def test_a_matter_of_safety_that_leads_into_a_question(open_db, text, is_kept):
    db = open_db(encoder="minilm")
    db.observe(text, speaker="user")
    assert said(db.profile()) == [text] * is_kept


@pytest.mark.parametrize("name", ["Skoda", "Fabia"])
def test_a_car_is_sold_by_either_part_of_its_name(db, name):
    db.observe("I drive a Skoda Fabia", at="2025-01-01")
    db.observe("I sold the Volvo", at="2025-02-01")
    assert db.facts.find("user", "drives")
    db.observe(f"I sold the {name}", at="2025-03-01")
    assert not db.facts.find("user", "drives")
    assert "I drive a Skoda Fabia" not in said(db.profile())


def test_a_reader_follows_writes_as_a_new_one_would(open_db, clock):
    writer, reader = open_db(clock=clock), open_db(clock=clock, readonly=True)
    cue, old = "Recommend some jazz records", "I really love old jazz records."
    new = "These days I can't stand old jazz records."

    def seen():
        found = reader.recall(cue).preferences
        fresh = open_db(clock=clock, readonly=True).recall(cue).preferences
        assert found == fresh
        return {one.snippet: one.updated_by for one in found}

    (first,) = tell(writer, clock, old)
    assert seen() == {old: ()}
    tell(writer, clock, *CHATTER)
    tell(open_db(clock=clock, namespace="other"), clock, "I hate jazz records now.")
    assert seen() == {old: ()}
    (second,) = tell(writer, clock, new)
    assert seen().get(old) != ()
    writer.dismiss_update(first, second)
    assert seen() == {old: (), new: ()}
    writer.unlearn(ids=[first], erase=True)
    assert seen() == {new: ()}


def test_an_update_is_found_among_thousands_of_later_statements(db):
    old, new = "I really love old jazz records.", "These days I can't stand old jazz records."
    others = [f"I really like the band Echo{number}." for number in range(3400)]
    db.observe_many(
        {"text": text, "at": datetime(2024, 1, 1) + timedelta(minutes=minute)}
        for minute, text in enumerate([old, *others[:1700], new, *others[1700:]])
    )
    for when in ({}, {"as_of": "2025-01-01"}):
        found = db.recall("Recommend some jazz records", **when).preferences
        assert new in [one.snippet for one in found]
        assert all(one.updated_by for one in found if one.snippet == old)
    assert bearing(db, "Recommend some jazz records", as_of="2024-01-01T12:00") == [old]


def test_a_statement_late_in_a_long_episode_bears_on_a_cue(db):
    chatter = " ".join(f"Train {number} left platform {number} late." for number in range(30))
    db.observe(f"{chatter} I really dislike horror films.")
    assert bearing(db, "Recommend some horror films") == ["I really dislike horror films."]


def test_repeats_do_not_bury_an_old_statement(db):
    db.observe("I really dislike horror films.", at="2020-01-01")
    db.observe_many(["I really love green tea."] * 700)
    profile = db.profile()
    assert said(profile) == ["I really dislike horror films.", "I really love green tea."]
    assert not profile.left_out


def test_a_profile_counts_what_it_did_not_reach_and_a_larger_budget_reads_on(db):
    db.observe("I really dislike horror films.", at="2020-01-01")
    db.observe_many(f"I really love green tea. Is bus {number} late?" for number in range(600))
    assert db.profile().left_out
    whole = db.profile(token_budget=4000)
    assert said(whole) == ["I really dislike horror films.", "I really love green tea."]
    assert not whole.left_out


def test_the_news_that_called_off_a_plan_outlasts_its_date(db):
    news = "the pottery workshop got scrapped, too few signed up"
    db.observe("I'm going to a pottery workshop on 20 June.", at="2025-05-01")
    db.observe(news, at="2025-06-01")
    assert said(db.profile(as_of="2025-06-10")) == said(db.profile(as_of="2025-09-10")) == [news]


def test_a_question_about_somebody_else_leaves_the_users_tastes_out(each):
    each.observe("I really dislike horror films.")
    each.observe("I love horror films, the gorier the better.", speaker="Orla")
    assert bearing(each, "Which horror films did Orla watch?") == [
        "I love horror films, the gorier the better."
    ]
    assert "I really dislike horror films." in bearing(each, "Suggest horror films for Orla and me")
