#include "base/cpu.h"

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
#else
bool cr_cpu_has_avx2(void)
{
    return false;
}

bool cr_cpu_has_avx512(void)
{
    return false;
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
