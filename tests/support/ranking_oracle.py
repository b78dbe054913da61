"""The kernel's ranking, said again in NumPy and plain Python, as its oracle.

It reads a store only through calls that `tests/kernel/test_kernel.py` holds to naive models. Sums
of 32-bit floats run in the kernel's order, so that near ties fall the same way.
"""

import math
from collections import Counter
from types import SimpleNamespace

import numpy as np

from agidb._base.instants import DAY
from agidb._encode import traits
from agidb._kernel.postings import IMPACT_BITS, MAX_IMPACT
from agidb._kernel.slots import NO_SLOT

F = np.float32
LOOSE, FAINT, CLOSE = F(0.45), F(0.25), F(0.55)


def dot(weights, matrix):
    return sum(weight * row for weight, row in zip(weights, matrix, strict=True))


def union(*arrays):
    return np.setdiff1d(np.concatenate(arrays, axis=None), [NO_SLOT]).astype(np.uint32)


def descending(scores):
    return np.argsort(-scores, kind="stable")


def rank(store, cue, asked, only_ask):
    """Return the finalists' rows, signals and measurements. `asked` has the keywords of `Query`."""
    gathered, copies = gather(store, cue, asked)
    seen = measure(store, cue, gathered)
    echoes = find_echoes(store, cue, asked, seen, only_ask)
    firsts = choose(store, cue, asked, seen, echoes)
    around = store.neighbours(firsts, 4, asked.context)
    involved = union(firsts, around[[0, 1, 4, 5]])
    leading = store.runs(involved, np.minimum(store.rows(involved)["passages"], 3))
    seen = measure(store, cue, union(gathered, leading))
    own = seen.firsts.searchsorted(firsts)
    impacts = seen.whole_impacts[:, own]
    pass_on(echoes, seen)
    # An episode stands in for a neighbour that it lacks, or that was not measured.
    near = np.where(np.isin(around, seen.firsts), seen.firsts.searchsorted(around), own)
    window = np.vstack([own, near[[0, 1, 4, 5]]])
    steered = steering(cue, asked, seen.rows[own])
    found = (
        own_words(store, cue, seen, own)
        | neighbours(store, cue, seen, window, np.vstack([own, near]))
        | session(cue, seen, own)
        | form(cue, seen, own, steered)
        | steered
    )
    facts = {first: (fit, is_exact) for first, fit, is_exact in asked.facts}
    fits, exact = np.array([facts.get(first, (0, 0)) for first in firsts.tolist()]).T
    return SimpleNamespace(
        slots=seen.slots[own],
        rows=seen.rows[own],
        signals=found | ({"fact": fits} if facts else {}),
        lanes=seen.whole_lanes[:, own],
        window_lanes=seen.whole_lanes[:, window].max(axis=1),
        impacts=impacts,
        rough=seen.rough[own],
        previous=around[0],
        copies=copies,
        echoes=np.isin(firsts, list(echoes)),
        exact=(exact > 0) | (asked.is_look_up & (impacts > 0).all(axis=0)),
    )


def gather(store, cue, asked):
    def arms(count, scope):
        nearest = store.nearest(cue.prefix, count, scope, by_sketch=True)
        return [nearest, cue.postings.best(store, count, scope)]

    quarter = max(asked.depth // 4, 2 * asked.k)
    reach = quarter if asked.theirs else asked.depth
    while True:
        found = arms(reach, asked.matches)
        found = found[asked.trusts_terms and len(found[1]) == reach :]
        if len(set(store.rows(union(*found))["digest"])) >= 2 * asked.k or len(found[0]) < reach:
            break
        reach *= 8
    copies, latest = Counter(), {}
    if reach > asked.depth:
        slots, found = union(*found), []
        rows = store.rows(slots)
        for row in rows[np.unique(rows["first"], return_index=True)[1][::-1]]:
            text = int(row["digest"])
            if copies[text] < 64 or row["at"] > latest[text]:
                found.append(slots[rows["first"] == row["first"]])
            copies[text], latest[text] = copies[text] + 1, max(latest.get(text, 0), row["at"])
    found += arms(asked.depth // 2, asked.then) if asked.then else []
    found += arms(quarter, asked.theirs) if asked.theirs else []
    return union(*found, [first for first, *_ in asked.facts], asked.mentioning), copies


def measure(store, cue, slots):
    rows, lanes = store.rows(slots), store.match_lanes(cue.lanes, slots)
    lists = [dict(zip(e >> IMPACT_BITS, e & MAX_IMPACT, strict=True)) for e in cue.postings.arrays]
    impacts = np.array([[one.get(slot, 0) for slot in slots] for one in lists], F) / F(MAX_IMPACT)
    gist = store.match_prefixes(cue.prefix, slots)
    rough = 10 * dot(cue.lane_weights, lanes) + F(3.5) * gist + 4 * dot(cue.term_weights, impacts)
    firsts, starts = np.unique(rows["first"], return_index=True)
    best = np.lexsort((-rough, rows["first"]))[starts]
    return SimpleNamespace(
        firsts=firsts,
        slots=slots[best],
        rows=rows[best],
        length=np.log1p(rows["length"][best], dtype=float).astype(F),
        rough=rough[best],
        gist=gist[best],
        lanes=lanes[:, best],
        impacts=impacts[:, best],
        whole_lanes=np.maximum.reduceat(lanes, starts, axis=1),
        whole_impacts=np.maximum.reduceat(impacts, starts, axis=1),
        traits=np.bitwise_or.reduceat(rows["traits"], starts),
    )


def find_echoes(store, cue, asked, seen, only_ask):
    """Return the first slot of each echo's reply, by the echo's."""
    best = descending(seen.rough)[:32]
    rows, matched = seen.rows[best], seen.lanes[:, best] >= LOOSE
    suspects = rows[
        (dot(cue.lane_weights, matched) >= 0.5)
        & (rows["length"] <= 2 * matched.sum(axis=0) + 2)
        & ((rows["traits"] & traits.ASKS > 0) | (rows["speaker"] > 0) | cue.text.endswith("?"))
        & (not cue.asks.question)
    ]
    questions = suspects[np.array(only_ask(suspects["episode"].tolist()), bool)]
    return {int(row["first"]): reply_to(store, row, asked.context) for row in questions}


def reply_to(store, question, scope):
    first = np.array([question["first"]], np.uint32)
    if question["session"]:
        rows = store.rows(union(store.neighbours(first, 3, scope)[3:]))
        rows = rows[(rows["speaker"] != question["speaker"]) | (question["speaker"] == 0)]
    else:
        later = first + question["passages"]
        later = later[later < store.count]
        rows = store.rows(later[store.admitted(later, scope)])
        is_soon = (rows["at"] >= question["at"]) & (rows["at"] <= question["at"] + DAY // 24)
        is_another = ~np.isin(rows["speaker"], [0, question["speaker"]])
        rows = rows[is_soon & is_another & (rows["session"] == 0)]
    return int(rows["first"][0]) if len(rows) else NO_SLOT


def pass_on(echoes, seen):
    for asked, answered in echoes.items():
        question, reply = seen.firsts == asked, seen.firsts == answered
        for name in ("rough", "gist", "lanes", "whole_lanes", "impacts", "whole_impacts"):
            one, share = getattr(seen, name), F(0.5 if "impacts" in name else 0.8)
            one[..., reply] = np.maximum(one[..., reply], share * one[..., question])


def choose(store, cue, asked, seen, echoes):
    rough = seen.rough - F(0 if cue.asks.summary else 0.4) * seen.length
    found = steering(cue, asked, seen.rows)
    weights = {"named speaker": 2, "own words": 1.2, "said near": 4, "names the time": 2}
    for name, weight in weights.items():
        rough += F(weight) * F(found.get(name, 0))
    order = descending(rough)
    digests = seen.rows["digest"][order]
    leading = list(dict.fromkeys(digests))[: asked.depth * 2 // 5 + asked.k]
    best = seen.firsts[order[np.isin(digests, leading)]]
    around = union(
        store.neighbours(best[: asked.depth // 8], 2, asked.context),
        store.neighbours(best[: asked.depth // 60], 20, asked.context),
        list(echoes.values()),
    )
    stating = [first for first, *_ in asked.facts]
    return union(best, around[store.admitted(around, asked.matches)], stating, list(echoes))


def breadth(cue):
    return len(cue.lanes) ** 0.5 - 1


def own_words(store, cue, seen, own):
    terms = cue.term_weights @ seen.impacts[:, own]
    loose = np.minimum(seen.whole_lanes[:, own], LOOSE)
    return {
        "lanes, unweighted": seen.lanes[:, own].mean(axis=0),
        "lanes, loosely": cue.lane_weights @ loose,
        "lanes, by salience": cue.lane_saliences @ loose,
        "lanes, faintly": cue.lane_weights @ np.minimum(loose, FAINT),
        "gist": seen.gist[own],
        "gist, unweighted": store.match_prefixes(cue.plain_prefix, seen.slots[own]),
        "terms": terms,
        "terms, by breadth": terms * breadth(cue),
    }


def neighbours(store, cue, seen, window, stretch):
    """The rows of `window` are each episode, the previous, the one before, and the next two."""
    own, previous, before_that, following, _ = window
    in_window = cue.lane_weights @ seen.whole_lanes[:, window].max(axis=1)
    in_stretch = cue.lane_weights @ seen.whole_lanes[:, stretch].max(axis=1)
    speakers = seen.rows["speaker"]
    is_another = (speakers[previous] != speakers[own]) | (speakers[own] == 0)
    was_asked = (previous != own) & is_another & (seen.traits[previous] & traits.ASKS > 0)
    carried = seen.whole_lanes[:, before_that] - seen.whole_lanes[:, own]
    prefixes = store.signatures(seen.slots)[0]

    def likeness(these, those):
        return 1 - np.unpackbits(prefixes[these] ^ prefixes[those], axis=-1).sum(axis=-1) / 512

    found = {
        "window lanes": in_window,
        "window lanes, by breadth": in_window * breadth(cue),
        "window terms": cue.term_weights @ seen.whole_impacts[:, window].max(axis=1),
        "window gist": seen.gist[window].max(axis=0),
        "replies": was_asked,
        "replies to a match": was_asked * np.maximum(seen.rough[previous] - seen.rough[own], 0),
        "continues a match": cue.lane_weights @ np.maximum(carried, 0),
        "opens a session": (previous == own) & (following != own),
        "stretch lanes": in_stretch,
        "stretch lanes, by breadth": in_stretch * breadth(cue),
        "changes the subject": -(likeness(window[1:3], own) * (window[1:3] != own)).max(axis=0),
    }
    if cue.asks.several:
        leaders, at = own[descending(seen.rough[own])[:12], np.newaxis], seen.rows["at"]
        found["adds to a list"] = -(likeness(leaders, own) * (at[own] > at[leaders])).max(axis=0)
    return found


def session(cue, seen, own):
    keys = np.where(seen.rows["session"], seen.rows["session"], ~seen.rows["first"])
    members = [keys == key for key in keys[own]]
    lanes = np.array([seen.whole_lanes[:, one].max(axis=1) for one in members]) @ cue.lane_weights
    return {
        "session lanes": lanes,
        "session lanes, by breadth": lanes * breadth(cue),
        "session lanes, for one answer": lanes * (not cue.asks.several),
        "session's best": np.array([seen.rough[one].max() for one in members]),
    }


def form(cue, seen, own, steered):
    length, marks = seen.length[own], seen.traits[own]
    found = {
        "brevity": -length,
        "not very long": np.minimum(math.log(45) - length, 0),
        "one passage": seen.rows["passages"][own] == 1,
        "names something": marks & traits.HAS_NAME > 0,
        "ends telling": marks & traits.ENDS_ASKING == 0,
        "not of the listener": marks & (traits.OF_SELF | traits.OF_LISTENER) != traits.OF_LISTENER,
    }
    if cue.asks.summary:
        found["says much"] = length
    if cue.asks.time:
        found["says when"] = marks & traits.NAMES_TIME > 0
    if cue.asks.number:
        found["gives a number"] = marks & traits.HAS_NUMBER > 0
    if (subject := steered.get("named speaker", steered.get("own words"))) is not None:
        found["speaks of self"] = subject * (marks & traits.OF_SELF > 0)
    return found


def steering(cue, asked, rows):
    named, _, own, assistant = cue.speakers
    of_the_assistant = cue.asks.advice or cue.asks.summary
    wanted = {
        "named speaker": named or assistant * cue.asks.advice,
        "first named speaker": named[: len(named) > 1],
        "own words": [] if of_the_assistant else own,
    }
    found = {name: np.isin(rows["speaker"], whom) for name, whom in wanted.items() if whom}
    if assistant and not of_the_assistant:
        found["not the assistant"] = -1.0 * np.isin(rows["speaker"], assistant)
    if cue.period:
        (start, end), at = map(float, cue.period), rows["at"].astype(float)
        strength = 1.0 if end - start < 40 * DAY else 0.5
        within = strength * ((at >= start) & (at < end))
        found |= {
            "said within": within,
            "said within, of no other time": within * (rows["traits"] & traits.NAMES_TIME == 0),
            "said near": strength * ((at >= start - DAY) & (at < end + 7 * DAY)),
            "said since": strength * (at >= start) * np.exp(np.minimum(end - at, 0) / (20 * DAY)),
            "names the time": strength * np.isin(rows["first"], asked.mentioning),
        }
    return found


def scores_of(found, weights):
    scores = sum(weights[name] * signal.astype(float) for name, signal in found.signals.items())
    if found.echoes.any():
        answers = ~found.echoes & (found.rough >= F(0.25) * found.rough[found.echoes].max())
        if answers.any():
            ceiling = np.sort(scores[answers])[-3:][0] - 0.1
            scores[found.echoes] -= max(scores[found.echoes].max() - ceiling, 0)
    return scores


def best_distinct(found, scores, count):
    """Return the best columns, the later winning a tie, and how many repeats each stands for."""
    rows, digests = found.rows, found.rows["digest"].tolist()
    leaders = {}
    for column in np.lexsort((rows["episode"], rows["at"], scores.round(4), found.exact))[::-1]:
        leaders.setdefault(digests[column], int(column))
    times = Counter(digests) | found.copies
    return list(leaders.values())[:count], [times[digest] - 1 for digest in leaders][:count]


def grounds_of(cue, asked, found, scores, best):
    signals, lanes, window = found.signals, found.lanes[:, best], found.window_lanes[:, best]
    lead = scores[best] - scores[best].max()
    rivals = (np.exp(lead) * np.where(found.echoes[best], 0.01, 1))[:10]
    is_name = np.array(cue.lane_is_name)
    is_name &= not (is_name | cue.lane_is_light).all()
    wanted = np.where(is_name, 1e-3, cue.lane_rarities)
    cover = wanted @ window / wanted.sum()
    specific = ~np.array(cue.lane_is_light) | all(cue.lane_is_light)
    salient = cue.lane_saliences / cue.lane_weights * cue.lane_rarities
    salient /= salient.sum()
    close = np.minimum(window, CLOSE)

    def fits(name):
        return np.where(signals[name][best], 1, -1) if name in signals else 0

    each = (
        cue.lane_rarities @ lanes,
        cue.lane_rarities @ window,
        cover,
        np.maximum(LOOSE - cover, 0) * is_name.any(),
        lanes[specific].min(axis=0),
        lanes.max(axis=0),
        signals["gist"][best],
        signals["session lanes"][best],
        cue.term_weights @ (found.impacts[:, best] > 0),
        lead - np.log(rivals.sum()),
        signals["brevity"][best],
        fits("named speaker"),
        fits("said near"),
        breadth(cue),
        cue.unseen_share,
        is_name.mean(),
        min(len(cue.corrections) / len(lanes), 1),
        math.log(np.clip(asked.passages, 3, 200_000)),
        salient @ close,
        salient @ (specific & cue.lane_is_unseen),
        salient @ np.maximum(CLOSE - found.lanes.max(axis=1), 0),
        0 if cue.asked_lane is None else close[cue.asked_lane] - LOOSE,
        fits("says when"),
        fits("gives a number"),
        cue.asks.several,
        cue.asks.summary,
        cue.names_the_unknown,
    )
    return np.array(np.broadcast_arrays(*each), float).T


def confidences_of(cue, asked, found, best, grounds, fitted):
    def chances(name, inputs, shift=0):
        hidden, output = map(np.array, fitted[name])
        logits = np.tanh(inputs @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1] + shift
        return 1 / (1 + np.exp(-logits))

    answerable = chances("answerable", grounds[0], -2.5 * cue.names_the_unknown)
    ceiling = np.interp(answerable, [0, 0.1, 0.45, 0.6, 1], [0, 0.2, 0.3, 0.8, 1])
    right = np.minimum(chances("right", grounds), ceiling)
    if asked.is_never_stated:
        right = 0.75 * right / (1 - 0.25 * right)
    right = np.minimum.accumulate(np.where(found.exact[best], 1, np.minimum(right, 0.95)))
    doubted = found.echoes | asked.lacks_its_code
    if cue.period and cue.period[1] - cue.period[0] <= DAY * 25 // 24:
        is_alone = (found.rows["session"] == 0) & (found.rows["traits"] & traits.NAMES_TIME == 0)
        doubted |= is_alone & (found.signals["said within"] == 0)
    return np.where((doubted & ~found.exact)[best], right * 0.3, right)


def nearest_later(store, cue, found, own, until):
    rows, gists = found.rows, found.signals["gist"]
    prefix = store.signatures(found.slots)[0][own]
    asked = np.where(found.signals["replies"], found.previous, found.slots)
    to_own = np.maximum(*(store.match_prefixes(prefix, at) for at in (found.slots, asked)))
    to_cue = np.maximum(gists, store.match_prefixes(cue.prefix, asked) - 2 * (asked == found.slots))
    nearness = (to_own + to_cue) / 2
    is_news = (rows["at"] > rows["at"][own]) & (rows["at"] <= until) & ~found.echoes
    is_news &= (rows["digest"] != rows["digest"][own]) & (nearness >= F(0.08))
    columns = np.flatnonzero(is_news)[::-1]
    marks = rows["traits"] | rows["traits"][own]
    return [
        (rows["episode"][at], found.slots[at], marks[at], (to_own[at], to_cue[at], gists[own]))
        for at in columns[descending(nearness[columns])[:3]]
    ]
