"""Which episodes `between` and `recall` may return, against a naive model."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from store_probes import plain_only

import agidb
from agidb._kernel.slots import SEGMENT_SLOTS

DAYS = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(n) for n in range(8)]
NAMESPACES = ["big", "small", "empty"]
LABELS = {"session_id": ["s1", "s2"], "speaker": ["Ana", "ana"], "source": ["s1", "mail"]}
METADATA = [{"n": 1}, {"n": "1"}, {"n": None}, {"n": 1, "tag": ["a"]}, {"tag": ["a"]}]
WORDS = ["kayak", "boiler", "garden", "violin", "ferry", "lantern", "harbour", "pepper"]


def random_item(rng, number, passages):
    return {
        "text": " ".join([f"note{number}", *rng.choices(WORDS, k=30 * passages - 27)]),
        "at": rng.choice(DAYS),
        "metadata": rng.choice([{}, *METADATA]),
        **{name: rng.choice([None, *values]) for name, values in LABELS.items()},
    }


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A store, and a record of each episode in it. One of them straddles two segments."""
    path, rng, records = tmp_path_factory.mktemp("filters"), random.Random(1), []
    options = {"encoder": "lexical", "extractor": None, "timezone": "UTC"}

    def write(namespace, day, lengths):
        items = [random_item(rng, len(records) + n, length) for n, length in enumerate(lengths)]
        with agidb.open(path, namespace=namespace, clock=lambda: day, **options) as db:
            for item, id in zip(items, db.observe_many(items), strict=True):
                records.append({**item, "id": id, "namespace": namespace, "recorded_at": day})

    with agidb.open(path, namespace="unread", clock=lambda: DAYS[0], **options) as filler:
        for day in DAYS[:4]:
            write("big", day, rng.choices([1, 1, 2, 6], k=40))
            write("small", day, rng.choices([1, 3], k=8))
        with agidb.open(path, read_namespaces=NAMESPACES) as everything:
            used = everything.stats().counts["passages"]
        filler.observe_many(["kayak"] * (SEGMENT_SLOTS - used - 2))
    for day in DAYS[4:7]:
        write("small", day, [5, 1, 1, 2])
        write("big", day, rng.choices([1, 1, 2], k=20))
    return path, records


def reader(path, namespaces):
    return agidb.open(path, namespace=namespaces[0], read_namespaces=namespaces[1:], readonly=True)


def passes(record, name, value):
    match name:
        case "since":
            return record["at"] >= value
        case "until":
            return record["at"] < value
        case "as_of":
            return record["at"] <= value
        case "known_at":
            return record["recorded_at"] <= value
        case "where":
            return all(item in record["metadata"].items() for item in value.items())
    return record[name] == value


def in_scope(records, namespaces, filters):
    return [
        record
        for record in records
        if record["namespace"] in namespaces
        and all(passes(record, name, value) for name, value in filters.items())
    ]


namespace_lists = st.lists(st.sampled_from(NAMESPACES), min_size=1, unique=True)
periods = {"since": st.sampled_from(DAYS[:5]), "until": st.sampled_from(DAYS[4:])}
filter_sets = st.fixed_dictionaries(
    {},
    optional={
        **periods,
        "as_of": st.sampled_from(DAYS),
        "known_at": st.sampled_from(DAYS),
        "where": st.sampled_from([*METADATA, {"n": 1.0}, {}]),
        **{name: st.sampled_from(values) for name, values in LABELS.items()},
    },
)


@settings(max_examples=120)
@given(namespace_lists, filter_sets, st.sampled_from(["kayak", "xqzvk", "ferry on 3 January 2024"]))
def test_recall_returns_the_whole_scope_and_nothing_else(history, namespaces, filters, cue):
    path, records = history
    expected = {record["id"] for record in in_scope(records, namespaces, filters)}
    with reader(path, namespaces) as db:
        everything = [match.episode_id for match in db.recall(cue, k=500, **filters).matches]
        few = {match.episode_id for match in db.recall(cue, k=3, **filters).matches}
    assert sorted(everything) == sorted(expected)
    assert few <= expected
    assert len(few) == min(3, len(expected))


@given(namespace_lists, st.fixed_dictionaries({}, optional=periods), st.booleans())
def test_between_goes_by_time_and_then_by_arrival(history, namespaces, period, newest_first):
    path, records = history
    expected = sorted(in_scope(records, namespaces, period), key=lambda record: record["at"])
    with reader(path, namespaces) as db:
        found = db.between(period.get("since"), period.get("until"), newest_first=newest_first)
        ids = [episode.id for episode in found]
    assert ids[:: -1 if newest_first else 1] == [record["id"] for record in expected]


@settings(max_examples=60)
@given(namespace_lists, filter_sets, st.booleans())
def test_between_takes_the_filters_of_recall(history, namespaces, filters, newest_first):
    path, records = history
    filters = {name: value for name, value in filters.items() if name not in ("as_of", "known_at")}
    expected = sorted(in_scope(records, namespaces, filters), key=lambda record: record["at"])
    period = filters.pop("since", None), filters.pop("until", None)
    with reader(path, namespaces) as db:
        ids = [episode.id for episode in db.between(*period, newest_first=newest_first, **filters)]
    assert ids[:: -1 if newest_first else 1] == [record["id"] for record in expected]


@plain_only
def test_rebuilding_across_segments_gives_the_same_bytes(history):
    path, _ = history
    (written,) = [file.read_bytes() for file in (path / "signatures").iterdir()]
    with agidb.open(path) as db:
        assert db.check().ok
        db.reindex(signatures=True)
    (rebuilt,) = [file.read_bytes() for file in (path / "signatures").iterdir()]
    assert hash(rebuilt) == hash(written)  # rather than megabytes of differences
