/* The sums of gemm_integer.h in vector registers. The tile is that of gemm.h, with a word in the place of each float.
 * The including file supplies the one instruction, and defines HAS_INT16 and FASTER_WITHOUT_NEGATIVES as 1 or 0. */

/* Adds to each lane the products of the two or four levels in that lane of `inputs` and `weights`. */
INLINE vec_mask v_dot(vec_mask sums, vec_mask inputs, vec_mask weights, int bits, bool any_negative);

typedef int32_t word_in_row __attribute__((may_alias));

INLINE void sum_words(integer_tile *tile, tile_sums results, int pixels, int vectors, int bits, bool any_negative)
{
    const ptrdiff_t apart = tile->vector_stride, pitch = tile->row_pitch;
    const uintptr_t prefetch_stride = tile->prefetch_stride * (uintptr_t)vectors;
    const vec_mask *weights = tile->weights;
    const uint8_t *inputs = tile->rows;
    uintptr_t prefetch = tile->prefetch;
    vec_mask sums[TILE_PIXELS][PANEL_VECTORS];
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        sums[i / vectors][i % vectors] = bits == 8 ? weights[i % vectors * apart - 1] : (vec_mask){0};
    const vec_mask *end = weights + tile->words;
    do {
        __builtin_prefetch((const void *)prefetch, 0, 2);
        vec_mask w[PANEL_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            w[v] = weights[v * apart];
        UNROLL
        for (int p = 0; p < pixels; p++) {
            const vec_mask x = (vec_mask){0} + *(const word_in_row *)(inputs + p * pitch);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[p][v] = v_dot(sums[p][v], x, w[v], bits, any_negative);
        }
        inputs += sizeof(word_in_row);
        prefetch += prefetch_stride;
    } while (++weights != end);
    tile->prefetch = prefetch;
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        results[0][i % vectors][i / vectors] = sums[i / vectors][i % vectors];
}

INLINE void sum_tile_of_its_size(integer_tile *tile, tile_sums sums, ptrdiff_t pixels, ptrdiff_t vectors, int bits,
                                 bool any_negative)
{
    UNROLL
    for (int count = 1; count <= PANEL_VECTORS; count++) {
        if (vectors == count && pixels > 2)
            sum_words(tile, sums, TILE_PIXELS, count, bits, any_negative);
        else if (vectors == count)
            sum_words(tile, sums, 2, count, bits, any_negative);
    }
}

/* A function of its own, so that the tile has the registers to itself. */
APART void sum_in_registers(integer_tile *tile, tile_sums sums, ptrdiff_t pixels, ptrdiff_t vectors, int bits)
{
    if (HAS_INT16 && bits == 16)
        sum_tile_of_its_size(tile, sums, pixels, vectors, 16, true);
    else if (FASTER_WITHOUT_NEGATIVES && !tile->any_negative)
        sum_tile_of_its_size(tile, sums, pixels, vectors, 8, false);
    else
        sum_tile_of_its_size(tile, sums, pixels, vectors, 8, true);
}

INLINE void sum_tile(integer_tile *tile, tile_sums sums, ptrdiff_t pixels, ptrdiff_t vectors, int bits)
{
    sum_in_registers(tile, sums, pixels, vectors, bits);
}

INLINE void use_tiles(bool begin)
{
    (void)begin;
}
