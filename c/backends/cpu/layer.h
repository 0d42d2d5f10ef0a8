/* Computing one band of one layer. */
#ifndef CR_BACKENDS_CPU_LAYER_H
#define CR_BACKENDS_CPU_LAYER_H

#include "fused/fused_conv.h"

/* Whole rows of a layer's grid, or part of one row: either way, consecutive pixels. */
typedef struct {
    int64_t image, y, rows, x, columns;
    int64_t first_channel, channels; /* of the filter's */
    cr_prefetch_list *prefetch;      /* what the band after it will touch */
} cr_band;

/* Consecutive pixels, from a band's first. */
typedef struct {
    float *data;
    int64_t pitch;
} cr_pixels;

static inline cr_pixels cr_pixels_of(const cr_feature_map *map, const cr_band *band)
{
    return (cr_pixels){cr_map_at(map, band->image, 0, band->y, band->x), map->stride[1]};
}

typedef struct {
    cr_pixels in; /* for a pointwise layer; any other reads the map that it was placed on */
    cr_pixels out, residual;
    const float *gate;
    float *scratch;
} cr_band_memory;

/* The scratch floats that cr_run_layer needs for a band of this size. */
int64_t cr_layer_scratch(const cr_placed_layer *placed, int64_t rows, int64_t columns);
void cr_run_layer(const cr_placed_layer *placed, const cr_band *band, const cr_band_memory *memory);

#endif
