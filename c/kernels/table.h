/* Compiles every kernel for the including file's instruction set, and exports them as TABLE. */
#include <float.h>

#include "kernels/maths.h"

#include "kernels/depthwise.h"
#include "kernels/elementwise.h"
#include "kernels/gemm.h"
#include "kernels/gemv.h"
#include "kernels/images.h"
#include "kernels/movement.h"
#include "kernels/reduce.h"
#include "kernels/winograd.h"
#if LANES == 16
#include "kernels/gemm_narrow.h"
#endif

const cr_kernels TABLE = {
    .name = TABLE_NAME,
    .lanes = LANES,
    .gemm = &float32_gemm,
#if LANES == 16
    .narrow_gemm = &narrow_gemm,
#endif
    .gemv = gemv,
    .subtract_rows = subtract_rows,
    .depthwise = depthwise,
    .winograd_input = winograd_input,
    .winograd_output = winograd_output,
    .winograd_weights = winograd_weights,
    .pixelwise = pixelwise,
    .activate = activate,
    .arithmetic = arithmetic,
    .select = select_floats,
    .round_to_levels = round_to_levels,
    .run_tiles = run_tiles,
    .pool_row = pool_row,
    .sum_pixels = sum_pixels,
    .sum = sum,
    .pick_pixels = pick_pixels,
    .blend_columns = blend_columns,
    .blend_rows = blend_rows,
    .copy_pixels = copy_pixels,
    .transpose = transpose,
    .softmax = softmax,
    .log_softmax = log_softmax,
    .softmax_columns = softmax_columns,
    .layer_norm = layer_norm,
    .update_top_class = update_top_class,
    .weigh_rows = weigh_rows,
    .weigh_columns = weigh_columns,
    .normalize_channel = normalize_channel,
    .sample_cubic = sample_cubic,
    .saturate = saturate,
};
