"""Telling by its words whether a stored question only asks what the cue asks.

The kernel finds the suspects, and lets such an echo pass its match on to its reply.
"""

import re

from agidb._encode.passages import split_sentences
from agidb._recall.cue import Cue
from agidb._recall.intent import LIGHT_TERMS, is_question
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

_MAY_ASK = re.compile("[?？؟\n]")  # a question has its mark, or ends a line without a stop


def only_ask(snapshot: Snapshot, cue: Cue, seqs: list[int]) -> list[bool]:
    """Return which of these episodes are echoes of the cue."""
    texts = {seq: text for seq, _, text in episodes.spoken(snapshot, seqs)}
    return [_only_asks(cue, texts.get(seq, "")) for seq in seqs]


def _only_asks(cue: Cue, text: str) -> bool:
    """A question may also tell: "Is Anna's birthday on 3 May a Sunday?" is no echo."""
    if text.endswith((".", "!")) and not _MAY_ASK.search(text):
        return False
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
