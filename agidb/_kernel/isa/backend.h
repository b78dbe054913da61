/* What every instruction set provides. These headers build without Python, so that the back ends
 * which a machine lacks can be tested under emulation. No pointer needs to be aligned. */
#ifndef AGIDB_BACKEND_H
#define AGIDB_BACKEND_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HV_BYTES 1024
#define PREFIX_BYTES 128
#define LANE_BYTES 32
#define LANES 32
/* A sketch is the first words of a prefix. Sketches are stored in groups, word by word, so that a
 * register holds one word of several and no sum has to cross it. */
#define SKETCH_WORDS 4
#define SKETCH_GROUP 8

typedef struct {
    const char *name;
    /* Hamming distances from `query` to `count` contiguous hypervectors, or prefixes. */
    void (*distances)(const uint8_t *query, const uint8_t *vectors, size_t count, uint32_t *out);
    void (*prefix_distances)(const uint8_t *query, const uint8_t *prefixes, size_t count,
                             uint32_t *out);
    /* Writes `distance << 32 | first + i` for each sketch i within `limit` of the query's, and
     * returns how many there are. `count` is of whole groups, and `out` has room for all. */
    size_t (*near_sketches)(const uint8_t *query, const uint8_t *sketches, size_t count,
                            uint32_t limit, uint32_t first, uint64_t *out);
    /* For each cue lane, the distance to the nearest of `used` lanes, a multiple of 4. */
    void (*nearest_lanes)(const uint8_t *cue, size_t cue_count, const uint8_t *lanes, size_t used,
                          uint32_t *out);
    void (*bind)(const uint8_t *a, const uint8_t *b, uint8_t *out);
    /* `tie_break` votes only when `count` is even. `count` is from 1 to 2^31. */
    void (*majority)(const uint8_t *vectors, size_t count, const uint8_t *tie_break, uint8_t *out);
    /* Bit i of `out`, low bit first, is set when row i of `matrix` times `vector` is positive. */
    void (*project)(const int8_t *matrix, size_t bits, size_t width, const int16_t *vector,
                    uint8_t *out);
} agidb_backend;

/* Only the functions marked with this use the wider instructions, so one build runs anywhere. */
#if defined(__GNUC__) && !defined(AGIDB_SIMDE)
#define AGIDB_TARGET(features) __attribute__((target(features)))
#else
#define AGIDB_TARGET(features)
#endif

/* What is prefetched for one use does not push the rest of a recall out of the caches. */
#if defined(__GNUC__)
#define AGIDB_PREFETCH(address) __builtin_prefetch(address)
#define AGIDB_PREFETCH_ONCE(address) __builtin_prefetch(address, 0, 0)
#else
#define AGIDB_PREFETCH(address) ((void)0)
#define AGIDB_PREFETCH_ONCE(address) ((void)0)
#endif

/* Hardware prefetchers stop at each 4 KiB page, so scans ask for the next one themselves. */
#define PREFETCH_AHEAD_BYTES 4096

#endif
