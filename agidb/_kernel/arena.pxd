# Memory for one call, taken without the GIL and given back all at once.

from libc.stdlib cimport free, malloc

cdef enum:
    LINK_BYTES = 16  # a block starts with the address of the one before, padded to keep alignment


cdef struct Arena:
    void *last


cdef inline void *allocate(Arena *arena, size_t count, size_t size) except NULL nogil:
    cdef void **block = <void **>malloc(LINK_BYTES + count * size)
    if block == NULL:
        with gil:
            raise MemoryError
    block[0], arena.last = arena.last, block
    return <char *>block + LINK_BYTES


cdef inline void release(Arena *arena) noexcept nogil:
    cdef void *block
    while arena.last != NULL:
        block, arena.last = arena.last, (<void **>arena.last)[0]
        free(block)
