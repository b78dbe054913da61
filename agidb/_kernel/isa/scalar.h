/* Plain C on 64-bit words, for processors with none of the other sets. */
#include "backend.h"

static inline uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline void store_word(uint8_t *bytes, uint64_t word) { memcpy(bytes, &word, sizeof word); }

/* Baseline x86-64 has no POPCNT. */
static inline uint32_t count_word(uint64_t word) {
    word -= (word >> 1) & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + ((word >> 2) & 0x3333333333333333u);
    word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0Fu;
    return (uint32_t)((word * 0x0101010101010101u) >> 56);
}

static inline uint32_t hamming_scalar(const uint8_t *a, const uint8_t *b, size_t bytes) {
    uint32_t distance = 0;
    for (size_t at = 0; at < bytes; at += 8)
        distance += count_word(load_word(a + at) ^ load_word(b + at));
    return distance;
}

static void distances_scalar(const uint8_t *query, const uint8_t *vectors, size_t count,
                             uint32_t *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = hamming_scalar(query, vectors + i * HV_BYTES, HV_BYTES);
}

static inline uint32_t prefix_distance_scalar(const uint8_t *query, const uint8_t *prefix) {
    return hamming_scalar(query, prefix, PREFIX_BYTES);
}

static inline void group_distances_scalar(const uint64_t *query, const uint8_t *group,
                                          uint64_t *out) {
    for (size_t i = 0; i < SKETCH_GROUP; i++) {
        out[i] = 0;
        for (size_t word = 0; word < SKETCH_WORDS; word++)
            out[i] += count_word(query[word] ^ load_word(group + 8 * (word * SKETCH_GROUP + i)));
    }
}

static void nearest_lanes_scalar(const uint8_t *cue, size_t cue_count, const uint8_t *lanes,
                                 size_t used, uint32_t *out) {
    for (size_t i = 0; i < cue_count; i++, cue += LANE_BYTES) {
        uint32_t nearest = 8 * LANE_BYTES;
        for (size_t lane = 0; lane < used; lane++) {
            uint32_t distance = hamming_scalar(cue, lanes + lane * LANE_BYTES, LANE_BYTES);
            if (distance < nearest) nearest = distance;
        }
        out[i] = nearest;
    }
}

#define LABEL "scalar"
#define NAME(operation) operation##_scalar
#define TARGET
#define REGISTER uint64_t
#define LOAD load_word
#define STORE store_word
#define XOR(a, b) ((a) ^ (b))
#define AND(a, b) ((a) & (b))
#include "template.h"
