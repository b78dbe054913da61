/* AVX-512 with VPOPCNTDQ: one instruction counts eight words. */
#ifdef AGIDB_SIMDE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#endif

#include "backend.h"

#define LABEL "avx512"
#define NAME(operation) operation##_avx512
#define TARGET AGIDB_TARGET("avx512f,avx512bw,avx512vpopcntdq")
#define REGISTER __m512i
#define LOAD(bytes) _mm512_loadu_si512((const void *)(bytes))
#define STORE(bytes, value) _mm512_storeu_si512((void *)(bytes), value)
#define XOR _mm512_xor_si512
#define AND _mm512_and_si512

/* Written out because SIMDe lacks _mm512_reduce_add_epi64. */
TARGET static inline uint64_t fold_avx512(__m256i sums) {
    __m128i halves = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(halves, _mm_unpackhi_epi64(halves, halves)));
}

TARGET static inline uint32_t hamming_avx512(const uint8_t *query, const uint8_t *row,
                                             size_t bytes) {
    __m512i sums = _mm512_setzero_si512();
    for (size_t at = 0; at < bytes; at += 64)
        sums = _mm512_add_epi64(sums, _mm512_popcnt_epi64(XOR(LOAD(query + at), LOAD(row + at))));
    return (uint32_t)fold_avx512(
        _mm256_add_epi64(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64(sums, 1)));
}

TARGET static void distances_avx512(const uint8_t *query, const uint8_t *vectors, size_t count,
                                    uint32_t *out) {
    for (size_t i = 0; i < count; i++, vectors += HV_BYTES) {
        for (size_t line = 0; line < HV_BYTES; line += 64)
            AGIDB_PREFETCH(vectors + PREFETCH_AHEAD_BYTES + line);
        out[i] = hamming_avx512(query, vectors, HV_BYTES);
    }
}

TARGET static inline uint32_t prefix_distance_avx512(const uint8_t *query, const uint8_t *prefix) {
    return hamming_avx512(query, prefix, PREFIX_BYTES);
}

/* One instruction packs those of a group that pass. */
TARGET static inline size_t keep_near_avx512(const uint64_t *query, const uint8_t *group,
                                             uint32_t limit, size_t first, uint64_t *out) {
    static const uint8_t bits_set[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    __m512i sums = _mm512_setzero_si512();
    for (size_t word = 0; word < SKETCH_WORDS; word++)
        sums = _mm512_add_epi64(
            sums, _mm512_popcnt_epi64(XOR(_mm512_set1_epi64((long long)query[word]),
                                          LOAD(group + 8 * word * SKETCH_GROUP))));
    unsigned near = _mm512_cmple_epi64_mask(sums, _mm512_set1_epi64(limit));
    __m512i places = _mm512_add_epi64(_mm512_set1_epi64((long long)first),
                                      _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0));
    __m512i keys = _mm512_or_si512(_mm512_slli_epi64(sums, 32), places);
    STORE(out, _mm512_maskz_compress_epi64(near, keys));
    return bits_set[near & 15] + bits_set[near >> 4];
}
#define KEEP_NEAR keep_near_avx512

/* A register holds two lanes. Four of the cue's share each reduction, as 16-bit fields. */
TARGET static void nearest_lanes_avx512(const uint8_t *cue, size_t cue_count, const uint8_t *lanes,
                                        size_t used, uint32_t *out) {
    const __m512i other_half = _mm512_set_epi64(5, 4, 7, 6, 1, 0, 3, 2);
    for (size_t first = 0; first < cue_count; first += 4) {
        __m512i words[4], nearest = _mm512_set1_epi16(8 * LANE_BYTES);
        for (size_t i = 0; i < 4; i++) {
            size_t lane = first + i < cue_count ? first + i : first;
            __m256i word = _mm256_loadu_si256((const __m256i *)(cue + lane * LANE_BYTES));
            words[i] = _mm512_inserti64x4(_mm512_castsi256_si512(word), word, 1);
        }
        for (size_t at = 0; at < used * LANE_BYTES; at += 2 * LANE_BYTES) {
            __m512i pair = LOAD(lanes + at), sums = _mm512_popcnt_epi64(XOR(words[3], pair));
            for (size_t i = 3; i--;)
                sums = _mm512_or_si512(_mm512_slli_epi64(sums, 16),
                                       _mm512_popcnt_epi64(XOR(words[i], pair)));
            sums = _mm512_add_epi64(sums, _mm512_permutexvar_epi64(other_half, sums));
            sums = _mm512_add_epi64(sums, _mm512_unpackhi_epi64(sums, sums));
            nearest = _mm512_min_epu16(nearest, sums);
        }
        uint64_t fields = (uint64_t)_mm_cvtsi128_si64(_mm256_castsi256_si128(_mm256_min_epu16(
            _mm512_castsi512_si256(nearest), _mm512_extracti64x4_epi64(nearest, 1))));
        for (size_t i = first; i < first + 4 && i < cue_count; i++, fields >>= 16)
            out[i] = (uint32_t)(fields & 0xFFFF);
    }
}

#include "template.h"
