/* The top class by a running softmax. A block of rows takes the classes a few hundred at a time, and each row keeps
 * only its largest score and its sum of exponentials. So the thousands of scores of a text recognizer never reach
 * memory. */
#include "fused/top_class.h"
#include "backends/cpu/cpu.h"

enum { SCORED_ROWS = 96, SCORED_PANELS = 16 }; /* 96 KiB of scores with AVX2, which stay in L2 */

typedef struct {
    const cr_call *call;
    int64_t rows, blocks;
    int64_t classes_at_once, pitch;
    int64_t thread_floats; /* the scores, and then the GEMM's scratch */
    float *scratch;
} top_class_job;

static void score_block(void *context, int64_t block, int thread)
{
    const top_class_job *job = context;
    const cr_layer *layer = cr_scoring_layer(job->call->node);
    const cr_packed_layer *packed = &layer->packed;
    const cr_range rows = cr_share(job->rows, block, job->blocks);
    const int64_t count = rows.end - rows.first;
    const float *inputs[SCORED_ROWS];
    cr_top_class tops[SCORED_ROWS];
    for (int64_t i = 0; i < count; i++) {
        inputs[i] = (const float *)job->call->in[0]->data + (rows.first + i) * layer->in_channels;
        tops[i] = (cr_top_class){.largest = -INFINITY};
    }
    float *scores = job->scratch + thread * job->thread_floats;
    cr_gemm task = {.inputs = inputs,
                    .pixels = count,
                    .span_offsets = &(ptrdiff_t){0},
                    .spans = 1,
                    .span_length = layer->in_channels,
                    .weights = packed->weights,
                    .out = scores,
                    .out_pitch = job->pitch,
                    .scratch = scores + SCORED_ROWS * job->pitch};
    for (int64_t first = 0; first < layer->channels; first += task.channels) {
        const int64_t remaining = layer->channels - first; /* the last panel may be wider, and must not be cut */
        task.channels = remaining < 2 * job->classes_at_once ? remaining : job->classes_at_once;
        task.first_channel = first;
        task.epilogue = cr_epilogue_from(&packed->epilogue.in_registers, first);
        packed->gemm->multiply(&task);
        for (int64_t i = 0; i < count; i++)
            job->call->context->kernels->update_top_class(&tops[i], task.out + i * job->pitch, first, task.channels);
    }
    float *out = (float *)job->call->out[0]->data + 2 * rows.first;
    for (int64_t i = 0; i < count; i++) {
        out[2 * i] = (float)tops[i].position;
        out[2 * i + 1] = 1 / tops[i].total;
    }
}

cr_status cr_run_top_class(cr_call *call)
{
    const int64_t threads = cr_team_size(call->context->team);
    top_class_job job = {.call = call, .rows = call->out[0]->count / 2};
    job.blocks = CR_MIN(cr_round_up(cr_ceil_div(job.rows, SCORED_ROWS), threads), job.rows);
    const cr_layer *layer = cr_scoring_layer(call->node);
    job.classes_at_once = SCORED_PANELS * layer->packed.gemm->panel_width;
    job.pitch = 2 * job.classes_at_once + CR_MAX_LANES;
    job.thread_floats = SCORED_ROWS * job.pitch + cr_gemm_scratch(layer->packed.gemm, layer->in_channels);
    CR_TRY(cr_scratch(call, threads * job.thread_floats, sizeof(float), &job.scratch));
    cr_team_run(call->context->team, job.blocks, score_block, &job);
    return CORACLE_OK;
}
