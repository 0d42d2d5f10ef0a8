/* One run of a chain of layers, as layer_shapes.c places it, layer_cuts.c cuts it and layers.c carries it out. */
#ifndef CR_BACKENDS_CPU_LAYER_CHAIN_H
#define CR_BACKENDS_CPU_LAYER_CHAIN_H

#include "backends/cpu/layers.h"

typedef struct {
    const cr_call *call;
    const cr_fused_conv *chain;
    cr_placed_layer placed[CR_MAX_LAYERS];
    cr_feature_map out;
    /* A gate or residual may be larger than the first layer's map along images, rows or columns, where that has one.
     * The layer is then placed with the larger extent, and computes its one for each. */
    bool stretched[3];

    int64_t band_rows, band_columns, bands_down, bands_across; /* in the first layer's grid */
    int64_t row_unit;                                          /* that bands begin at multiples of */
    int64_t channel_parts, channel_units, channel_unit;        /* a lone layer may also be split by channels */

    /* Each thread's scratch, and where things lie in it. */
    float *scratch;
    int64_t thread_floats, result_at[CR_MAX_LAYERS], phases_at, residual_at, columns_at, work_at;
    float *band_means;
    atomic_bool abandoned; /* a band was left out, since the run is cancelled */
} cr_chain_run;

static inline bool cr_is_stretched(const cr_chain_run *run)
{
    return run->stretched[0] || run->stretched[1] || run->stretched[2];
}

/* Places every layer on the call's inputs, and describes the output. */
cr_status cr_place_chain(const cr_call *call, cr_chain_run *run);
/* Whether the layer adds an input that is smaller than its output, and must be repeated. */
bool cr_spreads_residual(const cr_chain_run *run, const cr_placed_layer *placed);
/* Given the placed layers and the output, chooses the bands and reserves their scratch. */
cr_status cr_cut_into_bands(cr_call *call, cr_chain_run *run);

#endif
