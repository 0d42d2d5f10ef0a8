/* What the processor can do, and its floating-point mode. */
#ifndef CR_BASE_CPU_H
#define CR_BASE_CPU_H

#include "base/common.h"

#if defined(__x86_64__)
/* Each is true only if the operating system also saves the registers. */
bool cr_cpu_has_avx2(void); /* and FMA */
bool cr_cpu_has_avx_vnni(void);
bool cr_cpu_has_avx512(void);
bool cr_cpu_has_avx512_vnni(void);
/* Linux lets a process use AMX only once it has asked, which this does. From then on its signal stacks must have room
 * for the tiles, so it is not asked for float32. */
bool cr_cpu_grants_amx(void);
#elif defined(__aarch64__)
bool cr_cpu_has_neon_dot(void);
#endif

/* Sets the mode that kernels assume (round to nearest, no traps, denormals flushed) and returns the caller's. */
uint64_t cr_float_mode_enter(void);
void cr_float_mode_restore(uint64_t mode);

/* One turn of a spin loop. */
static inline void cr_cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
