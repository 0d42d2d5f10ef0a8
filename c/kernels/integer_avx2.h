/* What the integer GEMMs on 256-bit vectors share. */
#include "kernels/vector_avx2.h"

#define TILE_PIXELS 6
#define PANEL_VECTORS 2
#define INT8_SLICE 1536
#define IN_BYTE_PLANES 0
#define HAS_INT16 1
#include "kernels/gemm_integer.h"

#include "kernels/integer_tile.h"

/* Bytes move only within each half of a vector, so the halves are stored apart. */
INLINE void store_levels(uint8_t *row, ptrdiff_t k, const integer_slice *slice, vec_bits levels, int bits)
{
    (void)slice;
    const __m256i lowest = _mm256_set1_epi64x(bits == 16 ? 0x0d0c090805040100 : 0x0c080400);
    const __m256i halves = _mm256_shuffle_epi8((__m256i)levels, lowest);
    const __m128i first = _mm256_castsi256_si128(halves), second = _mm256_extracti128_si256(halves, 1);
    const size_t half_bytes = (size_t)(LANES / 2 * bits / 8);
    memcpy(row + k * (bits / 8), &first, half_bytes);
    memcpy(row + k * (bits / 8) + half_bytes, &second, half_bytes);
}
