/* Packing a layer's weights for the way in which the CPU computes it. */
#ifndef CR_BACKENDS_CPU_PACKING_H
#define CR_BACKENDS_CPU_PACKING_H

#include "fused/layer.h"

/* Settles the method and the size of the packed weights. Returns the bytes that the epilogue's arrays take. */
int64_t cr_plan_packing(cr_layer *layer, const cr_instruction_set *set);
void cr_pack_epilogue(cr_layer *layer, float *arrays);
/* The context's team reads the filter piece by piece through its scratch, so that it is never in memory whole. */
cr_status cr_pack_weights(cr_layer *layer, void *memory, cr_context *context);

#endif
