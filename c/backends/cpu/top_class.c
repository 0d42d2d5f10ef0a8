/* The likeliest class of a softmax over a wide product, and its probability. A few hundred scores exist at a time, so
 * the thousands that a text recognizer has for each step never reach memory. The node holds a chain of one layer. */
#include "backends/cpu/layers.h"

enum { LEADER_ROWS = 96, LEADER_PANELS = 16 }; /* 96 KiB of scores with AVX2, which stay in L2 */

static const cr_layer *scoring_layer(const cr_call *call)
{
    return ((const cr_fused_conv *)call->node->fused)->layers;
}

static cr_status top_class_infer(cr_call *call)
{
    const cr_layer *layer = scoring_layer(call);
    const cr_tensor *x = call->in[0];
    CR_REQUIRE(call, x->shape.rank > 0 && cr_last_dim(x) == layer->in_channels, "its last dimension must be %" PRId64,
               layer->in_channels);
    cr_shape shape = x->shape;
    shape.dims[shape.rank - 1] = 2;
    call->flops = 2 * (double)x->count * (double)layer->channels;
    call->weight_bytes = (double)layer->weight_count * sizeof(float);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

typedef struct {
    const cr_call *call;
    int64_t rows, groups, width; /* the rows go in groups, and the classes `width` at a time */
    float *scores;
} leader_job;

static void lead_group(void *context, int64_t group, int thread)
{
    const leader_job *job = context;
    const cr_layer *layer = scoring_layer(job->call);
    const cr_kernels *kernels = job->call->context->kernels;
    const int64_t first = job->rows * group / job->groups, rows = job->rows * (group + 1) / job->groups - first;
    const float *inputs[LEADER_ROWS];
    cr_top_class leaders[LEADER_ROWS];
    for (int64_t i = 0; i < rows; i++) {
        inputs[i] = (const float *)job->call->in[0]->data + (first + i) * layer->in_channels;
        leaders[i] = (cr_top_class){.largest = -INFINITY};
    }
    const int64_t pitch = 2 * job->width + CR_MAX_LANES;
    cr_gemm task = {inputs,
                    rows,
                    &(ptrdiff_t){0},
                    1,
                    layer->in_channels,
                    .out = job->scores + thread * pitch * LEADER_ROWS,
                    .out_pitch = pitch};
    for (int64_t class = 0; class < layer->channels; class += task.channels) {
        const int64_t left = layer->channels - class; /* the last panel may be wider, and must not be cut */
        task.channels = left < 2 * job->width ? left : job->width;
        task.weights = layer->weights + class * layer->in_channels;
        task.epilogue = cr_epilogue_from(&layer->epilogue, class);
        kernels->gemm(&task);
        for (int64_t i = 0; i < rows; i++)
            kernels->update_top_class(&leaders[i], task.out + i * pitch, class, task.channels);
    }
    float *out = (float *)job->call->out[0]->data + 2 * first;
    for (int64_t i = 0; i < rows; i++) {
        out[2 * i] = (float)leaders[i].position;
        out[2 * i + 1] = 1 / leaders[i].total;
    }
}

static cr_status top_class_run(cr_call *call)
{
    const cr_kernels *kernels = call->context->kernels;
    const int64_t threads = cr_team_size(call->context->team), rows = call->out[0]->count / 2;
    leader_job job = {call, rows, CR_MIN(cr_round_up(cr_ceil_div(rows, LEADER_ROWS), threads), rows),
                      .width = LEADER_PANELS * kernels->panel_vectors * kernels->lanes};
    CR_TRY(cr_scratch(call, threads * LEADER_ROWS * (2 * job.width + CR_MAX_LANES), sizeof(float), &job.scores));
    cr_team_run(call->context->team, job.groups, lead_group, &job);
    return CORACLE_OK;
}

const cr_op cr_op_top_class = {
    .name = "top_class",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .internal = true,
    .infer = top_class_infer,
    .reference = top_class_run,
};
