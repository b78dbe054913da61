/* AVX2 has no popcount: VPSHUFB looks up each nibble's, and VPSADBW adds the bytes. */
#include <immintrin.h>

#include "backend.h"

#define LABEL "avx2"
#define NAME(operation) operation##_avx2
#define TARGET AGIDB_TARGET("avx2")
#define REGISTER __m256i
#define LOAD(bytes) _mm256_loadu_si256((const __m256i *)(bytes))
#define STORE(bytes, value) _mm256_storeu_si256((__m256i *)(bytes), value)
#define XOR _mm256_xor_si256
#define AND _mm256_and_si256

TARGET static inline __m256i count_bytes_avx2(__m256i bits) {
    const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,
                                           0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    const __m256i nibble = _mm256_set1_epi8(0x0F);
    return _mm256_add_epi8(_mm256_shuffle_epi8(table, AND(bits, nibble)),
                           _mm256_shuffle_epi8(table, AND(_mm256_srli_epi16(bits, 4), nibble)));
}

/* Four partial distances. A byte counter overflows after 31 registers, so `bytes` <= 992. */
TARGET static inline __m256i partial_sums_avx2(const uint8_t *a, const uint8_t *b, size_t bytes) {
    __m256i counts = _mm256_setzero_si256();
    for (size_t at = 0; at < bytes; at += 32)
        counts = _mm256_add_epi8(counts, count_bytes_avx2(XOR(LOAD(a + at), LOAD(b + at))));
    return _mm256_sad_epu8(counts, _mm256_setzero_si256());
}

TARGET static inline __m128i fold_avx2(__m256i sums) {
    __m128i halves = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    return _mm_add_epi64(halves, _mm_unpackhi_epi64(halves, halves));
}

TARGET static void distances_avx2(const uint8_t *query, const uint8_t *vectors, size_t count,
                                  uint32_t *out) {
    for (size_t i = 0; i < count; i++, vectors += HV_BYTES) {
        __m256i sums = _mm256_setzero_si256();
        for (size_t at = 0; at < HV_BYTES; at += 256) {
            for (size_t line = 0; line < 256; line += 64)
                AGIDB_PREFETCH(vectors + PREFETCH_AHEAD_BYTES + at + line);
            sums = _mm256_add_epi64(sums, partial_sums_avx2(query + at, vectors + at, 256));
        }
        out[i] = (uint32_t)_mm_cvtsi128_si32(fold_avx2(sums));
    }
}

TARGET static inline uint32_t prefix_distance_avx2(const uint8_t *query, const uint8_t *prefix) {
    return (uint32_t)_mm_cvtsi128_si32(fold_avx2(partial_sums_avx2(query, prefix, PREFIX_BYTES)));
}

TARGET static inline void group_distances_avx2(const uint64_t *query, const uint8_t *group,
                                               uint64_t *out) {
    for (size_t i = 0; i < SKETCH_GROUP; i += 4) {
        __m256i counts = _mm256_setzero_si256();
        for (size_t word = 0; word < SKETCH_WORDS; word++)
            counts = _mm256_add_epi8(
                counts, count_bytes_avx2(XOR(_mm256_set1_epi64x((long long)query[word]),
                                             LOAD(group + 8 * (word * SKETCH_GROUP + i)))));
        STORE(out + i, _mm256_sad_epu8(counts, _mm256_setzero_si256()));
    }
}

/* Four lanes share one reduction, as the four 16-bit fields of each 64-bit partial sum. */
TARGET static void nearest_lanes_avx2(const uint8_t *cue, size_t cue_count, const uint8_t *lanes,
                                      size_t used, uint32_t *out) {
    for (size_t i = 0; i < cue_count; i++, cue += LANE_BYTES) {
        __m128i nearest = _mm_set1_epi16(8 * LANE_BYTES);
        for (size_t first = 0; first < used; first += 4) {
            __m256i fields = _mm256_setzero_si256();
            for (size_t lane = first; lane < first + 4; lane++)
                fields = _mm256_or_si256(
                    _mm256_slli_epi64(fields, 16),
                    partial_sums_avx2(cue, lanes + lane * LANE_BYTES, LANE_BYTES));
            nearest = _mm_min_epu16(nearest, fold_avx2(fields));
        }
        nearest = _mm_minpos_epu16(_mm_unpacklo_epi64(nearest, nearest));
        out[i] = (uint32_t)_mm_extract_epi16(nearest, 0);
    }
}

#include "template.h"
