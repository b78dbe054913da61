"""The scans and the postings against naive models."""

from collections import Counter
from itertools import takewhile

import bit_oracle as oracle
import numpy as np
import pytest
from bit_oracle import generators, random_bytes, rows_around
from hypothesis import given
from hypothesis import strategies as st

from agidb._kernel import algebra
from agidb._kernel.postings import IMPACT_BITS, MAX_IMPACT, Postings
from agidb._kernel.slots import NO_SLOT, ROW, SEGMENT_BYTES, SEGMENT_SLOTS, Scope, SlotError, Slots

SEGMENT = np.dtype(
    [
        ("rows", ROW, SEGMENT_SLOTS),
        ("prefixes", np.uint8, (SEGMENT_SLOTS, 128)),
        ("details", np.uint8, (SEGMENT_SLOTS, 1024)),
    ]
)

counts = st.sampled_from([0, 1, 40, SEGMENT_SLOTS, SEGMENT_SLOTS + 1, 2 * SEGMENT_SLOTS + 9])


class Model:
    """Random slots as plain arrays. The garbage after them looks just as real."""

    def __init__(self, rng, count, details=True):
        self.rng, self.count = rng, count
        room = -(-count // SEGMENT_SLOTS) * SEGMENT_SLOTS
        self.query = random_bytes(rng, 128)
        self.prefixes = rows_around(rng, self.query, room)
        self.details = random_bytes(rng, room, 1024) if details else np.zeros((room, 1024), "u1")
        self.rows = np.zeros(room, ROW)
        for column, end in {"at": 10, "recorded_at": 10, "space": 4, "lanes": 33}.items():
            self.rows[column] = rng.integers(1, end, room)

    def slots(self):
        segments = np.zeros(len(self.rows) // SEGMENT_SLOTS, SEGMENT)
        for name in SEGMENT.names:
            segments[name] = getattr(self, name).reshape(segments[name].shape)
        return Slots(segments.view(np.uint8), self.count)

    def some(self, share):
        return np.flatnonzero(self.rng.random(self.count) < share).astype(np.uint32)

    def scope(self):
        """A random scope, and whether it admits each slot."""
        rng, rows = self.rng, self.rows[: self.count]
        spaces = rng.choice([1, 2, 3], rng.integers(1, 4), replace=False)
        since, until, known_at = rng.integers([0, 4, 3], [5, 12, 12]).tolist()
        listed = self.some(rng.choice([0, 0.1, 0.9, 1])) if rng.random() < 0.5 else None
        admitted = np.isin(rows["space"], spaces) & (rows["recorded_at"] <= known_at)
        admitted &= (since <= rows["at"]) & (rows["at"] < until)
        if listed is not None:
            admitted &= np.isin(np.arange(self.count), listed)
        return Scope(spaces, since=since, until=until, known_at=known_at, listed=listed), admitted


def slot_array(*slots):
    return np.array(slots, np.uint32)


@given(generators, counts, st.sampled_from([0, 1, 10, 5000]))
def test_the_scan_filters_before_it_takes_the_top(each_backend, rng, count, k):
    model = Model(rng, count)
    slots, (scope, admitted) = model.slots(), model.scope()
    distances = oracle.hamming(model.query, model.prefixes)
    expected = sorted(np.flatnonzero(admitted).tolist(), key=lambda s: (distances[s], -s))
    assert slots.nearest(model.query, k, scope).tolist() == expected[:k]
    assert slots.admitted(model.some(1), scope).tolist() == admitted.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_a_large_scan_reads_the_prefixes_of_the_nearest_sketches(each_backend, seed):
    rng = np.random.default_rng(seed)
    model = Model(rng, 20 * SEGMENT_SLOTS + 9, details=False)
    model.prefixes[::2] = random_bytes(rng, len(model.prefixes) // 2, 128)
    for column in ("at", "recorded_at", "space"):  # so that some segments are wholly in or out
        alike = model.rows[column].reshape(-1, SEGMENT_SLOTS)[:: 1 + seed % 2]
        alike[:] = alike[:, :1]
    everywhere = Scope([1, 2, 3]), np.ones(model.count, bool)
    for scope, admitted in (everywhere, model.scope(), model.scope()):
        slots, dead = model.slots(), rng.random(model.count) < 0.1 * (seed > 1)
        if dead.any():
            slots.hide(np.packbits(dead, bitorder="little"))
        shown = np.flatnonzero(admitted & ~dead)

        def nearest(among, width, count):
            distances = oracle.hamming(model.query[:width], model.prefixes[among, :width])
            return among[np.lexsort((-among, distances))[:count]]

        is_sketched = shown < 20 * SEGMENT_SLOTS
        survivors = np.concatenate([nearest(shown[is_sketched], 32, 2400), shown[~is_sketched]])
        exact, sketched = (nearest(among, 128, 200).tolist() for among in (shown, survivors))
        assert slots.nearest(model.query, 200, scope).tolist() == exact
        found = slots.nearest(model.query, 200, scope, by_sketch=True).tolist()
        assert found == sketched or (found == exact and scope is not everywhere[0])


@given(generators, counts, st.integers(0, 32))
def test_lanes_and_prefixes_are_matched(each_backend, rng, count, words):
    model = Model(rng, count)
    word = random_bytes(rng, 32)
    cue, chosen = rows_around(rng, word, words), rng.permutation(model.some(20 / (count + 1)))
    expected = np.empty((words, len(chosen)))
    for column, slot in enumerate(chosen):
        used = model.rows["lanes"][slot]
        lanes = rows_around(rng, word, used)
        model.details[slot] = lanes[np.minimum(np.arange(32), used - 1)].ravel()
        expected[:, column] = 1 - oracle.nearest_lanes(cue, lanes) / 128
    slots = model.slots()
    assert np.array_equal(slots.match_lanes(cue, chosen), expected)
    gists = 1 - oracle.hamming(model.query, model.prefixes[chosen]) / 512
    assert np.array_equal(slots.match_prefixes(model.query, chosen), gists)
    prefixes, details = slots.signatures(chosen)
    assert np.array_equal(prefixes, model.prefixes[chosen])
    assert np.array_equal(details, model.details[chosen])
    assert np.array_equal(slots.rows(chosen), model.rows[chosen])


@given(generators, counts, st.integers(0, 3))
def test_neighbours_stay_in_their_session_and_scope(rng, count, hops):
    model = Model(rng, count)
    session_of = rng.integers(0, 5, count)
    sessions = [np.flatnonzero(session_of == session).tolist() for session in range(5)]
    for members in filter(None, sessions):
        model.rows["previous"][members] = [NO_SLOT, *members[:-1]]
        stale_link = rng.integers(0, count + 5)  # as a write that crashed leaves one
        model.rows["next"][members] = [*members[1:], stale_link]
    scope, admitted = model.scope()

    def walk(path):
        reached = list(takewhile(admitted.__getitem__, path[:hops]))
        return reached + [NO_SLOT] * (hops - len(reached))

    firsts = model.some(50 / (count + 1))
    for slot, found in zip(firsts, model.slots().neighbours(firsts, hops, scope).T, strict=True):
        members = sessions[session_of[slot]]
        place = members.index(slot)
        assert found.tolist() == walk(members[:place][::-1]) + walk(members[place + 1 :])


@given(generators, st.sampled_from([0, 50, 4097, 8300]), st.sampled_from([0, 1, 20, 9000]))
def test_postings_sum_weighted_impacts(rng, count, k):
    model = Model(rng, count)
    scope, admitted = model.scope()
    impacts = [
        {int(slot): int(rng.integers(1, MAX_IMPACT + 1)) for slot in model.some(share)}
        for share in rng.choice([0, 0.002, 0.2], rng.integers(0, 5))
    ]
    weights = rng.choice([0.25, 0.5, 1], len(impacts)).tolist()
    lists = [slot_array(*(s << IMPACT_BITS | i for s, i in one.items())) for one in impacts]
    postings, sums = Postings(lists, weights), Counter()
    for one, weight in zip(impacts, weights, strict=True):
        sums.update({slot: weight * impact for slot, impact in one.items() if admitted[slot]})
    expected = sorted(sums, key=lambda slot: (sums[slot], slot), reverse=True)
    assert postings.best(model.slots(), k, scope).tolist() == expected[:k]


def test_postings_skip_slots_that_are_not_committed():
    slots = Model(np.random.default_rng(0), 3).slots()
    entries = slot_array(2, 3, 5000, 2**28 - 1) << IMPACT_BITS | 1
    assert Postings([entries], [1]).best(slots, 9, Scope([1, 2, 3])).tolist() == [2]


@pytest.mark.parametrize(
    "read",
    [
        lambda slots, past: slots.rows(past),
        lambda slots, past: slots.signatures(past),
        lambda slots, past: slots.admitted(past, Scope([1])),
        lambda slots, past: slots.neighbours(past, 1, Scope([1])),
        lambda slots, past: slots.runs(slot_array(1), past),
        lambda slots, past: slots.match_lanes(np.zeros((1, 32), np.uint8), past),
        lambda slots, past: slots.match_prefixes(np.zeros(128, np.uint8), past),
        lambda slots, past: slots.nearest(np.zeros(128, np.uint8), 1, Scope([1], listed=past)),
    ],
)
def test_a_slot_past_the_committed_count_is_never_read(read):
    with pytest.raises(SlotError):
        read(Slots(bytes(SEGMENT_BYTES), 3), slot_array(3))


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: Slots(bytes(SEGMENT_BYTES), SEGMENT_SLOTS + 1), "too short"),
        (lambda: Slots(b"", 0).nearest(bytes(127), 1, Scope([1])), "128 bytes"),
        (lambda: Slots(b"", 0).match_lanes(np.zeros((33, 32), np.uint8), slot_array()), "lanes"),
        (lambda: Postings([slot_array()] * 257, [1] * 257), "at most"),
        (lambda: algebra.bind(bytes(1024), bytes(1023)), "1024 bytes"),
    ],
)
def test_the_kernel_checks_shapes_itself(call, says):
    with pytest.raises(ValueError, match=says):
        call()
