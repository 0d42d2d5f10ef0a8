/* Picks the kernel table at run time. */
#include "base/cpu.h"
#include "kernels/kernels.h"

#include <stdlib.h>

extern const cr_kernels cr_kernels_avx512, cr_kernels_avx2, cr_kernels_sse2, cr_kernels_neon, cr_kernels_portable;

static const struct {
    const cr_kernels *kernels;
    bool (*runs_here)(void); /* NULL for always */
} tables[] = {
#if defined(__x86_64__)
#ifndef CR_EMULATE_AVX512
    {&cr_kernels_avx512, cr_cpu_has_avx512},
#endif
    {&cr_kernels_avx2, cr_cpu_has_avx2},
    {&cr_kernels_sse2, NULL},
#elif defined(__aarch64__)
    {&cr_kernels_neon, NULL},
#endif
    {&cr_kernels_portable, NULL},
#if defined(__x86_64__) && defined(CR_EMULATE_AVX512)
    {&cr_kernels_avx512, cr_cpu_has_avx2},
#endif
};

const cr_kernels *cr_kernels_available(int index)
{
    for (size_t i = 0; i < CR_COUNT(tables); i++)
        if ((!tables[i].runs_here || tables[i].runs_here()) && index-- == 0)
            return tables[i].kernels;
    return NULL;
}

cr_status cr_kernels_choose(const char *name, const cr_kernels **kernels, cr_error *err)
{
    if (!name || !*name)
        name = getenv("CORACLE_ISA");
    char choices[64] = "";
    for (int i = 0; (*kernels = cr_kernels_available(i)); i++) {
        if (!name || !*name || cr_equal(name, (*kernels)->name))
            return CORACLE_OK;
        cr_append(choices, sizeof choices, "%s%s", i ? ", " : "", (*kernels)->name);
    }
    return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "instruction set \"%s\" is not available here; choose from %s", name,
                   choices);
}
