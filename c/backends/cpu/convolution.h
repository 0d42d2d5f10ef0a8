/* The two ways to compute a band of a dense layer. Each gives the scratch floats that a band of some size needs, and
 * applies the whole of the epilogue that it is given. */
#ifndef CR_BACKENDS_CPU_CONVOLUTION_H
#define CR_BACKENDS_CPU_CONVOLUTION_H

#include "backends/cpu/layer.h"

/* indirect.c */
int64_t cr_indirect_scratch(const cr_placed_layer *placed, int64_t rows, int64_t columns);
void cr_run_indirect(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out,
                     const cr_epilogue *epilogue, float *scratch);

/* winograd.c */
int64_t cr_winograd_scratch(const cr_layer *layer, int64_t rows, int64_t columns);
void cr_run_winograd(const cr_placed_layer *placed, const cr_band *band, cr_pixels out, const cr_epilogue *epilogue,
                     float *scratch);

#endif
