/* Which back ends this processor and this operating system can run. */
#include "scalar.h"

#define AGIDB_MOST_BACKENDS 3

#if defined(__x86_64__) || defined(_M_X64)
#define AGIDB_X86
#include "avx2.h"
#include "avx512.h"

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} cpuid_leaf;

static cpuid_leaf read_cpuid(uint32_t number) {
    cpuid_leaf leaf;
#ifdef _MSC_VER
    __cpuidex((int *)&leaf, (int)number, 0);
#else
    __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
#endif
    return leaf;
}

/* The register files that the operating system saves across context switches. */
static uint32_t saved_registers(void) {
    const uint32_t osxsave = 1u << 27;
    if (!(read_cpuid(1).ecx & osxsave)) return 0;
#ifdef _MSC_VER
    return (uint32_t)_xgetbv(0);
#else
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static int has_avx2(void) {
    const uint32_t xmm_and_ymm = 0x06, avx2 = 1u << 5;
    return read_cpuid(0).eax >= 7 && (saved_registers() & xmm_and_ymm) == xmm_and_ymm &&
           (read_cpuid(7).ebx & avx2);
}

static int system_saves_zmm(void) {
#ifdef __APPLE__ /* macOS sets the XCR0 bits only after a thread's first use */
    int enabled = 0;
    size_t size = sizeof enabled;
    return sysctlbyname("hw.optional.avx512f", &enabled, &size, NULL, 0) == 0 && enabled;
#else
    const uint32_t masks_and_zmm = 0xE6;
    return (saved_registers() & masks_and_zmm) == masks_and_zmm;
#endif
}

/* VPOPCNTDQ has its own bit: Skylake-X and Cascade Lake have AVX-512 without it. */
static int has_avx512(void) {
    const uint32_t f_and_bw = 1u << 16 | 1u << 30, vpopcntdq = 1u << 14;
    if (!has_avx2() || !system_saves_zmm()) return 0;
    cpuid_leaf features = read_cpuid(7);
    return (features.ebx & f_and_bw) == f_and_bw && (features.ecx & vpopcntdq);
}

#elif defined(__aarch64__) || defined(_M_ARM64)
#define AGIDB_ARM
#include "neon.h"
#endif

/* Fills `found`, fastest first, and returns how many there are. */
static size_t agidb_usable_backends(const agidb_backend *found[AGIDB_MOST_BACKENDS]) {
    size_t count = 0;
#if defined(AGIDB_X86)
    if (has_avx512()) found[count++] = &backend_avx512;
    if (has_avx2()) found[count++] = &backend_avx2;
#elif defined(AGIDB_ARM)
    found[count++] = &backend_neon;
#endif
    found[count++] = &backend_scalar;
    return count;
}
