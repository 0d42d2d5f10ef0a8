/* Picks the instruction set at run time. */
#include "base/cpu.h"
#include "kernels/integer_tables.h"

#include <stdlib.h>

extern const cr_kernels cr_kernels_avx512, cr_kernels_avx2, cr_kernels_sse2, cr_kernels_neon, cr_kernels_portable;

static const struct {
    cr_instruction_set set;
    bool (*runs_here)(void); /* NULL for always */
} sets[] = {
#if defined(__x86_64__)
#ifndef CR_EMULATE_AVX512
#ifdef CR_BUILDS_AMX
    {{"amx", &cr_kernels_avx512, &cr_int16_amx, &cr_int8_amx}, cr_cpu_grants_amx},
#endif
#ifdef CR_BUILDS_AVX512_VNNI
    {{"avx512_vnni", &cr_kernels_avx512, &cr_int16_avx512_vnni, &cr_int8_avx512_vnni}, cr_cpu_has_avx512_vnni},
#endif
    {{"avx512", &cr_kernels_avx512, NULL, NULL}, cr_cpu_has_avx512},
#endif
#ifdef CR_BUILDS_AVX_VNNI
    {{"avx_vnni", &cr_kernels_avx2, &cr_int16_avx_vnni, &cr_int8_avx_vnni}, cr_cpu_has_avx_vnni},
#endif
    {{"avx2", &cr_kernels_avx2, &cr_int16_avx2, &cr_int8_avx2}, cr_cpu_has_avx2},
    {{"sse2", &cr_kernels_sse2, NULL, NULL}, NULL},
#elif defined(__aarch64__)
    {{"neon_dot", &cr_kernels_neon, NULL, &cr_int8_neon_dot}, cr_cpu_has_neon_dot},
    {{"neon", &cr_kernels_neon, NULL, NULL}, NULL},
#endif
    {{"portable", &cr_kernels_portable, NULL, NULL}, NULL},
#if defined(__x86_64__) && defined(CR_EMULATE_AVX512)
    {{"avx512", &cr_kernels_avx512, NULL, NULL}, cr_cpu_has_avx2},
#endif
};

static bool runs_here(size_t i)
{
    return !sets[i].runs_here || sets[i].runs_here();
}

static bool adds_only_integers(size_t i)
{
    return !cr_equal(sets[i].set.name, sets[i].set.kernels->name);
}

const cr_instruction_set *cr_instruction_set_available(int index)
{
    for (size_t i = 0; i < CR_COUNT(sets); i++)
        if (runs_here(i) && index-- == 0)
            return &sets[i].set;
    return NULL;
}

const cr_kernels *cr_kernels_available(int index)
{
    for (size_t i = 0; i < CR_COUNT(sets); i++)
        if (!adds_only_integers(i) && runs_here(i) && index-- == 0)
            return sets[i].set.kernels;
    return NULL;
}

cr_status cr_instruction_set_choose(const char *name, bool reduced, const cr_instruction_set **chosen, cr_error *err)
{
    if (!name || !*name)
        name = getenv("CORACLE_ISA");
    for (size_t i = 0; i < CR_COUNT(sets); i++) {
        const bool wanted = name && *name ? cr_equal(name, sets[i].set.name) : reduced || !adds_only_integers(i);
        if (wanted && runs_here(i)) {
            *chosen = &sets[i].set;
            return CORACLE_OK;
        }
    }
    char choices[96] = "";
    for (int i = 0; (*chosen = cr_instruction_set_available(i)); i++)
        cr_append(choices, sizeof choices, "%s%s", i ? ", " : "", (*chosen)->name);
    return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "instruction set \"%s\" is not available here; choose from %s", name,
                   choices);
}

cr_status cr_kernels_choose(const char *name, const cr_kernels **kernels, cr_error *err)
{
    const cr_instruction_set *set;
    CR_TRY(cr_instruction_set_choose(name, false, &set, err));
    *kernels = set->kernels;
    return CORACLE_OK;
}
