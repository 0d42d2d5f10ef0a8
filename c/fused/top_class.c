#include "fused/top_class.h"

static cr_status top_class_infer(cr_call *call)
{
    const cr_layer *layer = cr_scoring_layer(call->node);
    const cr_tensor *x = call->in[0];
    CR_REQUIRE(call, x->shape.rank > 0 && cr_last_dim(x) == layer->in_channels, "its last dimension must be %" PRId64,
               layer->in_channels);
    cr_shape shape = x->shape;
    shape.dims[shape.rank - 1] = 2;
    call->flops = 2 * (double)x->count * (double)layer->channels;
    call->weight_bytes = (double)layer->packed.weight_bytes;
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

const cr_op cr_op_top_class = {
    .name = "top_class",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .internal = true,
    .infer = top_class_infer,
};
