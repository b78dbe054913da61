from libc.stdint cimport int8_t, int16_t, uint8_t, uint32_t, uint64_t


cdef extern from "isa/backend.h" nogil:
    enum:
        HV_BYTES
        PREFIX_BYTES
        LANE_BYTES
        LANES
        SKETCH_WORDS
        SKETCH_GROUP

    void prefetch "AGIDB_PREFETCH"(const void *address)

    ctypedef struct Backend "agidb_backend":
        const char *name
        void (*distances)(const uint8_t *, const uint8_t *, size_t, uint32_t *) noexcept nogil
        void (*prefix_distances)(
            const uint8_t *, const uint8_t *, size_t, uint32_t *) noexcept nogil
        size_t (*near_sketches)(
            const uint8_t *, const uint8_t *, size_t, uint32_t, uint32_t, uint64_t *) noexcept nogil
        void (*nearest_lanes)(
            const uint8_t *, size_t, const uint8_t *, size_t, uint32_t *) noexcept nogil
        void (*bind)(const uint8_t *, const uint8_t *, uint8_t *) noexcept nogil
        void (*majority)(const uint8_t *, size_t, const uint8_t *, uint8_t *) noexcept nogil
        void (*project)(const int8_t *, size_t, size_t, const int16_t *, uint8_t *) noexcept nogil


cdef const Backend *active() except NULL
