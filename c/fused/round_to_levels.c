#include "fused/round_to_levels.h"

static cr_status round_to_levels_infer(cr_call *call)
{
    return cr_output(call, 0, CORACLE_FLOAT32, &call->in[0]->shape);
}

static void round_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const cr_call *call = context;
    call->context->kernels->round_to_levels((float *)call->out[0]->data + first,
                                            (const float *)call->in[0]->data + first, end - first,
                                            *(const cr_levels *)call->node->fused);
}

static cr_status round_to_levels_optimized(cr_call *call)
{
    cr_parallel(call, call->in[0]->count, 1, round_range, call);
    return CORACLE_OK;
}

const cr_op cr_op_round_to_levels = {
    .name = "round_to_levels",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .in_place = true,
    .elementwise = true,
    .internal = true,
    .infer = round_to_levels_infer,
    .optimized = round_to_levels_optimized,
};
