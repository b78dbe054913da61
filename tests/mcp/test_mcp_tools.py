"""The tools, as a model uses them. The client checks each reply against the tool's schema."""

import json
import shutil
from contextlib import ExitStack
from functools import partial

import pytest
from jsonschema import Draft202012Validator
from mcp import Client
from mcp_clients import blocking

import agidb
from agidb.mcp.access import Access, Right, Scope
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.server import INSTRUCTIONS, build_server
from agidb.types.prompt import estimate_tokens

USUAL = Right.READ | Right.WRITE | Right.UNLEARN


@pytest.fixture
def connect(tmp_path):
    with ExitStack() as stack:

        def connect(rights=USUAL, **scope):
            access = Access(Scope(tmp_path / "memory.agidb", **scope), rights)
            engines = EnginePool(partial(open_scope, encoder="lexical", timezone="UTC"))
            stack.callback(engines.close)
            return stack.enter_context(blocking(Client(build_server(engines, lambda _: access))))

        yield connect


@pytest.fixture
def model(connect):
    return connect()


def column(entries, name="text"):
    return [entry[name] for entry in entries]


def test_every_tool_is_described_briefly_and_strictly(connect):
    tools = connect(~Right(0)).tools()
    for tool in tools.values():
        assert 20 < len(tool.description) < 300
        assert tool.input_schema["additionalProperties"] is False
        assert tool.annotations.open_world_hint is False
        for schema in (tool.input_schema, tool.output_schema):
            Draft202012Validator.check_schema(schema)
            assert "$ref" not in json.dumps(schema)
        assert "anyOf" not in json.dumps(tool.input_schema)
    destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert destructive == {"unlearn", "erase"}
    assert len(INSTRUCTIONS.encode()) < 2000


def test_every_tool_refuses_an_unknown_argument(connect):
    model = connect(~Right(0))
    for name in model.tools():
        assert 'no argument "namespace"' in model.refused(name, namespace="other")


def test_every_tool_that_reads_answers_on_an_empty_store(model):
    for name in ("resume", "timeline", "goals", "procedures", "what_do_i_believe"):
        assert getattr(model, name)()["summary"].startswith("No")
    assert model.recall(cue="anything")["summary"] == "No memories yet."
    assert model.what_about(name="Ana")["facts"] == []
    assert model.what_did_i_learn()["events"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [
        ("recal", {}, "did you mean recall?"),
        ("recall", {}, '"cue" is required'),
        ("recall", {"cue": "x", "sinse": "2025"}, "did you mean since?"),
        ("recall", {"cue": "x", "k": 101}, "less than or equal to 100"),
        ("recall", {"cue": "x", "since": "last week"}, "write it like 2025-03-14"),
        ("observe", {"text": " "}, "text is blank"),
        ("observe", {"text": "x" * (2 << 20)}, "limit of 1 MiB"),
        ("observe", {"text": "x", "facts": [{"subject": "a"}]}, '"facts.0.predicate" is required'),
        ("goals", {"state": "done"}, "'completed'"),
        ("pin", {"name": "style"}, "either text"),
        ("pin", {"name": "style", "remove": True}, "resume lists them"),
        ("record_run", {"name": "x", "succeeded": True}, "the procedures tool lists them"),
        ("resume", {"session_id": "a; b"}, "no session 'a; b'; resume, with no session_id"),
        ("get", {"id": "atom_1"}, "no atom 'atom_1'; check the id."),
        ("timeline", {"until": "soon"}, "until is not an ISO"),
        ("restore", {"audit_id": "x"}, "that unlearn gave"),
        ("unlearn", {"concept": "", "ids": []}, "exactly one"),
        ("save_session", {"goal": "x", "files": [" "]}, '"files.0"'),
        ("get", {"id": "x" * 4000}, "check the id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_what_to_mend_and_changes_nothing(model, tool, arguments, hint):
    assert hint in model.refused(tool, **arguments)
    assert len(model.text) < 700
    assert model.what_did_i_learn()["events"] == []


def test_a_goal_is_moved_under_another_and_out_again(model):
    whole, part = (model.set_goal(description=one)["id"] for one in ("Ship", "Test"))
    assert model.revise_goal(id=part, parent=whole)["goals"][0]["parent"] == whole
    assert "parent" not in model.revise_goal(id=part, parent="none")["goals"][0]


def test_arguments_are_read_as_a_model_means_them(model):
    stored = model.observe(
        text="Ana's Greek is fluent",
        facts='[["Ana", "speaks", "Greek"]]',
        metadata='{"room": 4}',
        speaker="",
        at=None,
    )
    assert column(stored["stated"], "fact") == ["Ana speaks Greek"]
    assert model.observe(text="I live in Lisbon", facts=[])["stated"]
    none = {"subject": "Ana", "predicate": "owns", "object": "", "negated": True, "valid_to": ""}
    assert model.observe(text="Ana owns nothing", facts=none)["stated"]
    assert len(model.recall(cue="Greek", k="5", where={"room": 4})["matches"]) == 1
    assert model.set_goal(description="Ship", criteria="[x] ok")["goals"][0]["criteria"] == [
        "[x] ok"
    ]


def test_a_change_is_told_and_recalled(model):
    old = model.observe(text="I live in Lisbon", at="2025-01-05")["id"]
    moved = model.observe(text="I moved to Berlin", at="2025-04-01")
    assert column(moved["superseded"], "episode_id") == [old]
    first, second = model.recall(cue="Where do I live?")["matches"]
    assert (first["text"], second["superseded"]) == ("I moved to Berlin", True)
    assert column(
        model.recall(cue="Where do I live?", as_of="2025-03-01")["matches"], "episode_id"
    ) == [old]
    new = model.supersede(id=moved["id"], text="I moved to Bonn", reason="misheard")["id"]
    assert model.get(id=moved["id"])["superseded_by"] == new
    assert column(model.what_about(name="me")["facts"], "fact") == ["user lives_in Bonn"]
    assert model.recall(cue="What is my blood type?")["low_confidence"]
    assert model.text.startswith("Probably not known")


def test_goals_beliefs_procedures_and_pins_come_back_in_a_recall(model):
    seen = model.observe(text="The release failed on the signing step")["id"]
    goal = model.set_goal(description="Cut the release", deadline="2020-01-01")["id"]
    belief = model.assert_belief(claim="The release key has expired", evidence=[seen])["id"]
    model.add_procedure(name="release", trigger="cutting a release", steps=["tag", "sign"])
    assert model.record_run(name="release", succeeded=False)["failures"] == 1
    model.pin(name="style", text="Be brief")
    found = model.recall(cue="cutting a release with an expired key")
    assert found["active_goals"][0]["overdue"]
    assert column(found["beliefs"], "id") == [belief]
    assert found["procedures"] == model.procedures(situation="cut a release")["procedures"] != []
    assert column(found["pins"]) == ["Be brief"]
    assert model.get(id=belief)["records"][0]["evidence"] == [seen]

    assert "deadline" not in model.revise_goal(id=goal, deadline="none")["goals"][0]
    model.revise_goal(id=goal, state="completed")
    model.revise_belief(id=belief, withdraw=True)
    model.pin(name="style", remove=True)
    assert model.goals()["goals"] == model.what_do_i_believe()["beliefs"] == []
    assert model.resume()["pins"] == []
    assert column(model.goals(state="all")["goals"], "id") == [goal]


def test_where_did_i_leave_off_after_a_captured_session(db, model):
    db.sessions.start("monday", goal="Add CSV import")
    db.observe("The parser is written. We still need to handle quoted commas.", session_id="monday")
    db.sessions.end("monday", files=["importer.py"])
    db.sessions.start("today")
    left = model.resume()
    assert (left["goal"], left["files"]) == ("Add CSV import", ["importer.py"])
    assert left["open_ends"] == ["We still need to handle quoted commas."]
    assert all(part in model.text for part in ("Add CSV import", "importer.py", "quoted commas"))
    db.observe("Good morning", session_id="today")
    after_a_greeting = model.resume()
    assert after_a_greeting["open_ends"] == left["open_ends"]
    assert column(after_a_greeting["latest_episodes"]) == ["Good morning"]
    db.sessions.touch("today", files=["exporter.py"])
    assert column(model.resume()["other_sessions"], "goal") == ["Add CSV import"]
    assert "resume another" in model.text


@pytest.mark.parametrize("noted", [{}, {"open_ends": ["docs"]}, {"outcome": "half done"}])
def test_a_saved_session_is_never_too_slight_to_resume(model, noted):
    model.save_session(goal="CSV import", files=["a.py"])
    model.save_session(goal="Rename levy", **noted)
    assert model.resume()["goal"] == "Rename levy"


def test_known_at_shows_the_store_as_it_was(model):
    model.observe(text="Ana lives in Lisbon")
    assert model.recall(cue="Ana", known_at="2020-01-01")["matches"] == []
    assert model.what_about(name="Ana", known_at="2020-01-01")["episodes"] == []
    assert model.recall(cue="Ana", known_at="2999-01-01")["matches"]


def test_resume_leaves_out_what_bootstrap_stored(db, model):
    db.observe("Deploys are on Fridays")
    db.observe_many({"text": f"m{n}.py defines f", "source": "bootstrap"} for n in range(9))
    assert column(model.resume()["latest_episodes"]) == ["Deploys are on Fridays"]


def test_resume_in_a_project_whose_only_sessions_are_shared(db, connect):
    db.observe("Good morning", session_id="today")
    left = connect(namespace="site", read_namespaces=("default",)).resume()
    assert column(left["other_sessions"], "session_id") == ["today"]


def test_where_did_i_leave_off_with_no_hooks(connect):
    earlier, later = connect(), connect()
    earlier.observe(text="The sample files are in /srv/samples")
    assert column(later.resume()["latest_episodes"]) == ["The sample files are in /srv/samples"]
    to_do = ["tests", "Handle a BOM. Then UTF-16.", *(f"port module {n}" for n in range(8))]
    id = earlier.save_session(goal="CSV import", open_ends=to_do, files=["a.py"])["session_id"]
    left = later.resume()
    assert (left["goal"], left["open_ends"], left["files"]) == ("CSV import", to_do, ["a.py"])
    for still_to_do in (["tests"], [], ["docs"]):
        earlier.observe(text="Another module is ported", session_id=id)
        earlier.save_session(goal="CSV import", open_ends=still_to_do, session_id=id)
        assert later.resume()["open_ends"] == still_to_do
    assert later.timeline(session_id=id)["entries"][0]["kind"] == "end"
    assert "lists the latest" in later.refused("resume", session_id="unknown")


def test_many_notes_fit_a_small_budget_and_the_rest_is_counted(db, model):
    db.observe_many(f"Note {n}: the boiler in flat {n} was serviced" for n in range(100))
    found = model.recall(cue="boiler serviced", k=100, token_budget=400)
    assert 0 < len(found["matches"]) == 100 - found["left_out"]["matches"]
    assert f"{found['left_out']['matches']} left out" in model.text
    assert max(estimate_tokens(model.text), estimate_tokens(json.dumps(found))) <= 400


@pytest.mark.parametrize("filler", ["The weather was mild again. ", '天气\x00"🙂\n'])
def test_a_long_text_gives_its_match_and_then_every_page(model, filler):
    text = filler * 300 + "\nThe spare key is under the blue pot."
    id = model.observe(text=text, metadata={f"k{n}": n for n in range(500)})["id"]
    (match,) = model.recall(cue="spare key", token_budget=400)["matches"]
    assert "under the blue pot" in match["text"]
    assert match["excerpt"]
    read, offset = "", 0
    while offset is not None:
        page = model.get(id=id, offset=offset, token_budget=400)
        assert estimate_tokens(model.text) <= 400
        read, offset = read + page["text"], page.get("next_offset")
    assert read == text


def test_paging_under_a_budget_misses_and_repeats_nothing(db, model):
    texts = [f"{n} " + "很长的🙂" * (n % 4 * 40) for n in range(12)]
    ids = db.observe_many({"text": text, "facts": []} for text in texts)
    listed, page = [], {"next_offset": 0}
    while "next_offset" in page:
        page = model.timeline(offset=page["next_offset"], token_budget=200)
        assert page["entries"]
        listed += column(page["entries"], "episode_id")
    assert listed == ids[::-1]
    heard, feed = [], {"cursor": 0, "more": True}
    while feed["more"]:
        feed = model.what_did_i_learn(after=feed["cursor"], token_budget=200)
        assert feed["events"]
        heard += column(feed["events"], "record_id")
    assert heard == ids


def test_the_feed_tells_of_other_writers(open_db, model):
    model.pin(name="style", text="Be brief")
    open_db(namespace="elsewhere").observe_many(f"noise {n}" for n in range(60))
    feed = model.what_did_i_learn()
    assert column(feed["events"], "kind") == ["pinned"]
    assert model.what_did_i_learn(after=feed["cursor"])["events"] == []
    open_db().observe("The gate code changed", facts=[])
    news = model.what_did_i_learn(after=feed["cursor"])["events"]
    assert column(news, "summary") == ["The gate code changed"]
    feed = model.what_did_i_learn()
    open_db().unlearn(ids=[news[0]["record_id"]], erase=True)  # which frees the latest cursor
    assert column(model.what_did_i_learn(after=feed["cursor"])["events"], "kind") == ["erased"]


def test_unlearning_is_previewed_and_undone(model):
    id = model.observe(text="Marta works at Norvik")["id"]
    assert column(model.unlearn(concept="Marta", dry_run=True)["preview"], "episode_id") == [id]
    gone = model.unlearn(concept="Marta", reason="she asked")
    assert (gone["counts"]["episodes"], gone["preview"]) == (1, [])
    assert model.recall(cue="Marta")["matches"] == []
    model.restore(audit_id=gone["audit_id"])
    assert model.get(id=id)["text"] == "Marta works at Norvik"
    assert model.consolidate()["episodes_seen"] == 1


def test_unlearning_owns_up_to_what_it_could_not_reach(db, connect):
    model = connect(namespace="project", read_namespaces=("default",))
    for writer in (db, model):
        writer.observe(text="Marta works at Norvik")
    assert "still names it" in model.unlearn(concept="Marta")["summary"]
    assert "still names it" not in connect().unlearn(concept="Marta")["summary"]


def test_erasure_and_paths_are_off_until_allowed(connect, tmp_path):
    usual, trusted = connect(), connect(USUAL | Right.ERASE | Right.PATHS)
    chat = tmp_path / "chat.jsonl"
    chat.write_text('{"text": "Marta works at Norvik"}\n')
    assert not {"erase", "import_from"} & usual.tools().keys()
    assert "operator" in usual.refused("import_from", path=str(chat))
    assert trusted.import_from(path=str(chat))["added"] == 1
    assert "unavailable" not in trusted.refused("import_from", path=str(tmp_path / "absent"))
    assert "operator" in usual.refused("erase", concept="Marta")
    assert 'no argument "erase"' in usual.refused("unlearn", concept="Marta", erase=True)
    usual.unlearn(concept="Marta")
    hidden = trusted.erase(concept="Marta", dry_run=True)
    assert (hidden["counts"]["episodes"], hidden["preview"]) == (1, [])
    audit_id = trusted.erase(concept="Marta")["audit_id"]
    assert "erasure" in trusted.refused("restore", audit_id=audit_id)


def test_a_reader_creates_nothing_and_recovers_once_there_is_a_store(connect, open_db, tmp_path):
    reader = connect(Right.READ, readonly=True)
    assert all(tool.annotations.read_only_hint for tool in reader.tools().values())
    assert "no store" in reader.refused("recall", cue="gate")
    assert not list(tmp_path.iterdir())
    open_db().observe("The gate code changed")
    assert column(reader.recall(cue="gate")["matches"]) == ["The gate code changed"]
    assert "not allowed" in reader.refused("observe", text="x")


def test_a_store_that_is_replaced_is_opened_again(model, tmp_path):
    model.observe(text="before")
    try:
        shutil.rmtree(tmp_path / "memory.agidb")
    except PermissionError:
        pytest.skip("this system keeps an open store from being removed")
    id = model.observe(text="after")["id"]
    with agidb.open(tmp_path / "memory.agidb", readonly=True) as db:
        assert [one.id for one in db.between()] == [id]


def test_a_bug_is_logged_and_the_server_goes_on(model, monkeypatch, caplog):
    monkeypatch.setattr(agidb.Engine, "goals", lambda *_: {}["private detail"])
    assert "private detail" not in model.refused("goals")
    assert "private detail" in caplog.text
    assert model.observe(text="still here")["id"]


def test_a_write_asks_about_what_it_may_replace(model):
    old = model.observe(text="I park on level 2", at="2025-01-10")["id"]
    stored = model.observe(text="I now park on level 5", at="2025-04-10")
    assert column(stored["may_replace"], "episode_id") == [old]
    assert "call supersede" in stored["summary"]
    found = model.recall(cue="Where do I park?")
    doubts = {one["episode_id"]: one.get("updated_by") for one in found["matches"]}
    assert doubts == {old: [stored["id"]], stored["id"]: None}
    model.dismiss_update(id=old, update_id=stored["id"])
    assert not any("updated_by" in one for one in model.recall(cue="Where do I park?")["matches"])


def test_the_agenda_and_a_recall_give_dates(model):
    model.observe(text="I have a dentist appointment on 4 March 2099", at="2025-02-10")
    model.observe(text="they pushed the dentist to the 18th", at="2025-02-11")
    model.observe(text="my interview is on friday", at="2025-03-10")
    [plan] = model.agenda()["plans"]
    assert plan["date"] == "2099-03-18"
    assert plan["moved_from"] == ["I have a dentist appointment on 4 March 2099"]
    reply = model.recall(cue="When is my interview at Vestas?", as_of="2025-10-14")
    assert "Today is Tue 2025-10-14." in reply["summary"]
    assert reply["matches"][0]["dates"] == {"friday": "2025-03-14, past"}
    assert reply["in_no_memory"] == ["Vestas"]
    reply = model.recall(cue="Which came first, the interview or the dentist appointment?")
    assert column(reply["matches"], "at") == sorted(column(reply["matches"], "at"))


def test_preferences_and_the_profile_reach_a_model(db, model):
    told = ["I work as a vet in Galway.", "Always answer in metric."]
    db.observe_many(told)
    assert column(model.recall(cue="Suggest a cake recipe")["preferences"]) == told[1:]
    assert column(model.recall(cue="What do you know about me?")["profile"]) == told
    assert column(model.resume()["profile"]) == told
    assert column(model.profile()["profile"], "section") == ["identity", "instruction"]
