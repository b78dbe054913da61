# Sorting and looking up integer keys. A comparison sort of a recall's few hundred keys would spend
# most of its time on mispredicted branches.

from libc.stdint cimport INT32_MAX, UINT32_MAX, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from agidb._kernel.arena cimport Arena, allocate


cdef inline uint64_t ranked(uint32_t rank, uint32_t item) noexcept nogil:
    """Return a key for `sort_by_rank`. Its low half is the item."""
    return <uint64_t>rank << 32 | item


cdef inline uint32_t descending(float score) noexcept nogil:
    """Return a rank that falls as the score rises."""
    cdef uint32_t bits
    score = score if score else 0  # not -0
    memcpy(&bits, &score, sizeof(bits))
    # As integers, negative floats already descend, and come after the others.
    return bits if bits >> 31 else bits ^ INT32_MAX


cdef inline int sort_by_rank(Arena *arena, uint64_t *keys, size_t count) except -1 nogil:
    """Sort keys by their high halves, a byte at a time. Ties keep their order."""
    cdef uint64_t *source = keys
    cdef uint64_t *target = <uint64_t *>allocate(arena, count, sizeof(uint64_t))
    cdef uint64_t varying = 0
    cdef uint32_t places[256]
    cdef uint32_t total, byte
    cdef size_t i, shift
    for i in range(count):
        varying |= keys[i] ^ keys[0]
    for shift in range(32, 64, 8):
        if not varying >> shift & 0xFF:
            continue
        memset(places, 0, sizeof(places))
        for i in range(count):
            places[source[i] >> shift & 0xFF] += 1
        total = 0
        for byte in range(256):
            places[byte], total = total, total + places[byte]
        for i in range(count):
            byte = source[i] >> shift & 0xFF
            target[places[byte]] = source[i]
            places[byte] += 1
        source, target = target, source
    if source != keys:
        memcpy(keys, source, count * sizeof(uint64_t))
    return 0


cdef struct SlotList:
    uint32_t *slots
    size_t count


cdef inline SlotList *slot_list(Arena *arena, size_t capacity) except NULL nogil:
    cdef SlotList *made = <SlotList *>allocate(arena, 1, sizeof(SlotList) + 4 * capacity)
    made.slots, made.count = <uint32_t *>(made + 1), 0
    return made


cdef inline void append(SlotList *target, uint32_t slot) noexcept nogil:
    target.slots[target.count] = slot
    target.count += 1


cdef inline int sort_distinct(Arena *arena, SlotList *given) except -1 nogil:
    """Put the slots in ascending order, each once."""
    cdef uint64_t *keys = <uint64_t *>allocate(arena, given.count, sizeof(uint64_t))
    cdef size_t i, count = given.count
    for i in range(count):
        keys[i] = ranked(given.slots[i], 0)
    sort_by_rank(arena, keys, count)
    given.count = 0
    for i in range(count):
        given.slots[given.count] = keys[i] >> 32
        given.count += i == 0 or keys[i] != keys[i - 1]
    return 0


# Numbers keys in their order of appearance, in an open hash table that is at most half full.
cdef struct Numbering:
    uint64_t *keys  # by number
    uint32_t *cells  # a number, or UINT32_MAX
    size_t count
    size_t bits


cdef inline Numbering *numbering(Arena *arena, size_t capacity) except NULL nogil:
    cdef Numbering *made = <Numbering *>allocate(arena, 1, sizeof(Numbering))
    made.count, made.bits = 0, 1
    while <size_t>1 << made.bits < 2 * capacity:
        made.bits += 1
    made.keys = <uint64_t *>allocate(arena, capacity, sizeof(uint64_t))
    made.cells = <uint32_t *>allocate(arena, <size_t>1 << made.bits, sizeof(uint32_t))
    memset(made.cells, 0xFF, sizeof(uint32_t) << made.bits)
    return made


cdef inline uint32_t *cell_of(const Numbering *table, uint64_t key) noexcept nogil:
    # Multiplying by the golden ratio mixes a key into its high bits.
    cdef size_t cell = key * 0x9E3779B97F4A7C15ULL >> (64 - table.bits)
    while table.cells[cell] != UINT32_MAX and table.keys[table.cells[cell]] != key:
        cell = (cell + 1) & ((<size_t>1 << table.bits) - 1)
    return &table.cells[cell]


cdef inline bint has(const Numbering *table, uint64_t key) noexcept nogil:
    return cell_of(table, key)[0] != UINT32_MAX


cdef inline size_t number(Numbering *table, uint64_t key) noexcept nogil:
    """Return a key's number. A new key gets the next one."""
    cdef uint32_t *cell = cell_of(table, key)
    if cell[0] == UINT32_MAX:
        cell[0], table.keys[table.count] = table.count, key
        table.count += 1
    return cell[0]
