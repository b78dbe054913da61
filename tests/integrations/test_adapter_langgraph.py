"""The LangGraph store, beside LangGraph's own in-memory one."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agidb

pytest.importorskip("langgraph.store.base")
from langgraph.store.base import GetOp, InvalidNamespaceError, ListNamespacesOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from agidb.integrations.langgraph import AgidbStore

WORDS = ("kayak", "ferry", "pizza")


class Awaited:
    """Runs each call's async twin."""

    def __init__(self, store):
        self._store = store

    def __getattr__(self, name):
        call = getattr(self._store, f"a{name}")
        return lambda *args, **kwargs: asyncio.run(call(*args, **kwargs))


def embed(texts):
    return [[0.1, *(float(word in text) for word in WORDS)] for text in texts]


@pytest.fixture(params=["in memory", "agidb", "agidb, awaited"])
def store(request, db):
    if request.param == "in memory":
        return InMemoryStore(index={"dims": 4, "embed": embed})
    return AgidbStore(db) if request.param == "agidb" else Awaited(AgidbStore(db))


def keys(found):
    return [item.key for item in found]


class TestEveryStore:
    def test_put_get_replace_and_delete(self, store):
        value = {"text": "naïve \0 text", "n": [1, 2.5, None, True], "deep": {"a": {}}}
        store.put(("users", "ana"), "k", value)
        item = store.get(("users", "ana"), "k")
        assert (item.namespace, item.key, item.value) == (("users", "ana"), "k", value)
        assert item.created_at.utcoffset().total_seconds() == 0
        assert store.get(("users",), "ana") is store.get(("users", "ana"), "K") is None
        store.put(("users", "ana"), "k", {})
        assert [one.value for one in store.search(())] == [{}]
        for _ in range(2):
            store.delete(("users", "ana"), "k")
            assert store.get(("users", "ana"), "k") is None
        assert store.search((), query="text") == []

    def test_a_prefix_is_whole_labels_and_pages_keep_their_order(self, store):
        for key, namespace in enumerate([("a", "x"), ("a",), ("ab",), ("a", "x"), ("b", "a")]):
            store.put(namespace, key, {"n": key})
        store.put(("a", "x"), "0", {"n": 9})
        assert keys(store.search(("a",))) == ["0", "3", "1"]
        assert keys(store.search(("a",), limit=1, offset=1)) == ["3"]
        assert store.search(("a",), limit=0) == []

    @pytest.mark.parametrize(
        ("filter", "expected"),
        [
            ({"n": 1.0}, "a"),
            ({"n": {"$gt": 1, "$lte": "3"}}, "bc"),
            ({"n": {"$ne": 1}, "tags": ["x", "y"]}, "b"),
            ({"by": {"age": {"$gte": 30}}}, "c"),
            ({"tags": None}, "c"),
            ({"tags": {"$eq": ["x"]}}, "a"),
        ],
    )
    def test_filters(self, store, filter, expected):
        store.put(("n",), "a", {"n": 1, "tags": ["x"]})
        store.put(("n",), "b", {"n": "2", "tags": ["x", "y"], "by": {"age": 20}})
        store.put(("n",), "c", {"n": 3, "by": {"age": 30}})
        assert "".join(keys(store.search(("n",), filter=filter))) == expected

    def test_listing_namespaces(self, store):
        for namespace in ("abc", "abd", "axd", "b"):
            store.put(tuple(namespace), "k", {})

        def listed(**options):
            return ["".join(one) for one in store.list_namespaces(**options)]

        assert listed() == ["abc", "abd", "axd", "b"]
        assert listed(prefix=("a", "*", "d")) == listed(suffix=("d",)) == ["abd", "axd"]
        assert listed(max_depth=2, offset=1, limit=2) == ["ax", "b"]

    def test_a_batch_reads_before_it_writes_and_the_last_put_wins(self, store):
        ops = [PutOp(("n",), "k", {"v": 1}), GetOp(("n",), "k"), PutOp(("n",), "k", {"v": 2})]
        assert store.batch(ops) == [None, None, None]
        assert store.get(("n",), "k").value == {"v": 2}

    def test_a_query_ranks_what_is_indexed(self, store):
        store.put(("n",), "hidden", {"text": "kayak"}, index=False)
        store.put(("n",), "other field", {"text": "pizza", "note": "kayak"}, index=["text"])
        store.put(("n",), "best", {"text": "a red kayak", "mine": True})
        store.put(("n",), "replaced", {"text": "kayak"})
        store.put(("n",), "replaced", {"text": "ferry", "mine": True})
        store.put(("elsewhere",), "foreign", {"text": "kayak"})
        found = store.search(("n",), query="kayak")
        assert (len(found), found[0].key) == (4, "best")
        assert (found[-1].key, found[-1].score) == ("hidden", None)
        assert found[0].score > found[1].score >= found[2].score
        mine = store.search(("n",), query="kayak", filter={"mine": True}, offset=1)
        assert [item.value["text"] for item in mine] == ["ferry"]

    def test_items_with_the_same_words_are_all_found(self, store):
        for key, text in enumerate(["A kayak.", "a  kayak", "a kayak!", "a kayak", "ferry"]):
            store.put(("n",), key, {"text": text})
        assert sorted(keys(store.search(("n",), query="a kayak", limit=4))) == list("0123")

    def test_a_large_or_deep_value_comes_back_whole(self, store):
        deep = {}
        for _ in range(60):
            deep = {"in": deep}
        for value in ({"blob": '\U0001f600"\n' * 20_000}, deep, {"half": "\ud83d"}):
            store.put(("n",), "k", value, index=False)
            assert store.get(("n",), "k").value == value
            assert [item.value for item in store.search(("n",))] == [value]

    def test_a_dot_in_a_label_is_refused(self, store):
        with pytest.raises(InvalidNamespaceError):
            store.put(("a.b",), "k", {})


namespaces = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(tuple)
values = st.fixed_dictionaries({"n": st.integers(0, 3)}, optional={"t": st.sampled_from(WORDS)})
conditions = st.sampled_from([1, {"$gt": 1}, {"$ne": 2}, {"$gte": 1, "$lt": 3}])
puts = st.builds(PutOp, namespaces, st.sampled_from("xy"), st.none() | values, ttl=st.none())
searches = st.builds(
    SearchOp,
    namespaces.map(lambda namespace: namespace[:-1]),
    st.fixed_dictionaries({}, optional={"n": conditions, "t": st.sampled_from(WORDS)}),
    st.just(100),
    st.just(0),
    st.none() | st.sampled_from(WORDS),
)


@given(st.lists(st.lists(puts | searches, min_size=1, max_size=6), min_size=2, max_size=6))
def test_any_history_gives_what_the_in_memory_store_gives(batches):
    def plain(found):
        return found and sorted((item.namespace, item.key, repr(item.value)) for item in found)

    theirs, ticks = InMemoryStore(), count(1.7e9)
    with (
        tempfile.TemporaryDirectory() as folder,
        agidb.open(f"{folder}/store", encoder="lexical", clock=ticks.__next__) as db,
    ):
        ours = AgidbStore(db)
        for batch in [*batches, [SearchOp((), limit=100)]]:
            assert list(map(plain, ours.batch(batch))) == list(map(plain, theirs.batch(batch)))
        used = {item.namespace for item in theirs.search((), limit=100)}
        assert ours.list_namespaces() == sorted(used)


def test_a_query_matches_by_meaning(open_db):
    store = AgidbStore(open_db(encoder="minilm"), fields=["text"])
    for text in ("The invoice is overdue", "I love spaghetti and pizza", "Our puppy needs a walk"):
        store.put(("n",), text, {"text": text})
    assert keys(store.search(("n",), query="Italian food", limit=1)) == [
        "I love spaghetti and pizza"
    ]


def test_pages_and_a_rare_filter_reach_every_item(db):
    store = AgidbStore(db, fields=["text"])
    store.batch(PutOp(("n",), str(n), {"text": f"kayak trip {n}", "n": n}) for n in range(120))
    store.put(("n",), "last", {"text": "ferry", "n": -1})
    pages = [store.search(("n",), query="kayak", limit=45, offset=at) for at in (0, 45, 90)]
    assert len({item.key for page in pages for item in page}) == 121
    assert keys(store.search(("n",), query="kayak", filter={"n": {"$lt": 0}})) == ["last"]


def test_an_item_outlives_the_engine_and_its_old_value_does_not(open_db, clock):
    with open_db(clock=clock) as db:
        created = clock.now
        AgidbStore(db).put(("n",), "k", {"text": "kayak " * 9000})
        updated = clock.advance(days=1)
        AgidbStore(db).put(("n",), "k", {"text": "ferry"})
    db = open_db()
    item = AgidbStore(db).get(("n",), "k")
    assert (item.value, item.created_at, item.updated_at) == ({"text": "ferry"}, created, updated)
    assert [episode.text for episode in db.between()] == ["text: ferry"]


def test_a_put_cut_short_shows_only_the_new_value(db, monkeypatch):
    store = AgidbStore(db)
    store.put(("n",), "k", {"text": "kayak"})
    with monkeypatch.context() as patched:
        patched.setattr(db, "unlearn", lambda **_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            store.put(("n",), "k", {"text": "ferry"})
    for query in (None, "kayak"):
        assert [item.value["text"] for item in store.search(("n",), query=query)] == ["ferry"]
    store.delete(("n",), "k")
    assert list(db.between()) == []


def test_racing_writers_leave_one_value(open_db):
    stores = [AgidbStore(open_db()) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: stores[n % 2].put(("n",), "k", {"n": n}), range(24)))
    (item,) = stores[0].search(("n",))
    assert stores[1].get(("n",), "k").value == item.value


@pytest.mark.parametrize(
    ("op", "message"),
    [
        (PutOp(("n",), "k", {}, ttl=5), "ttl"),
        (PutOp(("n",), "k", {"at": datetime(2024, 1, 1)}), "JSON cannot"),
        (PutOp(("n",), "k", {1: 2}), "str keys"),
        (PutOp(("n",), "k", ["list"]), "must be a dict"),
        (PutOp(("n",), "k", {}, index="text"), "list of paths"),
        (PutOp(("n",), "k" * 5000, {}), "over the limit"),
        (PutOp(("n",), "\ud83d", {}), "surrogate"),
        (SearchOp(("n",), {"n": {"$in": [1]}}), r"no '\$in'"),
        (SearchOp(("n",), {"n": {"$gt": "2024-01-01"}}), "compares numbers"),
        (ListNamespacesOp(limit=-1), "0 or more"),
    ],
)
def test_what_cannot_be_honoured_refuses_the_whole_batch(db, op, message):
    with pytest.raises(agidb.InputError, match=message):
        AgidbStore(db).batch([PutOp(("n",), "fine", {}), op])
    assert list(db.between()) == []


def test_the_largest_address_fits_beside_the_largest_inline_value(db):
    store, namespace = AgidbStore(db), ("\x01" * 64,) * 63
    store.put(namespace, "k", {"text": "x" * 31_900}, index=False)
    assert keys(store.search(namespace)) == ["k"]


@pytest.mark.parametrize("mover", ["ana", "ben"])
def test_an_item_updates_only_those_of_its_namespace(db, mover):
    store = AgidbStore(db)
    store.put(("users", "ana"), "a", {"text": "I live in Leeds"})
    store.put(("users", mover), "b", {"text": "I moved to Berlin"})
    assert any(one.updated_by for one in db.recall("Where do I live?").matches) == (mover == "ana")
