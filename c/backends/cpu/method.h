/* Choosing how the CPU computes a layer. */
#ifndef CR_BACKENDS_CPU_METHOD_H
#define CR_BACKENDS_CPU_METHOD_H

#include "fused/layer.h"

/* The algorithm, the GEMM and the form of Winograd's method. Whatever integer GEMMs `set` has may be used. */
cr_packed_layer cr_choose_method(const cr_layer *layer, const cr_instruction_set *set);
/* Whether the layer is deep and wide enough for this integer GEMM, which may be NULL, to beat float32. */
bool cr_integers_pay(const cr_layer *layer, const cr_gemm_table *gemm);

#endif
