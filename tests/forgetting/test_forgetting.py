"""Unlearning and restoring: what a request covers, what goes with it, and what is refused."""

import json

import pytest
from click.testing import CliRunner

import agidb
from agidb._encode.lexical import LexicalEncoder
from agidb._store.forgetting import reach, shadows
from agidb.cli import main


def texts(db):
    return [episode.text for episode in db.between()]


def test_a_source_goes_and_the_rest_stays(open_db):
    db, other = open_db(extractor=None), open_db(namespace="other")
    db.observe_many({"text": f"note {n}", "source": "crm"} for n in range(1234))
    db.observe("note from elsewhere", source="mail")
    other.observe("note of another namespace", source="crm")
    reader = open_db(readonly=True)
    assert len(reader.recall("note").matches) == 10

    report = db.unlearn(source="crm", reason="the contract ended")

    assert len(report.episodes) == report.counts["episodes"] == 1234
    assert [match.text for match in reader.recall("note 7").matches] == ["note from elsewhere"]
    assert texts(other) == ["note of another namespace"]
    with pytest.raises(agidb.NotFoundError):
        db.get(report.episodes[0])
    assert db.restore(report.audit_id).episodes == report.episodes
    assert reader.recall("note 777").matches[0].text == "note 777"


NAMED = {
    "Sarah Chen": (
        ["SARAH CHEN's desk", "sarah_chen", "sarah.chen@x.org", "getSarahChenId", "@sarahchen99",
         "Sárah\n Chén", "我和Sarah Chen吃饭", "a\0 Sarah Chen", "x" * 252 + "/Sarah-Chen",
         r"to:\nSarah Chen", "?q=Sarah%20Chen"],
        ["Sarah Cheney", "Chen met Sarah"],
    ),
    "malaga": (["Off to MÁLAGA", "Ma\u0301laga"], ["malagan"]),
    "Mark": (["mark's bike", "(Mark)"], ["marking", "Denmark", "marks"]),
    "Will": (
        ["Ask Will.", "Will likes tea", "will's bike", "will@x.org", "Café with Will"],
        ["I will go", "Größe will do", "Will you come?", "William"],
    ),
    "May": (["I met May"], ["it may rain", "May I?"]),
    "IT": (["Call IT"], ["It is late", "fix it"]),
    "Ed": (
        ["ed1990@x.org", "askEd", "Ed pushed 41ed9c07"],
        ["commit 41ed9c07", "0b9e1c52-ed41-4a6f-9d3b-7c2f5e8a1b04", "call_7Qx9kmEd4Tz2LpW8"],
    ),
    "41ed9c07": (["commit 41ed9c07"], ["commit 41ed9c071"]),
    "Don": (["don came"], ["I don't know"]),
    "oneil": (["O’Neil's idea", "o'neil"], ["Neil"]),
    "KLM": (["K.L.M. flew", "klm"], ["klms"]),
    "P-201": (["pump P201", "p-201 leaks"], ["P-2011", "P-207"]),
    "C++": (["I like c++"], ["Plan C"]),
    "张伟": (["明天张伟来"], ["张三很伟大"]),
    "Иван": (["ИВАН пришёл"], ["Иванов"]),
    "राम": (["राम आया"], ["रामायण"]),
    "100%_off": (["100% off"], ["1000 offers"]),
}  # fmt: skip


@pytest.mark.parametrize("name", NAMED)
def test_a_name_is_found_word_for_word_with_no_extractor(open_db, name):
    db, (naming, others) = open_db(extractor=None), NAMED[name]
    db.observe_many(naming + others)
    db.unlearn(concept=name, reason="test")
    assert texts(db) == others


def test_aliases_count_unless_they_are_ambiguous(db):
    said = ["Sarah Chen works at Norvik Bank", "sarah was late", "SC sent the deck"]
    db.observe_many({"text": text, "session_id": "s"} for text in said)
    db.concepts.add_alias("Sarah Chen", "SC")
    rehearsal = db.unlearn(concept="sc", reason="test", dry_run=True)
    assert (len(rehearsal.episodes), set(rehearsal.names)) == (3, {"sc", "Sarah Chen", "Sarah"})
    db.observe("Sarah Okafor lives in Lagos")
    db.unlearn(concept="Sarah Chen", reason="test")
    assert texts(db) == ["sarah was late", "Sarah Okafor lives in Lagos"]
    assert db.concepts.get("Sarah").name == "Sarah Okafor"


def test_a_guessed_alias_does_not_take_an_everyday_word(db):
    others = ["I paid the bill", "The cat sleeps"]
    said = ["Bill Okafor works at Central Atlantic Trust", "Bill called", "CAT called", *others]
    db.observe_many({"text": text, "session_id": "s"} for text in said)
    for name in ("Bill Okafor", "Central Atlantic Trust"):
        report = db.unlearn(concept=name, reason="test")
        assert len(report.episodes) == 2
        assert texts(db)[-2:] == others
        db.restore(report.audit_id)
    assert len(db.unlearn(concept="bill", reason="test").episodes) == 3


def test_a_type_is_not_a_name(db):
    db.observe("Sarah Chen works at Norvik Bank")
    assert db.concepts.get("Sarah Chen").type == "person"
    assert db.unlearn(concept="person", reason="test").episodes == ()


def test_the_user_is_a_concept_too(open_db):
    db = open_db(user="Marta")
    db.observe_many(["I live in Lisbon", {"text": "Hi", "speaker": "user"}, "marta is late"])
    db.observe("The user table is full; tell me more", speaker="Bob")
    assert len(db.unlearn(concept="me", reason="test").episodes) == 3
    assert len(texts(db)) == 1


def test_the_graph_says_what_goes_or_changes_and_why(open_db):
    db = open_db()
    old = db.observe("I live in Lisbon", source="diary")
    new = db.supersede(old, "I live in Berlin")
    only = db.assert_belief("Rents are high", confidence=0.8, evidence=[new])
    both = db.assert_belief("Cities suit me", confidence=0.8, evidence=[old, new])
    fact = db.facts.changes(new).stated[0].id

    report = open_db(readonly=True).unlearn(ids=[new], reason="test", dry_run=True)

    assert {(edge.id, edge.effect, edge.because_of) for edge in report.graph} == {
        (new, "removed", None),
        (fact, "removed", new),
        (only, "removed", new),
        (both, "changed", new),
        (old, "changed", new),
    }
    assert (report.audit_id, len(texts(db)), list(db.audit.entries())) == (None, 2, [])
    report = db.unlearn(ids=[new], reason="test")
    assert (report.beliefs, report.changed_beliefs, report.facts) == ((only,), (both,), (fact,))
    assert [(one.id, one.confidence) for one in db.what_do_i_believe()] == [(both, 0.4)]
    assert [one.object for one in db.facts.find("me")] == ["Lisbon"]


def test_a_belief_returns_with_the_first_of_its_evidence(db):
    ids = db.observe_many(["It rained", "The street is wet"])
    belief = db.assert_belief("The weather is bad", confidence=0.8, evidence=ids)
    first, second = (db.unlearn(ids=[id], reason="test") for id in ids)
    assert (first.beliefs, second.beliefs) == ((), (belief,))
    db.restore(first.audit_id)
    assert db.get(belief).evidence == (ids[0],)


def test_a_chain_of_versions_closes_and_opens(db):
    a = db.observe("The code is 1111")
    b = db.supersede(a, "The code is 2222")
    c = db.supersede(b, "The code is 3333", reason="monthly")
    middle = db.unlearn(ids=[b], reason="test")
    assert (db.get(a).superseded_by, db.get(c).supersedes) == (c, a)
    last = db.unlearn(ids=[c], reason="test")
    d = db.supersede(a, "The code is 4444")
    for report in (last, middle):
        db.restore(report.audit_id)
    assert [db.get(id).superseded_by for id in (a, b, c, d)] == [b, c, d, None]


def test_a_record_returns_only_when_no_unlearning_covers_it(db):
    db.observe_many({"text": text, "source": "mail"} for text in ("Bob is ill", "It rains"))
    by_source = db.unlearn(source="mail", reason="test")
    by_name = db.unlearn(concept="Bob", reason="test")
    assert db.restore(by_source.audit_id).still_forgotten == 1
    assert texts(db) == ["It rains"]
    db.restore(by_name.audit_id)
    assert texts(db) == ["Bob is ill", "It rains"]


def test_a_retraction_stands_without_its_reason(db):
    fact = db.facts.changes(db.observe("Bob lives in Oslo")).stated[0].id
    db.facts.retract(fact, reason="Carla denied it")
    report = db.unlearn(concept="Carla", reason="test")
    assert (db.get(fact).retraction, db.facts.find()) == ("[forgotten]", [])
    db.restore(report.audit_id)
    assert db.get(fact).retraction == "Carla denied it"


def test_a_key_can_be_used_again_and_keeps_its_new_episode(db):
    old = db.observe("first", key="k", speaker="Ana", session_id="s")
    report = db.unlearn(ids=[old], reason="test")
    new = db.observe("second", key="k", speaker="Ana", session_id="s")
    db.restore(report.audit_id)
    assert [(e.id, e.key, e.speaker) for e in db.between()] == [
        (old, None, "Ana"),
        (new, "k", "Ana"),
    ]
    assert db.check().ok


def test_derived_records_stand_for_their_episodes(db):
    said = [db.observe("The office closes at six", source=f"s{n}") for n in range(5)]
    db.consolidate()
    (formed,) = db.what_do_i_believe()
    (atom,) = db.recall("office closes").semantic_atoms
    hedged = db.observe("I think Bob likes Thai food")
    stated = db.recall("Thai food").beliefs[0]
    twice = db.observe_many(["I live in Lisbon", "Yes, I live in Lisbon"])
    fact = db.facts.find("me", "lives in")[0]
    for record, episodes in ((formed, said), (atom, said), (stated, [hedged]), (fact, twice)):
        assert db.unlearn(ids=[record.id], reason="test", dry_run=True).episodes == tuple(episodes)
    report = db.unlearn(ids=said[-1:], reason="test")
    assert report.atoms == (atom.id,)
    assert formed.id not in [belief.id for belief in db.what_do_i_believe()]


def test_records_of_every_kind_go_by_id_and_come_back(db):
    db.observe("Bees swarm in May")
    ids = [
        db.set_goal("Keep bees"),
        db.assert_belief("Honey is good", confidence=0.6),
        db.procedures.add("harvest", trigger="autumn", steps=["smoke", "lift"]),
        db.pins.set("hive", "North field"),
        db.sense("A swarm passed").id,
        db.recall("bees", trace=True).attention_trace.id,
    ]
    before = list(map(db.get, ids))
    report = db.unlearn(ids=[*ids, db.sessions.start()], reason="test")
    for id in ids:
        with pytest.raises(agidb.NotFoundError):
            db.get(id)
    assert report.counts["sessions"] == 1
    db.restore(report.audit_id)
    assert list(map(db.get, ids)) == before


def test_a_trace_goes_with_its_candidates_in_any_namespace(open_db):
    team, me = open_db(namespace="team"), open_db(namespace="me", read_namespaces=["team"])
    shared = team.observe("Bees swarm in May")
    trace = me.recall("swarm", trace=True).attention_trace.id
    me.observe("A write, which saves the trace")
    with pytest.raises(agidb.NotFoundError, match=shared):
        me.unlearn(ids=[shared], reason="not mine")
    team.unlearn(ids=[shared], reason="test")
    with pytest.raises(agidb.NotFoundError):
        me.attention_trace(trace)


@pytest.mark.parametrize(
    "target",
    [
        {},
        {"concept": ""},
        {"concept": "%…"},
        {"concept": "a" * 257},
        {"source": " "},
        {"session_id": 7},
        {"ids": []},
        {"ids": 7},
        {"ids": ["ep_0"]},
        {"concept": "Bob", "source": "mail"},
        {"concept": "Bob", "erase": "no"},
        {"concept": "Bob", "reason": ""},
    ],
)
def test_a_bad_request_changes_nothing(db, target):
    db.observe("Bob is ill", source="mail")
    with pytest.raises(agidb.Error):
        db.unlearn(**{"reason": "test", **target})
    assert (texts(db), list(db.audit.entries())) == (["Bob is ill"], [])


def test_what_cannot_be_restored_says_why(db):
    once = db.unlearn(ids=[db.observe("one")], reason="test").audit_id
    db.restore(once)
    erased = db.unlearn(ids=[db.observe("two")], reason="test", erase=True).audit_id
    for id, why in ((once, "already"), (erased, "an erasure"), ("au_0", "no unlearning")):
        with pytest.raises(agidb.Error, match=why):
            db.restore(id)


def test_the_audit_and_the_events_keep_no_name(db):
    db.observe("Bob is ill", source="bob-mail.txt")
    db.unlearn(source="bob-mail.txt", reason="Bob-Mail.txt came by mistake")
    db.unlearn(concept="Bob", reason="asked by BÖB and by askBobNow")
    reasons = [entry.reason for entry in db.audit.entries()]
    assert reasons == ["[forgotten] came by mistake", "[forgotten]"]
    assert "bob" not in repr(list(db.what_did_i_learn())).lower()


# Each is derived again, or holds none of what was told.
NOT_MOVED = {
    *("state", "settings", "spaces", "audit", "consolidated", "sqlite_sequence"),
    *("terms", "postings", "spellings", "concepts", "supersessions"),
    *("unlearnings", "holds", "dead_slots", "pending_erasures", "tombstones", "retention_periods"),
    *("calibrations", "judged", "unlearning_origins", "restores", "tombstone_causes"),
    *("shared_retention", "lagging_writes"),
}
# Text that the store makes up itself, or that repeats a searched column.
NOT_SEARCHED = {"id", "kind", "state", "step", "list", "extractor", "first_word", "signals"} | {
    *("claims.subject_key", "claims.relation", "claims.object_key", "claims.head"),
    *("beliefs.trigger", "failed_extractions.error", "trace_notes.name"),
    *("media.sha256", "percepts.role", "percepts.encoder", "frames.senses"),
    *("trace_candidates.episode_id", "trace_candidates.rejected", "verdicts.claim"),
    *("unextracted.user", "unextracted.timezone"),
}


def test_every_table_is_moved_and_every_text_is_searched(db):
    with db._context.read() as snapshot:
        tables = set(snapshot.column("SELECT name FROM sqlite_schema WHERE type = 'table'"))
        columns = "SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'"
        worded = {(table, name) for table in tables for name in snapshot.column(columns, table)}
    moved = {*shadows.PARENTS, "sessions", "speakers", "mentioned_times"}
    shadowed = {shadows.SHADOW + table for table in (*moved, "retractions", "reasons")}
    assert tables == moved | shadowed | NOT_MOVED
    searched = {(one.table, name) for one in reach.TEXT_COLUMNS for name in one.columns.split(", ")}
    unsearched = {(table, name) for table, name in worded - searched if table in moved}
    assert not [pair for pair in unsearched if not {pair[1], ".".join(pair)} & NOT_SEARCHED]


def test_the_commands(db):
    def run(*words, status=0):
        result = CliRunner().invoke(main, ["--db", str(db.path), *words])
        assert result.exit_code == status, result.output
        return result.output

    db.observe("Bob lives in Oslo. \x1b[2J", session_id="s1")
    graph = run("unlearn", "--concept", "bob", "--dry-run")
    assert "Bob lives in Oslo. \\x1b[2J" in graph
    assert "Would unlearn 1 episode, 1 fact." in graph
    assert "--reason" in run("unlearn", "--concept", "bob", status=2)
    assert "exactly one" in run("unlearn", "--reason", "why", status=2)
    audit_id = json.loads(run("unlearn", "--session", "s1", "--reason", "x", "--json"))["audit_id"]
    assert "Restored 1 episode" in run("restore", audit_id)
    assert "90 days" in run("retention", "set", "90") == run("retention", "show")
    assert "Erased nothing" in run("retention", "enforce")
    assert "for good" in run("retention", "clear")
    assert "--namespace" in run("retention", "erase-namespace", "--reason", "x", status=2)
    erased = run("retention", "erase-namespace", "--namespace", "default", "--reason", "x")
    assert "Erased 1 episode" in erased
    assert "Git history" in erased


def command(db, *words):
    return CliRunner().invoke(main, ["--db", str(db.path), *words])


@pytest.mark.parametrize(
    ("reason", "kept"),
    [
        ("Ines Varga asked", "[forgotten] asked"),
        ("asked by ines.v@example.org and Norvik", "asked by [forgotten] and Norvik"),
        ("Tamsin asked", "[forgotten] asked"),
        ("The GDPR ticket of Bob", "The GDPR ticket of Bob"),
        ("The GDPR requests of Bob", "The GDPR [forgotten] of Bob"),
    ],
)
def test_the_audit_keeps_no_name_that_only_the_records_had(db, reason, kept):
    db.observe("Ines works at Norvik")
    id = db.observe(
        "The request: Ines Varga left Norvik, says ines.v@example.org", speaker="Tamsin"
    )
    db.unlearn(ids=[id], reason=reason, erase=True)
    assert db.audit.entries()[-1].reason == kept


@pytest.mark.parametrize("erase", [False, True])
@pytest.mark.parametrize("how", ["ids", "source", "session_id", "concept", "namespace"])
@pytest.mark.parametrize(
    ("text", "reason", "kept"),
    [
        ("use hunter2xyz", "drop hunter2xyz, please", "drop [forgotten], please"),
        ("use p@ss!word", "drop (p@ss!word)", "drop ([forgotten])"),
        ("has leukaemia", "the user's Leukaemia is private", "the user's [forgotten] is private"),
        ("card 4111 1111 1111 1111", "drop 4111111111111111", "drop [forgotten]"),
        ("tel 5550142", "drop 555-0142 now", "drop [forgotten] now"),
        ("pin 4417", "a chat had 4417", "a chat had [forgotten]"),
        ("is ill", "drop password: swordfish9", "drop password: [secret]"),
    ],
)
def test_the_audit_keeps_no_word_that_goes(db, how, erase, text, reason, kept):
    labels = {"source": "mail", "session_id": "s1", "speaker": "user"}
    id = db.observe(f"Zorblat {text}", **labels)
    if how == "namespace":
        report = db.retention.erase_namespace(reason=reason.replace("user", "owner"))
        kept = kept.replace("user", "owner")
    else:
        db.observe("The hunter has 2 xyz; pass the word", speaker="user")
        target = {how: (labels | {"ids": [id], "concept": "Zorblat"})[how]}
        assert db.unlearn(**target, reason=reason, dry_run=True).reason == kept
        report = db.unlearn(**target, reason=reason, erase=erase)
    assert db.audit.entries()[-1].reason == report.reason == kept


def test_no_namespace_logs_a_word_that_another_held(open_db):
    db, work = open_db(), open_db(namespace="work")
    db.observe("It rains"), work.observe("Tamsin is ill", source="mail")
    command(db, "unlearn", "--source", "mail", "--reason", "Tamsin asked", "--all-namespaces")
    assert [one.audit.entries()[-1].reason for one in (db, work)] == ["[forgotten] asked"] * 2


def test_other_namespaces_are_named_and_can_be_covered(open_db):
    db, work, old = open_db(), open_db(namespace="work"), open_db(namespace="old")
    work.observe("Bob is ill")
    hidden = old.unlearn(ids=[old.observe("Bob is away")]).audit_id
    assert db.unlearn(concept="Bob", dry_run=True).other_namespaces == ("old", "work")
    words = ["unlearn", "--concept", "Bob", "--reason", "asked", "--erase"]
    assert "(old, work); add --all-namespaces" in command(db, *words).output
    assert command(db, *words, "--all-namespaces", "--namespace", "work").exit_code == 2
    reports = json.loads(command(db, *words, "--all-namespaces", "--json").output)
    assert [len(one["episodes"]) for one in reports.values()] == [0, 1, 1]
    with pytest.raises(agidb.ConflictError):
        old.restore(hidden)
    typo = command(db, "audit", "--verify", "--namespace", "wrok")
    assert (typo.exit_code, "no namespace 'wrok'" in typo.output) == (1, True)


def test_forgetting_needs_no_encoder(open_db, tmp_path):
    class Own:
        name, dimensions = "own", 64
        encode = LexicalEncoder(64).encode

    db = open_db(encoder=Own())
    db.observe_many(["Bob lives in Oslo", "It rains"])
    for words in (
        ["unlearn", "--concept", "Bob", "--reason", "asked", "--erase"],
        ["retention", "enforce"],
        ["audit"],
        ["export", str(tmp_path / "all.jsonl")],
        ["backup", str(tmp_path / "copy"), "--encoder", "none"],
    ):
        assert (result := command(db, *words)).exit_code == 0, result.output
    with pytest.raises(agidb.EncoderError, match="needs the store's encoder"):
        open_db(encoder="none").observe("More")
    with pytest.raises(agidb.StoreError, match="no store"):
        open_db("new", encoder="none")
    assert texts(db) == ["It rains"]


def test_restore_says_how_a_backup_is_restored(db):
    assert "A backup is a store" in command(db, "restore", str(db.path)).output
    with pytest.raises(agidb.NotFoundError, match="A backup is a store"):
        db.restore("backups/monday.agidb")


def test_a_lexical_store_works_as_ever_without_a_model(db, open_db):
    id = open_db(encoder="none").observe("It rains")
    assert db.recall("rains").matches[0].episode_id == id


def test_an_assistant_is_told_only_of_namespaces_that_it_reads(open_db):
    from agidb.mcp.tools.unlearn import _forget

    for name in ("team", "secret"):
        open_db(namespace=name).observe("Bob is ill")
    db = open_db(read_namespaces=["team"])
    reply = str(_forget(db, {"concept": "Bob"}, None, dry_run=True, for_good=True))
    assert ("Not searched: team" in reply, "secret" in reply) == (True, False)
