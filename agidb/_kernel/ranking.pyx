"""The ranking of one recall, from its cue to its best episodes, in one call without the GIL.

Each stage has a file in `stages/`, and they run in the order in which they are included below.
`tests/support/ranking_oracle.py` says the same in NumPy.
"""

cimport cython
from libc.math cimport INFINITY, exp, log, logf, rint, sqrt, tanh
from libc.stdint cimport UINT32_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memmove, memset

from agidb._kernel.arena cimport Arena, allocate, release
from agidb._kernel.backend cimport LANE_BYTES, LANES, PREFIX_BYTES, Backend, active, prefetch
from agidb._kernel.keys cimport (
    Numbering,
    SlotList,
    append,
    cell_of,
    descending,
    has,
    number,
    numbering,
    ranked,
    slot_list,
    sort_by_rank,
    sort_distinct,
)
from agidb._kernel.postings cimport Postings
from agidb._kernel.slots cimport Row, Scope, Slots, used_lanes

import numpy as np

from agidb._kernel.slots import ROW, SlotError

include "stages/query.pxi"
include "stages/gathering.pxi"
include "stages/measuring.pxi"
include "stages/echoes.pxi"
include "stages/finalists.pxi"
include "stages/signals.pxi"
include "stages/scoring.pxi"
include "stages/confidence.pxi"
include "stages/later.pxi"
include "stages/evidence.pxi"


def rank(Slots store not None, Query query not None, Model model not None, size_t count, only_ask):
    """Return the finalists for a query, with the best `count` distinct ones chosen.

    `only_ask` is given the seqs of episodes that may only ask what the cue asks, and says which
    do. Beside a sealed store's details, it is all that takes the GIL back.
    """
    cdef Measured measured = Measured(store, query)
    cdef Evidence evidence = Evidence.__new__(Evidence)
    cdef SlotList *gathered
    cdef Echoes echoes
    cdef Finalist *finalists
    evidence.store, evidence.query = store, query
    for scope in (query.matches, query.then, query.theirs):
        if scope is not None:
            store.require_scannable(scope)
    with nogil:
        gathered = gather(
            &measured.arena, store, query, &evidence.arms, &evidence.copies, &evidence.arena
        )
        measured.add(gathered)
        measured.mark_mentioning()
        find_echoes(measured, only_ask, &echoes)
        finalists = choose_finalists(measured, &echoes, &evidence.arena, &evidence.count)
        evidence.finalists = finalists
        compute_signals(measured, &echoes, finalists, evidence.count, &evidence.arena)
        score(model, finalists, evidence.count, NULL)
        evidence.select(model, count, NULL)
    return evidence
