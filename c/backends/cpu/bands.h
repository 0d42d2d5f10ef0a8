/* Cuts a fused convolution's work into tasks that fit the cache and keep the threads busy.
 *
 * A band is consecutive pixels of the first layer's grid: a few whole rows or, where a row is too long, part of one.
 * It is sized so that all the maps that it passes through fit in L2 beside the weights. Where no layer cares which
 * row a pixel is in, the whole map counts as one long row. A lone layer whose weights outweigh its input is also cut by
 * channels, so that each thread reads its own share of the weights.
 *
 *       +-----------+      +---+---+---+
 *       |  band 0   |      | 0 | 1 | 2 |      Tasks count bands first, then images, and then parts of the channels.
 *       +-----------+      +---+---+---+
 *       |  band 1   |      | 3 | 4 | 5 |
 *       +-----------+      +---+---+---+
 */
#ifndef CR_BACKENDS_CPU_BANDS_H
#define CR_BACKENDS_CPU_BANDS_H

#include "backends/cpu/layer.h"

typedef struct {
    int64_t images, first_row, rows, columns; /* the part of the grid that is cut */
    int64_t row_unit;                         /* bands begin at multiples of it */
    int64_t down, across;                     /* the bands of one image */
    int64_t band_rows, band_columns;          /* the most that a band has */
    int64_t channel_parts, channel_unit;
} cr_banding;

cr_banding cr_cut_into_bands(const cr_placed_conv *conv, cr_range grid_rows);

static inline int64_t cr_band_count(const cr_banding *banding)
{
    return banding->images * banding->down * banding->across;
}

/* Without its channels. */
cr_band cr_band_at(const cr_banding *banding, int64_t index);
/* The share of a layer's channels that this part has. */
cr_range cr_channel_part(const cr_banding *banding, int64_t part, int64_t channels);

#endif
