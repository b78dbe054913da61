"""Finding, among a recall's finalists, the later passages that are most like an earlier one."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

from agidb._kernel.backend cimport PREFIX_BYTES, Backend, active
from agidb._kernel.slots cimport Row, Scope, Slots

cdef enum:
    MAX_KEPT = 8


cdef struct Near:
    Py_ssize_t column
    float to_earlier, to_cue, mean


def nearest_later(
    Slots store not None, Scope context not None, const uint8_t[::1] cue, owns, *,
    const uint32_t[::1] slots, const float[::1] gists, const uint8_t[::1] replies,
    const uint8_t[::1] echoes, int64_t until, float least, Py_ssize_t most,
):
    """For each column in `owns`, the `most` later ones that are nearest both to it and to the cue.

    `gists` are the columns' similarities to the cue. Repeats and echoes are left out, and a reply
    is as near as its question. A result has the own column, the later episode, its slot, the traits
    of either passage, and three similarities: of the two, and of the cue to later and earlier.
    """
    cdef Py_ssize_t count = slots.shape[0], own, column, size, at
    if not count == gists.shape[0] == replies.shape[0] == echoes.shape[0]:
        raise ValueError("there must be a gist, a reply flag and an echo flag for each slot")
    if cue.shape[0] != PREFIX_BYTES or not 0 < most <= MAX_KEPT:
        raise ValueError(f"a prefix has {PREFIX_BYTES} bytes, and from 1 to {MAX_KEPT} are kept")
    store.require(slots)
    cdef const Backend *backend = active()
    cdef Near best[MAX_KEPT + 1]
    cdef Near near
    cdef const Row *earlier
    cdef const Row *later
    cdef const uint8_t *prefix
    cdef uint32_t asked
    found = []
    for own in owns:
        if not 0 <= own < count:
            raise ValueError(f"there is no column {own} among {count}")
        earlier, prefix, size = store.row(slots[own]), store.prefix(slots[own]), 0
        with nogil:
            for column in range(count - 1, -1, -1):  # the last stored wins a tie
                later = store.row(slots[column])
                if echoes[column] or later.digest == earlier.digest:
                    continue
                if not earlier.at < later.at <= until:
                    continue
                near.column, near.to_cue = column, gists[column]
                near.to_earlier = similarity(backend, prefix, store.prefix(slots[column]))
                if replies[column] and later.first < store.count:
                    asked = store.before(later.first)
                    if asked < store.count and context.admits(store.row(asked), asked):
                        near.to_earlier = max(
                            near.to_earlier, similarity(backend, prefix, store.prefix(asked))
                        )
                        near.to_cue = max(
                            near.to_cue, similarity(backend, &cue[0], store.prefix(asked))
                        )
                near.mean = (near.to_earlier + near.to_cue) / 2
                if near.mean >= least:
                    at, size = size, min(size + 1, most)
                    while at and best[at - 1].mean < near.mean:
                        best[at] = best[at - 1]
                        at -= 1
                    best[at] = near
        for near in best[:size]:
            later = store.row(slots[near.column])
            similarities = near.to_earlier, near.to_cue, gists[own]
            traits = later.traits | earlier.traits
            found.append((own, later.episode, slots[near.column], traits, similarities))
    return found


cdef inline float similarity(
    const Backend *backend, const uint8_t *one, const uint8_t *other
) noexcept nogil:
    cdef uint32_t distance
    backend.prefix_distances(one, other, 1, &distance)
    return 1 - <float>distance / (4 * PREFIX_BYTES)
