/* What a band of a fused convolution will touch outside the cache, for the band before it to prefetch. */
#ifndef CR_BACKENDS_CPU_PREFETCH_H
#define CR_BACKENDS_CPU_PREFETCH_H

#include "backends/cpu/layer.h"

/* Lists the band's output, its residuals, and the input rows that the band above it did not read. Those come last,
 * since the list is taken from its end and they are needed first. */
void cr_list_band_memory(const cr_placed_conv *conv, const cr_feature_map *out, const cr_band *band, bool whole_rows,
                         cr_prefetch_list *list);

#endif
