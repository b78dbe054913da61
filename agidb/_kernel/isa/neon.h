/* NEON counts the bits of each byte; pairwise additions widen the counts. */
#include <arm_neon.h>

#include "backend.h"

#define LABEL "neon"
#define NAME(operation) operation##_neon
#define TARGET
#define REGISTER uint8x16_t
#define LOAD vld1q_u8
#define STORE vst1q_u8
#define XOR veorq_u8
#define AND vandq_u8

/* A byte counter overflows after 31 registers, so `bytes` <= 496. */
static inline uint8x16_t count_bytes_neon(const uint8_t *a, const uint8_t *b, size_t bytes) {
    uint8x16_t counts = vdupq_n_u8(0);
    for (size_t at = 0; at < bytes; at += 16)
        counts = vaddq_u8(counts, vcntq_u8(XOR(LOAD(a + at), LOAD(b + at))));
    return counts;
}

static void distances_neon(const uint8_t *query, const uint8_t *vectors, size_t count,
                           uint32_t *out) {
    for (size_t i = 0; i < count; i++, vectors += HV_BYTES) {
        uint16x8_t sums = vdupq_n_u16(0);
        for (size_t at = 0; at < HV_BYTES; at += 128)
            sums = vpadalq_u8(sums, count_bytes_neon(query + at, vectors + at, 128));
        out[i] = vaddlvq_u16(sums);
    }
}

static inline uint32_t prefix_distance_neon(const uint8_t *query, const uint8_t *prefix) {
    return vaddlvq_u8(count_bytes_neon(query, prefix, PREFIX_BYTES));
}

static inline void group_distances_neon(const uint64_t *query, const uint8_t *group,
                                        uint64_t *out) {
    for (size_t i = 0; i < SKETCH_GROUP; i += 2) {
        uint8x16_t counts = vdupq_n_u8(0);
        for (size_t word = 0; word < SKETCH_WORDS; word++)
            counts = vaddq_u8(counts, vcntq_u8(XOR(vreinterpretq_u8_u64(vdupq_n_u64(query[word])),
                                                   LOAD(group + 8 * (word * SKETCH_GROUP + i)))));
        vst1q_u64(out + i, vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(counts))));
    }
}

static void nearest_lanes_neon(const uint8_t *cue, size_t cue_count, const uint8_t *lanes,
                               size_t used, uint32_t *out) {
    for (size_t i = 0; i < cue_count; i++, cue += LANE_BYTES) {
        uint32_t nearest = 8 * LANE_BYTES;
        for (size_t lane = 0; lane < used; lane++) {
            uint32_t distance =
                vaddlvq_u8(count_bytes_neon(cue, lanes + lane * LANE_BYTES, LANE_BYTES));
            if (distance < nearest) nearest = distance;
        }
        out[i] = nearest;
    }
}

#include "template.h"
