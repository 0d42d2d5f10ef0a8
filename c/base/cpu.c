#include "base/cpu.h"

#if defined(__linux__)
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>

static bool has_features(unsigned extended, unsigned saved_registers)
{
    const unsigned basic = bit_OSXSAVE | bit_AVX | bit_FMA;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basic) != basic)
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & saved_registers) != saved_registers)
        return false;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & extended) == extended;
}

bool cr_cpu_has_avx2(void)
{
    return has_features(bit_AVX2, 0x06);
}

bool cr_cpu_has_avx512(void)
{
    return has_features(bit_AVX2 | bit_AVX512F, 0xe6);
}

typedef struct {
    unsigned a, b, c, d;
} cpuid_leaf;

/* Older compilers do not name these bits. */
enum { AVX_VNNI_IN_A = 1 << 4, AVX512_VBMI_IN_C = 1 << 1, AVX512_VNNI_IN_C = 1 << 11, AMX_INT8_IN_D = 3 << 24 };

static cpuid_leaf extended_features(unsigned subleaf)
{
    cpuid_leaf leaf = {0};
    __get_cpuid_count(7, subleaf, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
    return leaf;
}

bool cr_cpu_has_avx_vnni(void)
{
    return cr_cpu_has_avx2() && extended_features(1).a & AVX_VNNI_IN_A;
}

bool cr_cpu_has_avx512_vnni(void)
{
    return cr_cpu_has_avx512() && extended_features(0).c & AVX512_VNNI_IN_C;
}

bool cr_cpu_grants_amx(void)
{
#ifdef __linux__
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    const cpuid_leaf leaf = extended_features(0);
    return has_features(bit_AVX2 | bit_AVX512F | bit_AVX512BW, 0x600e6) && leaf.c & AVX512_VBMI_IN_C &&
           (leaf.d & AMX_INT8_IN_D) == AMX_INT8_IN_D && syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}
#elif defined(__aarch64__)
bool cr_cpu_has_neon_dot(void)
{
#if defined(__linux__)
    enum { DOT_PRODUCT = 1 << 20 };
    return getauxval(AT_HWCAP) & DOT_PRODUCT;
#elif defined(__APPLE__)
    int present = 0;
    size_t size = sizeof present;
    return sysctlbyname("hw.optional.arm.FEAT_DotProd", &present, &size, NULL, 0) == 0 && present;
#else
    return false;
#endif
}
#endif

void cr_float_mode_restore(uint64_t mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
    (void)mode;
#endif
}

uint64_t cr_float_mode_enter(void)
{
    uint64_t previous = 0;
#if defined(__x86_64__)
    const unsigned traps_masked = 0x1f80, flush_results = 0x8000, flush_operands = 0x0040;
    previous = _mm_getcsr();
    cr_float_mode_restore(traps_masked | flush_results | flush_operands);
#elif defined(__aarch64__)
    const uint64_t flush = 1u << 24;
    __asm__ volatile("mrs %0, fpcr" : "=r"(previous));
    cr_float_mode_restore(flush);
#endif
    return previous;
}
