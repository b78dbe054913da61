"""Stored questions that only ask what the cue asks, and the replies that they got.

Such an echo matches better than any answer can, so it passes its match on to its reply.
"""

from typing import NamedTuple

import numpy as np

from agidb._base.instants import DAY
from agidb._encode import traits
from agidb._encode.passages import split_sentences
from agidb._kernel.columns import descending
from agidb._kernel.slots import NO_SLOT, Scope, Slots
from agidb._recall.candidates import Measured, SlotArray
from agidb._recall.cue import Cue
from agidb._recall.intent import LIGHT_TERMS, is_question
from agidb._recall.signals import LOOSE_MATCH
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

_MAX_READ = 32
_MIN_COVER = 0.5  # of the cue
_MAX_BURST = 3  # turns from a question to its reply, since the asker may go on
_MAX_WAIT = DAY // 24  # for a reply outside any session
# A reply may be "no idea", so a plain statement should still win.
_PASSED_ON, _TERMS_PASSED_ON = 0.8, 0.5


class Echoes(NamedTuple):
    questions: SlotArray
    replies: SlotArray
    """The first slot of each one's reply, or NO_SLOT."""


def find_echoes(snapshot: Snapshot, cue: Cue, seen: Measured, scope: Scope) -> Echoes:
    best = descending(seen.rough)[:_MAX_READ]
    rows = seen.rows[best]
    matched = seen.lanes[:, best] >= LOOSE_MATCH
    suspects = rows[
        (cue.lane_weights @ matched >= _MIN_COVER)
        & (rows["length"] <= 2 * matched.sum(axis=0) + 2)
        & ((rows["traits"] & traits.ASKS > 0) | (rows["speaker"] > 0) | cue.text.endswith("?"))
    ]
    if cue.asks.question or not len(suspects):
        return Echoes(np.empty(0, np.uint32), np.empty(0, np.uint32))
    texts = {seq: text for seq, _, text in episodes.spoken(snapshot, suspects["episode"].tolist())}
    asking = [_only_asks(cue, texts.get(seq, "")) for seq in suspects["episode"].tolist()]
    questions = suspects["first"][asking]
    replies = [_reply(snapshot.slots, slot, scope) for slot in questions.tolist()]
    return Echoes(questions, np.array(replies, np.uint32))


def _only_asks(cue: Cue, text: str) -> bool:
    """A question may also tell: "Is Anna's birthday on 3 May a Sunday?" is no echo."""
    sentences = [[word for _, word in sentence] for sentence in split_sentences(text)]
    asked = [sentence for sentence in sentences if is_question(sentence)]
    if not asked:
        return False
    known = LIGHT_TERMS.union(word.term for word in cue.words)
    shared = new = 0
    for sentence in sentences:
        for at, word in enumerate(sentence):
            if word.term in known:
                shared += bool(word.term)
                if word.term and sentence not in asked:
                    return False
            elif word.term:
                new += 1
                if word.term[0].isdigit() or (at and word.text[0].isupper()):
                    return False
    return new <= shared


def _reply(store: Slots, slot: int, scope: Scope) -> int:
    """Return the next turn of somebody else, or just the next where nobody is named."""
    asked = np.array([slot], np.uint32)
    question = store.rows(asked)[0]
    if question["session"]:
        later = store.neighbours(asked, _MAX_BURST, scope)[_MAX_BURST:, 0]
        rows = store.rows(later[later != NO_SLOT])
        rows = rows[(rows["speaker"] != question["speaker"]) | (question["speaker"] == 0)]
    else:  # then only a change of speaker tells a reply from the next note
        later = (asked + question["passages"])[: int(slot + question["passages"] < store.count)]
        rows = store.rows(later[store.admitted(later, scope)])
        is_soon = (rows["at"] >= question["at"]) & (rows["at"] <= question["at"] + _MAX_WAIT)
        rows = rows[is_soon & (rows["session"] == 0) & (rows["speaker"] != question["speaker"])]
        rows = rows[rows["speaker"] > 0]
    return int(rows["first"][0]) if len(rows) else NO_SLOT


def pass_on(echoes: Echoes, seen: Measured) -> None:
    """Let each reply match nearly as well as its question, since it need not repeat its words."""
    for asked, answered in zip(*echoes, strict=True):
        question, reply = seen.firsts == asked, seen.firsts == answered
        if reply.any():
            for one in (seen.rough, seen.gist, seen.lanes, seen.whole_lanes, seen.impacts):
                share = _TERMS_PASSED_ON if one is seen.impacts else _PASSED_ON
                one[..., reply] = np.maximum(one[..., reply], share * one[..., question])
