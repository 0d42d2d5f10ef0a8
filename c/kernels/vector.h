/* The vector layer. An isa_*.c file defines LANES and REGISTERS, includes this, and supplies the primitives declared
 * here. Arithmetic and comparison are the compilers' own vector operators. */
#include "kernels/kernels.h"

#define INLINE static inline __attribute__((always_inline))
/* Tiles live in registers only if their loops are unrolled whole, which -O2 does not do unasked. */
#if defined(CR_SANITIZED)
#define UNROLL
#elif defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 36")
#endif

/* GCC for Windows aligns the stack to only 16 bytes, yet spills wider vectors with aligned moves. */
#if defined(_WIN32) && !defined(__clang__) && LANES > 4
#define UNALIGNED_MOVE(aligned, unaligned)                                                                             \
    __asm__(".macro " #aligned " operands:vararg\n" #unaligned " \\operands\n.endm");
UNALIGNED_MOVE(vmovaps, vmovups)
UNALIGNED_MOVE(vmovdqa, vmovdqu)
UNALIGNED_MOVE(vmovdqa32, vmovdqu32)
UNALIGNED_MOVE(vmovdqa64, vmovdqu64)
#endif

typedef float vec __attribute__((vector_size(LANES * 4)));
typedef int32_t vec_mask __attribute__((vector_size(LANES * 4)));
typedef uint32_t vec_bits __attribute__((vector_size(LANES * 4)));
typedef float vec_unaligned __attribute__((vector_size(LANES * 4), aligned(4), may_alias));

INLINE vec v_splat(float x);
/* a * b + c, fused where the instruction set can */
INLINE vec v_fma(vec a, vec b, vec c);
/* A NaN in `x` comes through. */
INLINE vec v_min(vec bound, vec x);
INLINE vec v_max(vec bound, vec x);
INLINE vec v_sqrt(vec x);
/* The first n < LANES floats, touching no memory past them. Other lanes load as zero. */
INLINE vec v_load_few(const float *from, ptrdiff_t n);
INLINE void v_store_few(float *to, vec x, ptrdiff_t n);
/* Transposes a square of LANES vectors. */
INLINE void v_transpose(vec rows[LANES]);

INLINE vec v_load(const float *from)
{
    return *(const vec_unaligned *)from;
}

INLINE void v_store(float *to, vec x)
{
    *(vec_unaligned *)to = x;
}

/* The place may lie outside the array. */
INLINE void prefetch_floats(const float *from, ptrdiff_t floats)
{
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)floats * sizeof(float)));
}

INLINE vec v_load_bytes(const uint8_t *from)
{
    vec_mask wide = {0};
    UNROLL
    for (int i = 0; i < LANES; i++)
        wide[i] = from[i];
    return __builtin_convertvector(wide, vec);
}

/* A whole vector if n >= LANES. */
INLINE vec v_load_n(const float *from, ptrdiff_t n)
{
    return n >= LANES ? v_load(from) : v_load_few(from, n);
}

INLINE void v_store_n(float *to, vec x, ptrdiff_t n)
{
    if (n >= LANES)
        v_store(to, x);
    else
        v_store_few(to, x, n);
}

INLINE vec v_select(vec_mask mask, vec yes, vec no)
{
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

/* `x` in the first n lanes and `rest` in the others. */
INLINE vec v_first(vec x, ptrdiff_t n, float rest)
{
    static const float lane_numbers[CR_MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return n >= LANES ? x : v_select(v_load(lane_numbers) < v_splat((float)n), x, v_splat(rest));
}

/* a > b ? a : b, so that a NaN in `a` is lost. */
INLINE vec v_greater(vec a, vec b)
{
#ifdef __x86_64__
    return v_max(a, b);
#else
    return v_select(a > b, a, b);
#endif
}

INLINE vec v_clamp(vec x, float low, float high)
{
    return v_min(v_splat(high), v_max(v_splat(low), x));
}

INLINE float v_total(vec x)
{
    float parts[4] = {0};
    UNROLL
    for (int i = 0; i < LANES; i++)
        parts[i % 4] += x[i];
    return (parts[0] + parts[2]) + (parts[1] + parts[3]);
}

INLINE float v_largest(vec x)
{
    float largest = x[0];
    UNROLL
    for (int i = 1; i < LANES; i++)
        largest = x[i] > largest ? x[i] : largest;
    return largest;
}

/* Runs the statement for i = 0, LANES, ... with n = LANES, and once more with a smaller n for any remainder.
 * The two copies let the first lose its partial loads and stores. */
#define EACH_VECTOR(i, n, count, ...)                                                                                  \
    do {                                                                                                               \
        ptrdiff_t i = 0;                                                                                               \
        for (const ptrdiff_t n = LANES; i + n <= (count); i += n) {                                                    \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
        if (i < (count)) {                                                                                             \
            const ptrdiff_t n = ((count)-i) & (LANES - 1);                                                             \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
    } while (0)

/* Stops the compiler from loading `x` again for each of its uses. */
#if defined(__x86_64__) && !defined(CR_EMULATE_AVX512)
#define KEEP_IN_REGISTER(x) __asm__("" : "+v"(x))
#else
#define KEEP_IN_REGISTER(x) (void)(x)
#endif

/* Hides three loop variables, or the compiler works out their final values before the loop, which costs more than a
 * short loop itself. */
#define OPAQUE(a, b, c) __asm__("" : "+r"(a), "+r"(b), "+r"(c))

#ifndef ACCUMULATE
#define ACCUMULATE(sum, a, b) ((sum) = v_fma(a, b, sum))
#endif
