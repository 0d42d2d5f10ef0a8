/* The integer GEMMs for AMX, whose one instruction multiplies 16 x 64 bytes by 64 x 16.
 *
 * It has no 16-bit product, so a level is cut into two signed bytes, 256 * upper + lower, which lie in two planes:
 *
 *     input * weight = 256 * (256 * upper * upper' + (upper * lower' + lower * upper')) + lower * lower'
 *
 * The first two parts are summed apart. The last is left out: it is about as large as the rounding of the levels. */
#include "kernels/integer_tables.h"

#ifdef CR_BUILDS_AMX
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vbmi,avx2,fma,amx-tile,amx-int8"))),        \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vbmi,avx2,fma,amx-tile,amx-int8")
#endif

#include "kernels/vector_avx512.h"

#define TILE_PIXELS 16
#define PANEL_VECTORS 2
#define INT8_SLICE 1024
#define INT8_OFFSET 0
#define IN_BYTE_PLANES 1
#include "kernels/gemm_integer.h"

/* The lower plane starts after room for a vector too many in the upper. */
INLINE ptrdiff_t lower_plane(ptrdiff_t words)
{
    return 2 * words + CR_CACHE_LINE;
}

INLINE void store_levels(uint8_t *row, ptrdiff_t k, const integer_slice *slice, vec_bits levels, int bits)
{
    const __m512i by_plane =
        _mm512_set_epi64(0, 0, 0, 0, 0x3d3935312d292521, 0x1d1915110d090501, 0x3c3834302c282420, 0x1c1814100c080400);
    const __m512i planes = _mm512_permutexvar_epi8(by_plane, (__m512i)(bits == 16 ? levels ^ 0x80 : levels));
    const __m128i lower = _mm512_castsi512_si128(planes);
    if (bits == 8) {
        _mm_storeu_si128((__m128i *)(row + k), lower);
        return;
    }
    _mm_storeu_si128((__m128i *)(row + k), _mm256_extracti128_si256(_mm512_castsi512_si256(planes), 1));
    _mm_storeu_si128((__m128i *)(row + lower_plane(slice->words) + k), lower);
}

/* In assembly, since GCC's intrinsics do not say that they read memory. */
#define TILE_ZERO(tile) __asm__ volatile("tilezero %%tmm" #tile:)
#define TILE_LOAD(tile, from, pitch)                                                                                   \
    __asm__ volatile("tileloadd (%0,%1), %%tmm" #tile : : "r"(from), "r"((ptrdiff_t)(pitch)) : "memory")
#define TILE_STREAM(tile, from, pitch)                                                                                 \
    __asm__ volatile("tileloaddt1 (%0,%1), %%tmm" #tile : : "r"(from), "r"((ptrdiff_t)(pitch)) : "memory")
#define TILE_STORE(tile, to)                                                                                           \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1)" : : "r"(to), "r"(sizeof(vec)) : "memory")
#define TILE_DOT(sums, inputs, weights) __asm__ volatile("tdpbssd %%tmm" #weights ", %%tmm" #inputs ", %%tmm" #sums:)

enum { TILE_WORDS = 16 };

INLINE void use_tiles(bool begin)
{
    static const struct {
        uint8_t palette, unused[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } all_full = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    if (begin)
        __asm__ volatile("ldtilecfg %0" : : "m"(all_full));
    else
        __asm__ volatile("tilerelease");
}

INLINE void prefetch_for_words(integer_tile *tile, ptrdiff_t words)
{
    enum { MOST_LINES = 16 };
    const uintptr_t end = tile->prefetch + CR_MIN(tile->prefetch_stride * (uintptr_t)words, MOST_LINES * CR_CACHE_LINE);
    for (uintptr_t line = tile->prefetch; line < end; line += CR_CACHE_LINE)
        __builtin_prefetch((const void *)line, 0, 2);
    tile->prefetch = end;
}

/* Tiles 0 and 1 are the two parts of the first vector's sums, and 2 and 3 of the second's. */
INLINE void sum_int16_tile(integer_tile *tile, tile_sums sums, ptrdiff_t vectors)
{
    const ptrdiff_t plane = tile->words / 2, pitch = tile->row_pitch;
    TILE_ZERO(0);
    TILE_ZERO(1);
    TILE_ZERO(2);
    TILE_ZERO(3);
    for (ptrdiff_t word = 0; word < plane; word += TILE_WORDS) {
        const uint8_t *inputs = tile->rows + 4 * word;
        const vec_mask *weights = tile->weights + word;
        TILE_STREAM(4, inputs, pitch);
        TILE_LOAD(6, weights, sizeof(vec));
        TILE_DOT(0, 4, 6);
        TILE_STREAM(5, inputs + lower_plane(tile->words), pitch);
        TILE_DOT(1, 5, 6);
        TILE_LOAD(7, weights + plane, sizeof(vec));
        TILE_DOT(1, 4, 7);
        if (vectors == 2) {
            TILE_LOAD(6, weights + tile->vector_stride, sizeof(vec));
            TILE_DOT(2, 4, 6);
            TILE_DOT(3, 5, 6);
            TILE_LOAD(7, weights + tile->vector_stride + plane, sizeof(vec));
            TILE_DOT(3, 4, 7);
        }
        prefetch_for_words(tile, 2 * vectors * TILE_WORDS);
    }
    TILE_STORE(0, sums[0][0]);
    TILE_STORE(1, sums[1][0]);
    if (vectors == 2) {
        TILE_STORE(2, sums[0][1]);
        TILE_STORE(3, sums[1][1]);
    }
}

INLINE void sum_int8_tile(integer_tile *tile, tile_sums sums, ptrdiff_t vectors)
{
    TILE_ZERO(0);
    TILE_ZERO(1);
    for (ptrdiff_t word = 0; word < tile->words; word += TILE_WORDS) {
        TILE_STREAM(4, tile->rows + 4 * word, tile->row_pitch);
        TILE_LOAD(6, tile->weights + word, sizeof(vec));
        TILE_DOT(0, 4, 6);
        if (vectors == 2) {
            TILE_LOAD(7, tile->weights + tile->vector_stride + word, sizeof(vec));
            TILE_DOT(1, 4, 7);
        }
        prefetch_for_words(tile, vectors * TILE_WORDS);
    }
    TILE_STORE(0, sums[0][0]);
    if (vectors == 2)
        TILE_STORE(1, sums[0][1]);
}

INLINE void sum_tile(integer_tile *tile, tile_sums sums, ptrdiff_t pixels, ptrdiff_t vectors, int bits)
{
    (void)pixels;
    if (bits == 16)
        sum_int16_tile(tile, sums, vectors);
    else
        sum_int8_tile(tile, sums, vectors);
}

INTEGER_GEMM(cr_int16_amx, 16)
INTEGER_GEMM(cr_int8_amx, 8)

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
