/* Serves the fastest usable back end over stdin and stdout, so that tests can run it in an emulator.
 *
 * It first prints the back end's name on a line. A request is five uint32 (the operation, two
 * counts, and the sizes of two arrays) and then the arrays; the reply is the operation's output. */
#include <stdio.h>
#include <stdlib.h>

#ifdef AGIDB_SIMDE
#include "avx512.h"

static const agidb_backend *chosen_backend(void) { return &backend_avx512; }
#else
#include "dispatch.h"

static const agidb_backend *chosen_backend(void) {
    const agidb_backend *usable[AGIDB_MOST_BACKENDS];
    agidb_usable_backends(usable);
    return usable[0];
}
#endif

enum { DISTANCES, PREFIX_DISTANCES, NEAR_SKETCHES, NEAREST_LANES, BIND, MAJORITY, PROJECT };

typedef struct {
    uint32_t operation, count, second_count, a_bytes, b_bytes;
} request;

/* Off every register's boundary, yet still aligned for the int16 of a projection. */
#define SKEW 2

static uint8_t *read_array(size_t bytes) {
    uint8_t *block = malloc(SKEW + bytes);
    if (!block || fread(block + SKEW, 1, bytes, stdin) != bytes) exit(EXIT_FAILURE);
    return block + SKEW;
}

/* Returns the size of the output. */
static size_t serve(const agidb_backend *backend, request asked, const void *a, const void *b,
                    void *out) {
    switch (asked.operation) {
    case DISTANCES:
        backend->distances(a, b, asked.count, out);
        return asked.count * sizeof(uint32_t);
    case PREFIX_DISTANCES:
        backend->prefix_distances(a, b, asked.count, out);
        return asked.count * sizeof(uint32_t);
    case NEAR_SKETCHES: { /* numbered from 1,000; the reply starts with how many there are */
        uint32_t found = backend->near_sketches(a, b, asked.count, asked.second_count, 1000, out);
        memmove((uint32_t *)out + 1, out, found * sizeof(uint64_t));
        memcpy(out, &found, sizeof found);
        return sizeof found + found * sizeof(uint64_t);
    }
    case NEAREST_LANES:
        backend->nearest_lanes(a, asked.count, b, asked.second_count, out);
        return asked.count * sizeof(uint32_t);
    case BIND:
        backend->bind(a, b, out);
        return HV_BYTES;
    case MAJORITY:
        backend->majority(a, asked.count, b, out);
        return HV_BYTES;
    case PROJECT:
        backend->project(a, asked.count, asked.second_count, b, out);
        return asked.count / 8;
    }
    exit(EXIT_FAILURE);
}

int main(void) {
    const agidb_backend *backend = chosen_backend();
    request asked;
    puts(backend->name);
    while (fflush(stdout) == 0 && fread(&asked, sizeof asked, 1, stdin) == 1) {
        uint8_t *a = read_array(asked.a_bytes), *b = read_array(asked.b_bytes);
        void *out = malloc(HV_BYTES + asked.count * sizeof(uint64_t));
        if (!out) return EXIT_FAILURE;
        fwrite(out, 1, serve(backend, asked, a, b, out), stdout);
        free(a - SKEW);
        free(b - SKEW);
        free(out);
    }
    return EXIT_SUCCESS;
}
