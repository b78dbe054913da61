/* The operations that differ between instruction sets only in register width, and the table of
 * a back end. Each set's header defines the macros that are undefined at the end of this file. */

/* One stream cannot keep enough reads in flight, so the quarters of a run are read side by side. */
TARGET static void NAME(prefix_distances)(const uint8_t *query, const uint8_t *prefixes,
                                          size_t count, uint32_t *out) {
    size_t quarter = count / 4;
    for (size_t step = 0; step < quarter; step++)
        for (size_t stream = 0; stream < 4; stream++) {
            size_t i = stream * quarter + step;
            AGIDB_PREFETCH_ONCE(prefixes + (i + 4) * PREFIX_BYTES);
            AGIDB_PREFETCH_ONCE(prefixes + (i + 4) * PREFIX_BYTES + 64);
            out[i] = NAME(prefix_distance)(query, prefixes + i * PREFIX_BYTES);
        }
    for (size_t i = 4 * quarter; i < count; i++)
        out[i] = NAME(prefix_distance)(query, prefixes + i * PREFIX_BYTES);
}

/* Many sketches pass, at random, so each is written and only the count depends on the test. */
TARGET static size_t NAME(near_sketches)(const uint8_t *query, const uint8_t *sketches,
                                         size_t count, uint32_t limit, uint32_t first,
                                         uint64_t *out) {
    uint64_t words[SKETCH_WORDS];
    size_t found = 0;
    memcpy(words, query, sizeof words);
    for (size_t group = 0; group < count; group += SKETCH_GROUP) {
        const uint8_t *own = sketches + group * sizeof words;
        for (size_t line = 0; line < SKETCH_GROUP * sizeof words; line += 64)
            AGIDB_PREFETCH(own + PREFETCH_AHEAD_BYTES + line);
#ifdef KEEP_NEAR
        found += KEEP_NEAR(words, own, limit, first + group, out + found);
#else
        uint64_t distances[SKETCH_GROUP];
        NAME(group_distances)(words, own, distances);
        for (size_t i = 0; i < SKETCH_GROUP; i++) {
            out[found] = distances[i] << 32 | (first + group + i);
            found += distances[i] <= limit;
        }
#endif
    }
    return found;
}

TARGET static void NAME(bind)(const uint8_t *a, const uint8_t *b, uint8_t *out) {
    for (size_t at = 0; at < HV_BYTES; at += sizeof(REGISTER))
        STORE(out + at, XOR(LOAD(a + at), LOAD(b + at)));
}

/* One bit-sliced counter per position, started so that it overflows on the deciding vote. */
TARGET static void NAME(majority)(const uint8_t *vectors, size_t count, const uint8_t *tie_break,
                                  uint8_t *out) {
    uint8_t planes[32][HV_BYTES];
    size_t voters = count | 1, needed = voters / 2 + 1, depth = 0;
    while (((size_t)1 << depth) < needed) depth++;
    size_t start = ((size_t)1 << depth) - needed;
    for (size_t plane = 0; plane < depth; plane++)
        memset(planes[plane], (start >> plane) & 1 ? 0xFF : 0, HV_BYTES);
    memset(out, 0, HV_BYTES);

    for (size_t voter = 0; voter < voters; voter++) {
        const uint8_t *votes = voter < count ? vectors + voter * HV_BYTES : tie_break;
        for (size_t at = 0; at < HV_BYTES; at += sizeof(REGISTER)) {
            REGISTER carry = LOAD(votes + at);
            for (size_t plane = 0; plane < depth; plane++) {
                REGISTER digit = LOAD(planes[plane] + at);
                STORE(planes[plane] + at, XOR(digit, carry));
                carry = AND(digit, carry);
            }
            STORE(out + at, XOR(LOAD(out + at), carry));
        }
    }
}

/* Integer sums are exact, so every back end yields the same bits. Compilers turn the inner loop
 * into the target's multiply-add; eight rows at once share each load of the vector. */
TARGET static void NAME(project)(const int8_t *matrix, size_t bits, size_t width,
                                 const int16_t *vector, uint8_t *out) {
    for (size_t byte = 0; byte < bits / 8; byte++) {
        const int8_t *rows = matrix + byte * 8 * width;
        int32_t sums[8] = {0};
        for (size_t column = 0; column < width; column++)
            for (size_t row = 0; row < 8; row++)
                sums[row] += rows[row * width + column] * vector[column];
        out[byte] = 0;
        for (size_t row = 0; row < 8; row++) out[byte] |= (uint8_t)((sums[row] > 0) << row);
    }
}

static const agidb_backend NAME(backend) = {
    LABEL,               NAME(distances), NAME(prefix_distances), NAME(near_sketches),
    NAME(nearest_lanes), NAME(bind),      NAME(majority),         NAME(project),
};

#undef LABEL
#undef NAME
#undef TARGET
#undef REGISTER
#undef LOAD
#undef STORE
#undef XOR
#undef AND
#undef KEEP_NEAR
