"""Machine credentials on every way into a store. They are made up, and put together here."""

import asyncio
import json
import re
import shlex
import warnings

import import_samples as samples
import pytest
from assistants import run
from mcp_clients import blocking, remote, serving
from media_samples import picture, tone, toys, wav

import agidb
from agidb.extractors import Extraction
from agidb.integrations.langgraph import AgidbStore
from agidb.integrations.mem0 import Memory
from agidb.integrations.openai_agents import AgidbSession
from agidb.mcp.tokens import Tokens

pytestmark = pytest.mark.filterwarnings("ignore::agidb.SecretWarning")

TAIL = "q7Zx9Kw2Vb5Nm8Lp3Jh6Gf1Ds4Tr0Yc2Xu5W"
KEY, OTHER_KEY = "ghp_" + TAIL, "ghp_" + TAIL + "b"
URL = "postgres://ana:" + "zebrafinch" + "@db.example.com/shop"
PEM_TYPE = "RSA PRIVATE " + "KEY-----"
PEM = f"-----BEGIN {PEM_TYPE}\nProc-Type: 4,ENCRYPTED\n\n{TAIL}\n\n{TAIL}\n-----END {PEM_TYPE}"
TEXT = f"I deploy with {KEY} to {URL}"
MASKED = "I deploy with [secret] to postgres://ana:[secret]@db.example.com/shop"
ORIGIN = {"source": URL, "session_id": KEY, "trace_id": KEY}
SIGNS = re.compile(f"(?i){TAIL[:8]}|{TAIL[-8:]}|zebrafin")


def leaks(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [path.name for path in files if SIGNS.search(path.read_bytes().decode("latin-1"))]


def a_fact(db):
    return db.facts.changes(db.observe("A note", facts=[("Ana", "uses", "Git")])).stated[0].id


def a_procedure(db):
    return db.procedures.add("ship", trigger="a release", steps=["tag it"])


def a_session(db):
    return db.sessions.start("today")


EPISODE = {"speaker": KEY, "metadata": {KEY: [{"url": URL}], "Authorization": f"Basic {TAIL}"}}
WAYS = {
    "observe": lambda db: db.observe(TEXT, key=KEY, **EPISODE, **ORIGIN),
    "facts": lambda db: db.observe("A note", facts=[(KEY, KEY, URL)]),
    "observe_many": lambda db: db.observe_many([TEXT, {"text": PEM, **EPISODE}]),
    "supersede": lambda db: db.supersede(db.observe("Old"), TEXT, reason=TEXT, metadata={"a": KEY}),
    "sense": lambda db: db.sense(TEXT, **EPISODE, **ORIGIN),
    "caption": lambda db: db.observe_multimodal(TEXT, image=picture(1), **ORIGIN),
    "transcript": lambda db: db.observe_multimodal(audio=wav(tone(1))),
    "sense media": lambda db: db.sense(TEXT, audio=wav(tone(1)), **ORIGIN),
    "goal": lambda db: db.set_goal(TEXT, criteria=[TEXT], **ORIGIN),
    "goal revision": lambda db: db.revise_goal(
        db.set_goal("Ship"), description=TEXT, criteria=TEXT, reason=TEXT, **ORIGIN
    ),
    "belief": lambda db: db.assert_belief(TEXT, **ORIGIN),
    "belief revision": lambda db: db.revise_belief(
        db.assert_belief("It works"), confidence=0.2, reason=TEXT, **ORIGIN
    ),
    "procedure": lambda db: db.procedures.add(
        KEY, trigger=TEXT, steps=[TEXT], preconditions=[TEXT], reason=TEXT, **ORIGIN
    ),
    "run": lambda db: db.procedures.record_run(
        a_procedure(db),
        succeeded=True,
        trace=[TEXT, *filter(None, PEM.split("\n"))],
        note=TEXT,
        **ORIGIN,
    ),
    "retirement": lambda db: db.procedures.retire(a_procedure(db), reason=TEXT),
    "pin": lambda db: db.pins.set(KEY, TEXT, **ORIGIN),
    "session": lambda db: db.sessions.start(KEY, goal=TEXT),
    "touch": lambda db: db.sessions.touch(a_session(db), files=[URL], commits=[TEXT]),
    "session end": lambda db: db.sessions.end(a_session(db), outcome=TEXT, files=[URL]),
    "retraction": lambda db: db.facts.retract(a_fact(db), reason=TEXT),
    "correction": lambda db: db.facts.correct(a_fact(db), reason=TEXT, object=KEY),
    "trace": lambda db: db.recall(TEXT, trace=True),
    "predicate": lambda db: db.facts.register_predicate(KEY, wordings=[TEXT], ended_by_not=[KEY]),
    "type": lambda db: db.concepts.set_type(KEY, URL),
    "alias": lambda db: db.concepts.add_alias(URL, KEY),
}
WITHOUT_IDS = ("predicate", "type", "alias")


@pytest.mark.parametrize("way", WAYS)
def test_each_call_masks_and_warns_once(open_db, way):
    db = open_db(media=toys({1: TEXT}))
    with pytest.warns(agidb.SecretWarning) as warned:
        WAYS[way](db)
    assert [one.filename for one in warned] == [__file__]
    assert not SIGNS.search(str(warned[0].message))
    db.consolidate()
    assert db.doctor().ok
    db.close()
    assert leaks(db.path) == []


def secrets_finding(db):
    return next(one for one in db.doctor().findings if one.name == "secrets")


@pytest.mark.parametrize("way", WAYS)
def test_doctor_finds_what_was_kept_and_its_command_erases_it(open_db, way):
    with open_db(secrets="keep", namespace="my work", media=toys({1: TEXT})) as kept:
        bystander = kept.observe("The gate code is 4471")
        WAYS[way](kept)
        assert kept.doctor().ok
    assert leaks(kept.path)
    with open_db() as db:
        (problem,) = secrets_finding(db).problems
    assert not SIGNS.search(problem)
    _, *command = shlex.split(problem.split("`")[1])
    for name in (KEY, URL) if way in WITHOUT_IDS else [None]:
        run(*(name if word == "NAME" else word for word in command))
    with open_db(namespace="my work") as db:
        assert secrets_finding(db).ok
        assert db.get(bystander)
    assert leaks(db.path) == []


def test_doctor_finds_them_in_what_can_be_restored(open_db):
    kept = open_db(secrets="keep")
    kept.unlearn(ids=[id := kept.observe(TEXT)], reason="tidying")
    assert id in secrets_finding(open_db()).problems[0]


def test_what_a_person_tells_it_is_kept(db):
    text = "The gate code is 4471, and the wifi password is sunflower22"
    with warnings.catch_warnings(action="error"):
        episode = db.get(db.observe(text, metadata={"password": "sunflower22"}))
    assert (episode.text, episode.metadata) == (text, {"password": "sunflower22"})


def test_a_wrong_choice_is_refused_and_leaves_no_store(open_db, tmp_path):
    with pytest.raises(agidb.InputError, match='"mask" or "keep"'):
        open_db(secrets=False)
    assert not list(tmp_path.iterdir())


def test_no_encoder_or_extractor_sees_one(open_db):
    seen = []

    class Extractor:
        name = "spy"

        def extract(self, utterance):
            seen.append(utterance.text)
            return Extraction()

    encoder = agidb.models.encoder("lexical")

    class Encoder:
        name, dimensions = "spy", encoder.dimensions

        def encode(self, *given):
            seen.append(repr(given))
            return encoder.encode(*given)

    db = open_db(encoder=Encoder(), extractor=Extractor())
    for way in ("observe", "sense", "goal", "belief", "procedure"):
        WAYS[way](db)
    for ask in (db.recall, db.what_do_i_believe, db.procedures.find):
        ask(TEXT)
    assert MASKED in seen
    assert not SIGNS.search(" ".join(seen))


@pytest.mark.parametrize("first", ["mask", "keep"])
@pytest.mark.parametrize("key", ["k1", KEY])
def test_a_key_is_stored_once(open_db, first, key):
    id = open_db(secrets=first).observe(TEXT, key=key, **EPISODE)
    db = open_db()
    assert db.observe(TEXT, key=key, **EPISODE) == id
    with pytest.raises(agidb.ConflictError):
        db.observe(TEXT + " now", key=key, **EPISODE)


def test_masked_labels_stay_apart_and_are_found_as_given(db):
    mine, other = (
        db.observe("Tea", session_id=one, source=one, key=one, metadata={"by": one})
        for one in (KEY, OTHER_KEY)
    )
    assert [one.id for one in db.between(session_id=KEY)] == [mine]
    assert [one.episode_id for one in db.recall("tea", where={"by": KEY}).matches] == [mine]
    db.sessions.end(KEY, outcome="Done")
    assert db.sessions.get(KEY).episodes == 1
    db.pins.set(KEY, "A pin")
    assert db.pins.get(KEY).text == "A pin"
    assert db.unlearn(source=OTHER_KEY, reason="tidying").episodes == (other,)


def test_a_text_that_its_masks_take_over_the_limit_is_refused(db):
    """Or an export of it could not be imported."""
    with pytest.raises(agidb.LimitError):
        db.pins.set("urls", "a://b:c@d " * 1600)


def test_exports_and_sync_lose_nothing(open_db, tmp_path):
    kept = open_db("kept", secrets="keep")
    id, pin = kept.observe(TEXT, **ORIGIN), kept.pins.set("deploy", TEXT)
    kept.export(tmp_path / "all.jsonl")
    kept.sync(tmp_path / "vault")
    imported, synced = open_db("imported"), open_db("synced")
    assert imported.import_from(tmp_path / "all.jsonl").masked == 0
    synced.sync(tmp_path / "vault")
    assert {db.get(one).text for db in (imported, synced) for one in (id, pin)} == {TEXT}


FILES = {
    "chatgpt.json": json.dumps([samples.chatgpt(title=KEY)]).replace("I live in Lisbon", TEXT),
    "claude.json": json.dumps([samples.claude_ai()]).replace("I live in Lisbon", TEXT),
    "transcript.jsonl": samples.lines(samples.claude_code(TEXT)),
    "memory.jsonl": samples.lines(samples.mcp_memory(TEXT)),
    "mem0.json": samples.mem0(TEXT),
    "vault.jsonl": samples.lines([samples.observation("g1", TEXT), samples.edge(target=KEY)]),
    "locomo.json": {"conversation": {"session_1": [{"speaker": "Ana", "text": TEXT}]}},
    "chat.jsonl": samples.lines([{"text": TEXT, **EPISODE, **ORIGIN}, {"text": TEXT}]),
    "keyed.jsonl": samples.lines([{"text": TEXT, "key": KEY, "facts": [["Ana", "has", KEY]]}]),
    "chat.csv": f"speaker,text\nAna,{TEXT}\n",
    "notes.md": f"# Deploying to {URL}\n\n{TEXT}\n\n{PEM}\n\nThat is all",
}


@pytest.mark.parametrize("name", FILES)
def test_an_import_masks_and_counts(db, tmp_path, name):
    path = samples.save(tmp_path / name, FILES[name])
    with warnings.catch_warnings(action="error"):
        foreseen = db.import_from(path, dry_run=True)
    with pytest.warns(agidb.SecretWarning) as warned:
        report = db.import_from(path)
    assert len(warned) == 1
    assert (report.added, report.masked) == (foreseen.added, foreseen.masked)
    assert report.masked >= 2
    db.close()
    assert leaks(db.path) == []


@pytest.mark.parametrize("first", ["mask", "keep"])
@pytest.mark.parametrize("name", FILES)
def test_importing_again_adds_nothing(open_db, tmp_path, name, first):
    path = samples.save(tmp_path / name, FILES[name])
    added = open_db(secrets=first).import_from(path).added
    again = open_db().import_from(path)
    assert (again.added, again.superseded, again.already_stored, again.masked) == (0, 0, added, 0)


def test_a_file_whose_key_was_rotated_adds_nothing(db, tmp_path):
    samples.saved_and_imported(db, tmp_path, TEXT, "notes.md")
    samples.saved_and_imported(db, tmp_path, TEXT.replace(KEY, OTHER_KEY), "notes.md")
    assert [one.text for one in db.between()] == [MASKED]


@pytest.mark.parametrize("padding", [0, *range(14_950, 15_000, 10), 19_970])
def test_langgraph_values_are_masked_whole_and_still_parse(db, padding):
    """Wherever the parts and the searched text are cut."""
    store, filler = AgidbStore(db), "x " * (padding // 2)
    # As JSON, but not as the strings that it holds, this looks like a password in a URL.
    value = {"a": f"{filler}{TEXT}", "b": filler * 2, "c": "http://a:b\nc@d", "n": [1, None]}
    with pytest.warns(agidb.SecretWarning, match="masked 3 "):
        store.put(("users",), KEY, value)
    store.put(("users",), OTHER_KEY, {"a": "Another"})
    found = store.get(("users",), KEY).value
    assert re.sub(r"secret-\w+", "secret", found["a"]) == filler + MASKED
    assert found | {"a": ""} == value | {"a": ""}
    assert db.doctor().ok
    db.close()
    assert leaks(db.path) == []


@pytest.mark.parametrize("secrets", ["mask", "keep"])
def test_agents_items_are_masked_and_their_arguments_still_parse(open_db, secrets):
    db = open_db(secrets=secrets)
    session = AgidbSession(KEY, db)
    arguments = json.dumps({"url": URL, "pem": PEM, "headers": {"Authorization": f"Basic {TAIL}"}})
    call = {"type": "function_call", "name": "deploy", "arguments": arguments}
    items = [{"role": "user", "content": "x " * 20_000 + TEXT}, call]
    asyncio.run(session.add_items(items))
    found = asyncio.run(session.get_items())
    assert json.loads(found[1]["arguments"]).keys() == {"url", "pem", "headers"}
    db.close()
    assert (found == items) == bool(leaks(db.path)) == (secrets == "keep")


def test_mem0_masks_and_keeps_users_apart(db):
    memory = Memory(db=db)
    (added,) = memory.add(TEXT, user_id=KEY, metadata={"url": URL})["results"]
    assert added["memory"] == memory.get(added["id"])["memory"] == MASKED
    assert memory.add(TEXT, user_id=KEY, metadata={"url": URL})["results"] == []
    memory.update(added["id"], f"{TEXT} now")
    assert len(memory.search("deploy", user_id=KEY)["results"]) == 1
    assert memory.get_all(user_id=OTHER_KEY)["results"] == []
    db.close()
    assert leaks(db.path) == []


def test_mem0s_config_can_keep_them(tmp_path):
    config = {"path": tmp_path, "encoder": "lexical", "secrets": "keep"}
    with Memory({"vector_store": {"provider": "agidb", "config": config}}) as memory:
        assert memory.get(memory.add(TEXT, user_id="ana")["results"][0]["id"])["memory"] == TEXT


@pytest.mark.parametrize("secrets", ["mask", "keep"])
def test_the_servers_reply_says_so(tmp_path, secrets):
    tokens = Tokens(tmp_path)
    token, _ = tokens.create("ana")
    with serving(tokens, secrets=secrets) as url, blocking(remote(url, token)) as model:
        replies = [model.observe(text=TEXT), model.set_goal(description=TEXT)]
        assert "masked" not in model.observe(text="Tea at four")["summary"]
    for reply in replies:
        assert ("2 credentials masked" in reply["summary"]) == (secrets == "mask")
    assert bool(leaks(tmp_path)) == (secrets == "keep")


def test_the_command_says_so_and_can_keep_them(db, tmp_path):
    store, keep = ("--db", db.path), {"AGIDB_SECRETS": "keep"}
    assert "masked 2 credential" in run("observe", TEXT, *store).stderr
    run("--secrets", "mask", "observe", TEXT, *store, env=keep)
    assert "masked" not in run("observe", TEXT, *store, env=keep).output
    run("observe", TEXT, "--secrets", "keep", *store)
    assert [one.text for one in db.between()] == [MASKED, MASKED, TEXT, TEXT]
    assert "mask or keep" in run("observe", TEXT, "--secrets", "no", *store, status=2).stderr
    notes = samples.save(tmp_path / "notes.md", TEXT)
    assert "2 credentials masked" in run("import", notes, "--dry-run", *store).stdout


def test_aio_takes_the_choice(tmp_path):
    async def stored():
        async with agidb.aio.open(tmp_path, encoder="lexical", secrets="keep") as db:
            return db.secrets, (await db.get(await db.observe(TEXT))).text

    assert asyncio.run(stored()) == ("keep", TEXT)


def test_the_code_graph_holds_none(db, tmp_path):
    source = f'"""{TEXT}"""\n\nTOKEN = "{KEY}"\n\n\ndef connect(url="{URL}"):\n    """{TEXT}"""\n'
    db.code.index(samples.save(tmp_path / "shop" / "settings.py", source).parent)
    db.close()
    assert leaks(db.path) == []
