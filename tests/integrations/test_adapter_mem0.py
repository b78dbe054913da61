"""The mem0-shaped memory. One test compares it with mem0 itself, where that is installed."""

import asyncio
import inspect
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import agidb
from agidb.integrations.mem0 import AsyncMemory, Memory

ANA = {"user_id": "ana"}


@pytest.fixture
def memory(open_db, clock):
    return Memory(db=open_db(clock=clock), clock=clock)


def add(memory, text, **options):
    return memory.add(text, **(options or ANA))["results"][0]["id"]


def texts(reply):
    return [item["memory"] for item in reply["results"]]


def program(memory):
    """Every call's reply, without what differs from run to run."""
    chat = [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "I own a kayak", "name": "Ana"},
        {"role": "assistant", "content": "Try the ferry"},
    ]
    added = memory.add(chat, user_id=" ana ", run_id="r1", metadata={"n": 1}, infer=False)
    memory.add("Ben has a kayak", user_id="ben", infer=False)
    kayak, ferry = (item["id"] for item in added["results"])
    replies = [
        added,
        memory.get(kayak),
        memory.update(kayak, "I own a red kayak", metadata={"m": 2}),
        memory.search("kayak", filters=ANA, top_k=1),
        memory.search("kayak", filters={**ANA, "m": {"gte": 2}}),
        memory.history(kayak),
        memory.delete(ferry),
        memory.get(ferry),
        memory.get_all(filters=ANA),
        memory.delete_all(user_id="ana"),
        memory.get_all(filters=ANA),
        memory.get_all(filters={"user_id": "ben"}),
        memory.reset(),
    ]
    return masked(replies)


def masked(value):
    if isinstance(value, list):
        return list(map(masked, value))
    if not isinstance(value, dict):
        return value
    varying = ("id", "memory_id", "created_at", "updated_at", "score")
    return {key: type(one) if key in varying else masked(one) for key, one in value.items()}


def test_calls_and_replies_are_those_of_mem0(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_TELEMETRY", "False")
    monkeypatch.setenv("MEM0_DIR", str(tmp_path))
    mem0 = pytest.importorskip("mem0")

    class Embedder:
        def embed(self, text, memory_action=None):
            return [0.1, float("kayak" in text)]

    monkeypatch.setattr("mem0.utils.factory.EmbedderFactory.create", lambda *_: Embedder())
    monkeypatch.setattr("mem0.utils.factory.LlmFactory.create", lambda *_: None)
    store = {"config": {"path": str(tmp_path / "qdrant"), "embedding_model_dims": 2}}
    with mem0.Memory.from_config({"vector_store": store}) as theirs:
        assert program(memory) == program(theirs)
    for name in vars(AsyncMemory(db=memory.db)).keys() - {"db"}:
        wanted = inspect.signature(getattr(theirs, name)).parameters
        ours = list(inspect.signature(getattr(memory, name)).parameters)
        wanted = [one for one in wanted if one != "kwargs"]
        assert ours[: len(wanted)] == wanted


def test_an_update_keeps_the_id_and_the_history(memory, clock):
    id = add(memory, "I own a kayak", metadata={"a": 1}, **ANA)
    clock.advance(days=1)
    memory.update(id, "I own a canoe", metadata={"b": 2})
    memory.update(id, metadata={"a": 3})
    assert memory.get(id) == {
        "id": id,
        "memory": "I own a canoe",
        "hash": "a79b4788f71dd5a572af1020be962f6d",
        "metadata": {"a": 3, "b": 2},
        "score": None,
        "created_at": "2025-06-01T12:00:00+00:00",
        "updated_at": "2025-06-02T12:00:00+00:00",
        "user_id": "ana",
        "role": "user",
    }
    for query in ("kayak", "canoe"):
        assert texts(memory.search(query, filters=ANA)) == ["I own a canoe"]
    assert texts(memory.get_all(filters=ANA)) == ["I own a canoe"]
    assert [(one["event"], one["old_memory"]) for one in memory.history(id)] == [
        ("ADD", None),
        ("UPDATE", "I own a kayak"),
        ("UPDATE", "I own a canoe"),
    ]
    memory.delete(id)
    assert (memory.get(id), memory.history(id), list(memory.db.between())) == (None, [], [])
    for call in (memory.delete, lambda id: memory.update(id, "text")):
        with pytest.raises(ValueError, match="not found"):
            call(id)


def test_scopes_never_leak(memory):
    scopes = [
        ANA,
        {"user_id": "Ana"},
        {**ANA, "run_id": "r"},
        {"agent_id": "ana"},
        {"user_id": "7"},
    ]
    ids = [add(memory, "I live in Lisbon", infer=False, **scope) for scope in scopes]
    widening = {"OR": [{"user_id": "*"}, {"agent_id": "*"}]}
    for scope in scopes:
        expected = {id for id, own in zip(ids, scopes, strict=True) if scope.items() <= own.items()}
        for reply in (
            memory.search("Lisbon", filters=scope | widening),
            memory.search("Lisbon", **scope),
            memory.get_all(filters=scope),
        ):
            assert {item["id"] for item in reply["results"]} == expected
    memory.db.observe("not a memory", metadata=ANA)
    memory.delete_all(**ANA)
    assert [bool(memory.get(id)) for id in ids] == [False, True, False, True, True]
    for _ in range(2):
        memory.reset()
    assert [episode.text for episode in memory.db.between()] == ["not a memory"]


def test_a_conversation_added_again_adds_only_what_is_new(memory):
    calling = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
    chat = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}, calling]
    assert texts(memory.add(chat, **ANA)) == ["Hi"]
    chat.append({"role": "assistant", "content": [{"type": "text", "text": "Hello"}]})
    assert texts(memory.add(chat, **ANA)) == ["Hello"]
    assert texts(memory.add(chat, user_id="ben")) == ["Hi", "Hello"]
    assert texts(memory.add(chat, infer=False, **ANA)) == ["Hi", "Hello"]
    assert texts(memory.search("Hello", filters=ANA, top_k=2)) == ["Hello", "Hello"]


def test_what_mem0_leaves_out_of_a_conversation_is_left_out(memory, caplog):
    image = {"type": "image_url", "image_url": {"url": "cat.png"}}
    parts = [{"type": "text", "text": "Look at"}, image, {"type": "text", "text": "my cat"}]
    chat = [
        {"role": "assistant", "content": None, "function_call": {"name": "f"}},
        {"role": "assistant", "refusal": "No"},
        {"role": "tool", "content": ""},
        {"role": "user", "content": []},
        {"content": "Whose?"},
        {"role": "user", "content": image},
        {"role": "user", "content": parts, "name": "Ana"},
        {"role": "tool", "content": "A tabby", "name": None},
    ]
    added = memory.add(chat, **ANA)["results"]
    assert [(one["memory"], one["actor_id"]) for one in added] == [
        ("Look at my cat", "Ana"),
        ("A tabby", None),
    ]
    assert re.findall(r"message (\d)", caplog.text) == ["5", "6", "7"]


@pytest.mark.parametrize(
    ("first", "second", "updates"),
    [
        (ANA, {"user_id": "ben"}, False),
        ({**ANA, "agent_id": "a"}, {"user_id": "ben", "agent_id": "a"}, False),
        ({"run_id": "r"}, {"run_id": "s"}, False),
        (ANA, {"agent_id": "ana"}, False),
        ({**ANA, "run_id": "r"}, {**ANA, "run_id": "s"}, True),
    ],
)
def test_only_a_persons_own_words_update_theirs(memory, clock, first, second, updates):
    add(memory, "I live in Leeds", **first)
    clock.advance(days=1)
    add(memory, "I moved to Berlin", **second)
    assert any(one.updated_by for one in memory.db.recall("Where do I live?").matches) == updates


@pytest.mark.parametrize("speaker", [None, "ana"])
def test_the_stores_own_user_is_not_a_mem0_user(memory, clock, speaker):
    add(memory, "I live in Leeds")
    clock.advance(days=1)
    memory.db.observe("I moved to Berlin", speaker=speaker, facts=[])
    matches = memory.db.recall("Where do I live?").matches
    assert any(one.updated_by for one in matches) == (speaker == "ana")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"tags": "x"}, "ab"),
        ({"n": {"gt": 1, "lte": 3}}, "bc"),
        ({"n": {"nin": [1, 2]}}, "c"),
        ({"n": [1, 3]}, "ac"),
        ({"title": {"icontains": "TRIP"}}, "c"),
        ({"title": "*"}, "c"),
        ({"AND": [{"n": {"ne": 1}}, {"OR": [{"tags": "y"}, {"n": 1}]}]}, "b"),
        ({"NOT": [{"n": 1}, {"n": 2}]}, "c"),
        ({"created_at": {"gte": "2026"}}, ""),
    ],
)
def test_filters(memory, filters, expected):
    add(memory, "a", metadata={"n": 1, "tags": ["x"]}, **ANA)
    add(memory, "b", metadata={"n": 2, "tags": ["x", "y"]}, **ANA)
    add(memory, "c", metadata={"n": 3, "title": "A trip"}, **ANA)
    for reply in (memory.get_all(filters=ANA | filters), memory.search("x", filters=ANA | filters)):
        assert "".join(sorted(texts(reply))) == expected


def test_a_threshold_and_an_expiry_leave_memories_out(memory, clock):
    id = add(memory, "The kayak is in the shed", expiration_date="2025-06-01", **ANA)
    add(memory, "Lunch was late")
    best, other = memory.search("kayak shed", filters=ANA)["results"]
    assert best["score"] > other["score"]
    assert memory.search("kayak shed", filters=ANA, threshold=best["score"])["results"] == [best]
    clock.advance(days=1)
    assert texts(memory.search("kayak shed", filters=ANA)) == ["Lunch was late"]
    assert len(texts(memory.get_all(filters=ANA, show_expired=True))) == 2
    memory.update(id, expiration_date=None)
    assert texts(memory.get_all(filters=ANA, top_k=1)) == ["The kayak is in the shed"]


def test_racing_updates_are_all_kept(open_db):
    memories = [Memory(db=open_db()) for _ in range(2)]
    id = add(memories[0], "counts")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: memories[n % 2].update(id, metadata={f"k{n}": n}), range(12)))
    assert len(memories[0].get(id)["metadata"]) == 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.add("x"), "at least one of user_id"),
        (lambda m: m.add("x", infer=True, **ANA), "infer cannot"),
        (lambda m: m.add("x", prompt="Extract", **ANA), "prompt cannot"),
        (lambda m: m.add("x", metadata={"agent_id": "a"}, **ANA), "cannot set 'agent_id'"),
        (lambda m: m.add("x", expiration_date="soon", **ANA), "YYYY-MM-DD"),
        (lambda m: m.add([{"role": "user", "content": "x"}, "y"], **ANA), "must be a dict"),
        (lambda m: m.add([{"role": "user", "content": c} for c in "x\ud83d"], **ANA), "surrogate"),
        (lambda m: m.search("x"), "at least one of user_id"),
        (lambda m: m.search("x", filters={"user_id": "*"}), "one id"),
        (lambda m: m.search("x", filters={"user_id": None, "agent_id": "a"}), "one id"),
        (lambda m: m.search("x", filters=ANA, user_id="ben"), "differs"),
        (lambda m: m.search("x", filters=ANA, rerank=True), "rerank cannot"),
        (lambda m: m.search("x", filters=ANA, threshold=2), "from 0 to 1"),
        (lambda m: m.get_all(filters={**ANA, "n": {"near": 1}}), "no operator"),
        (lambda m: m.get_all(filters=ANA, top_k=1, limit=2), "pass one"),
        (lambda m: m.delete_all(), "at least one of user_id"),
        (lambda m: m.delete_all(user_id="", agent_id="a"), "one id"),
    ],
)
def test_what_cannot_be_honoured_is_refused(memory, call, message):
    with pytest.raises(agidb.InputError, match=message):
        call(memory)
    assert list(memory.db.between()) == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"llm": {"provider": "openai"}}, "'llm' cannot be honoured"),
        ({"graph_store": {"provider": "neo4j"}}, "'graph_store' cannot be honoured"),
        ({"vector_store": {"provider": "pgvector"}}, "'pgvector'"),
        ({"vector_store": {"config": {"port": 6333}}}, "['port']"),
        ({"vector_store": {"provider": "agidb", "config": {"encoders": "x"}}}, "'encoder'?"),
    ],
)
def test_a_config_that_cannot_be_honoured_is_refused(config, message, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_DIR", str(tmp_path))
    with pytest.raises(agidb.InputError, match=re.escape(message)):
        Memory.from_config(config)
    assert list(tmp_path.iterdir()) == []


def test_a_local_store_and_its_collection_say_where_memories_live(open_db, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_DIR", str(tmp_path))
    work, default = open_db(namespace="work"), open_db(namespace="mem0")
    store = {"provider": "chroma", "config": {"path": str(tmp_path), "collection_name": "work"}}
    with Memory.from_config({"vector_store": store, "version": "v1.1"}) as one, Memory() as other:
        add(one, "at work")
        add(other, "at home")
    assert [episode.text for episode in work.between()] == ["at work"]
    assert [episode.text for episode in default.between()] == ["at home"]


def test_the_async_memory_has_the_same_calls(memory, open_db):
    class Awaited:
        def __getattr__(self, name):
            return lambda *args, **kwargs: asyncio.run(getattr(awaited, name)(*args, **kwargs))

    awaited = AsyncMemory(db=open_db("other"))
    assert program(Awaited()) == program(memory)


def test_a_deleted_users_words_can_be_erased_by_their_id(memory):
    add(memory, "The safe opens with zqxjkvw")
    kept = add(memory, "Ben sails", user_id="ben")
    memory.delete_all(**ANA)
    assert memory.db.unlearn(concept="ana", erase=True).complete
    files = [file for file in memory.db.path.rglob("*") if file.is_file()]
    assert not any(b"zqxjkvw" in file.read_bytes() for file in files)
    assert memory.get(kept)["memory"] == "Ben sails"


def test_imported_memories_are_like_any_other(memory, tmp_path):
    saved = [
        {"id": "1", "memory": "Owns a kayak", "metadata": {"n": 1}, **ANA},
        {"id": "2", "memory": "Sold a kayak", "user_id": "ben"},
    ]
    (tmp_path / "mem0.json").write_text(json.dumps({"results": saved}))
    memory.db.import_from(tmp_path / "mem0.json")
    (found,) = memory.search("kayak", filters=ANA)["results"]
    assert (found["memory"], found["metadata"]) == ("Owns a kayak", {"n": 1})
    memory.update(found["id"], "Owns a canoe")
    assert [item["id"] for item in memory.get_all(filters=ANA)["results"]] == [found["id"]]
    assert [one["event"] for one in memory.history(found["id"])] == ["ADD", "UPDATE"]
    memory.delete(found["id"])
    assert [episode.text for episode in memory.db.between()] == ["Sold a kayak"]
    assert memory.get(memory.db.observe("not a memory")) is None


def test_an_engine_that_reads_other_namespaces_is_refused(tmp_path):
    options = {"path": tmp_path / "store", "encoder": "lexical", "read_namespaces": ["team"]}
    with pytest.raises(agidb.InputError, match="without read_namespaces"):
        Memory({"vector_store": {"provider": "agidb", "config": options}})
    assert not options["path"].exists()
    with agidb.open(**options) as db, pytest.raises(agidb.InputError, match="read_namespaces"):
        Memory(db=db)
