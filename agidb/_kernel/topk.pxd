# The k smallest of a stream of 64-bit keys, in a max-heap. A key holds the rank in its high bits
# and the index in its low ones, so one comparison also breaks the ties that distances abound in.

from libc.stdint cimport UINT64_MAX, uint64_t


cdef struct TopK:
    uint64_t *keys
    size_t size
    size_t capacity
    uint64_t bound  # only keys below this can enter


cdef inline TopK topk_over(uint64_t *keys, size_t capacity) noexcept nogil:
    cdef TopK top
    top.keys = keys
    top.size = 0
    top.capacity = capacity
    top.bound = UINT64_MAX if capacity else 0
    return top


cdef inline void topk_push(TopK *top, uint64_t key) noexcept nogil:
    """Add a key that is below `top.bound`."""
    cdef uint64_t *keys = top.keys
    cdef size_t at, child
    if top.size < top.capacity:
        at = top.size
        top.size += 1
        while at and keys[(at - 1) // 2] < key:
            keys[at] = keys[(at - 1) // 2]
            at = (at - 1) // 2
    else:
        at = 0
        while 2 * at + 1 < top.size:
            child = 2 * at + 1
            child += child + 1 < top.size and keys[child + 1] > keys[child]
            if keys[child] <= key:
                break
            keys[at] = keys[child]
            at = child
    keys[at] = key
    if top.size == top.capacity:
        top.bound = keys[0]
