# The scan for the nearest prefixes, which is bound by memory.
#
# In a large scope it reads sketches first: copies of each prefix's first 256 bits, packed together.
# Only the nearest few percent by sketch have their whole prefixes read.

cdef enum:
    SURVIVORS_EACH = 12  # whole prefixes that are read for each one that is wanted
    MIN_SURVIVORS = 2048
    SPARSE = 4  # a scattered read costs about as much as this many in a run


@cython.final
cdef class Summaries:
    """The zone and the sketches of each full segment of one buffer, filled in by the first scan.

    A full segment changes only where an erasure blanks a slot, which its namespace sees as dead.
    """

    def __init__(self, size_t segments):
        cdef size_t sketch_bytes = segments * SEGMENT * SKETCH_WORDS * sizeof(uint64_t)
        # Pages that are never written cost nothing, and NumPy asks for huge ones.
        self.memory = np.empty(64 + sketch_bytes + segments * sizeof(Zone), np.uint8)
        cdef uint8_t[::1] memory = self.memory
        self.sketches = <uint64_t *>&memory[-<size_t>&memory[0] % 64]
        self.zones = <Zone *>(<char *>self.sketches + sketch_bytes)
        self.capacity = segments


cdef void summarise(Slots store) noexcept nogil:
    if store.summarised == store.settled:
        return
    with store.summaries.lock:
        while store.summaries.count < store.settled:
            summarise_segment(store, store.summaries.count)
            store.summaries.count += 1
    store.summarised = store.settled


cdef void summarise_segment(Slots store, size_t segment) noexcept nogil:
    cdef Zone zone = Zone(INT64_MAX, INT64_MIN, INT64_MIN, store.row(segment * SEGMENT).space)
    cdef const Row *row
    cdef size_t slot
    for slot in range(segment * SEGMENT, (segment + 1) * SEGMENT):
        row = store.row(slot)
        zone.earliest, zone.latest = min(zone.earliest, row.at), max(zone.latest, row.at)
        zone.last_recorded = max(zone.last_recorded, row.recorded_at)
        zone.space *= zone.space == row.space
        put_sketch(store.summaries.sketches, slot, store.prefix(slot))
    store.summaries.zones[segment] = zone


cdef Py_ssize_t nearest_prefixes(
    Arena *arena, Slots store, const uint8_t *query, size_t k, Scope scope, bint by_sketch,
    SlotList *found,
) except -1 nogil:
    cdef size_t i, total = scope.listed.shape[0] if scope.has_list else store.count
    cdef size_t surviving = max(SURVIVORS_EACH * k, <size_t>MIN_SURVIVORS)
    cdef bint is_dense = 2 * SPARSE * total >= store.count
    cdef Nearest survivors, best = Nearest(room_for(arena, k), 0, k, MAX_DISTANCE)
    if not k:
        return 0
    if is_dense:
        summarise(store)
    if by_sketch and is_dense and total > SPARSE * surviving:
        survivors = Nearest(room_for(arena, surviving), 0, surviving, MAX_DISTANCE)
        scan_sketches(store, query, scope, &survivors)
        scan_survivors(store, query, &survivors, &best)
        scan_run(store, query, store.summarised * SEGMENT, store.count, scope, &best)
    elif scope.has_list:
        scan_list(store, query, scope, &best)
    else:
        scan_run(store, query, 0, store.count, scope, &best)
    trim(&best)
    for i in range(best.count // 2):  # so that the later wins a tie
        best.keys[i], best.keys[best.count - 1 - i] = best.keys[best.count - 1 - i], best.keys[i]
    sort_by_rank(arena, best.keys, best.count)
    for i in range(best.count):
        append(found, <uint32_t>best.keys[i])
    return best.count


cdef void scan_sketches(
    Slots store, const uint8_t *query, Scope scope, Nearest *near
) noexcept nogil:
    cdef size_t segment, added
    cdef Overlap overlap
    for segment in range(store.summarised):
        overlap = store.overlap(segment, scope)
        if overlap != NONE:
            added = store.backend.near_sketches(
                query,
                <const uint8_t *>(store.summaries.sketches + segment * SEGMENT * SKETCH_WORDS),
                SEGMENT, near.limit, segment * SEGMENT, near.keys + near.count,
            )
            admit(store, scope, overlap, near, added)
    trim(near)


cdef void scan_survivors(
    Slots store, const uint8_t *query, const Nearest *survivors, Nearest *near
) noexcept nogil:
    cdef const uint8_t *ahead
    cdef uint32_t slot, distance
    cdef size_t i
    for i in range(survivors.count):
        ahead = store.prefix(<uint32_t>survivors.keys[min(i + 16, survivors.count - 1)])
        prefetch(ahead)
        prefetch(ahead + 64)
        slot = <uint32_t>survivors.keys[i]
        store.backend.prefix_distances(query, store.prefix(slot), 1, &distance)
        near.keys[near.count] = ranked(distance, slot)
        near.count += distance <= near.limit
        trim_if_full(near)


cdef void scan_list(Slots store, const uint8_t *query, Scope scope, Nearest *near) noexcept nogil:
    cdef size_t done = 0, run, total = scope.listed.shape[0]
    while done < total:
        prefetch(store.prefix(scope.listed[min(done + 16, total - 1)]))
        run = 1
        while done + run < total and scope.listed[done + run] == scope.listed[done] + run:
            run += 1
        scan_run(store, query, scope.listed[done], scope.listed[done] + run, scope, near)
        done += run


cdef void scan_run(
    Slots store, const uint8_t *query, size_t first, size_t end, Scope scope, Nearest *near
) noexcept nogil:
    cdef uint32_t distances[SEGMENT]
    cdef size_t run, added, i
    cdef Overlap overlap
    while first < end:
        run, added = min(end - first, SEGMENT - first % SEGMENT), 0
        overlap = store.overlap(first // SEGMENT, scope)
        if overlap != NONE:
            store.backend.prefix_distances(query, store.prefix(first), run, distances)
            for i in range(run):
                near.keys[near.count + added] = ranked(distances[i], first + i)
                added += distances[i] <= near.limit
            admit(store, scope, overlap, near, added)
        first += run


cdef inline void admit(
    Slots store, Scope scope, Overlap overlap, Nearest *near, size_t added
) noexcept nogil:
    """Keep those in scope of the keys that were written after the last. All are of one segment."""
    cdef const uint64_t *keys = near.keys + near.count
    cdef uint64_t key
    cdef size_t i
    if overlap == WHOLE and not (scope.has_list or store.dead_bytes):
        near.count += added
    else:
        for i in range(added if overlap == PART else 0):  # together, so that the waits overlap
            prefetch(store.row(<uint32_t>keys[i]))
        for i in range(added):
            key = near.keys[near.count] = keys[i]
            near.count += store.shows_within(<uint32_t>key, scope, overlap)
    trim_if_full(near)
