/* Attention, a head or a share of its queries to a task. The head's keys and values are packed once. Then a block of
 * queries at a time goes through scores, softmax and values, so the scores never leave the cache. */
#include "fused/attention.h"
#include "backends/cpu/cpu.h"
#include "ops/math/packed_matrix.h"

enum { QUERY_BLOCK = 48 };

typedef struct {
    const cr_call *call;
    cr_attention_sizes sizes;
    cr_view out;
    int64_t parts;         /* into which each head's queries are shared */
    int64_t thread_floats; /* packed keys, packed values, and a block of scores */
    float *scratch;
} attention_job;

static const float *head_operand(const attention_job *job, int operand, int64_t head)
{
    const cr_tensor *tensor = job->call->in[operand];
    if (!tensor)
        return NULL;
    return (const float *)tensor->data + cr_view_locate(&job->sizes.views[operand], &job->sizes.heads, head);
}

static cr_packed_matrix pack_operand(const attention_job *job, int operand, int64_t head, int64_t depth,
                                     int64_t columns, float *memory)
{
    const int64_t *strides = job->sizes.views[operand].strides + job->sizes.heads.rank;
    cr_packed_matrix matrix = {head_operand(job, operand, head), strides[0], strides[1], depth, .columns = columns};
    cr_pack_matrix(&matrix, job->call->context->kernels, memory);
    return matrix;
}

/* Turns the scores of some queries into their weights. */
static void weigh_scores(const attention_job *job, float *scores, const float *mask, cr_range queries)
{
    const cr_kernels *kernels = job->call->context->kernels;
    const cr_attention *attention = job->call->node->fused;
    const int64_t keys = job->sizes.keys, *mask_strides = job->sizes.views[CR_MASK].strides + job->sizes.heads.rank;
    const cr_activation scaling = {CR_LINEAR, (float)attention->scale, 0};
    kernels->activate(scores, scores, (queries.end - queries.first) * keys, scaling);
    for (int64_t query = queries.first; query < queries.end && keys > 0; query++, scores += keys) {
        if (mask)
            kernels->arithmetic(CR_ADD, scores, scores, 1, mask + query * mask_strides[0], mask_strides[1], keys);
        kernels->softmax(scores, scores, keys);
    }
}

static void attend(const attention_job *job, int64_t head, cr_range queries, float *scratch)
{
    const cr_attention_sizes *s = &job->sizes;
    float *packed_values = scratch + cr_packed_matrix_floats(s->depth, s->keys);
    float *scores = packed_values + cr_packed_matrix_floats(s->keys, s->width);
    const cr_packed_matrix keys = pack_operand(job, CR_KEY, head, s->depth, s->keys, scratch);
    const cr_packed_matrix values = pack_operand(job, CR_VALUE, head, s->keys, s->width, packed_values);
    const float *query = head_operand(job, CR_QUERY, head), *mask = head_operand(job, CR_MASK, head);
    float *out = (float *)job->call->out[0]->data + cr_view_locate(&job->out, &s->heads, head);
    const int64_t query_pitch = s->views[CR_QUERY].strides[s->heads.rank], out_pitch = job->out.strides[s->heads.rank];
    for (int64_t first = queries.first; first < queries.end; first += QUERY_BLOCK) {
        const int64_t rows = CR_MIN(queries.end - first, QUERY_BLOCK);
        cr_multiply_packed(&keys, scores, s->keys, query + first * query_pitch, query_pitch, rows, false);
        weigh_scores(job, scores, mask, (cr_range){first, first + rows});
        cr_multiply_packed(&values, out + first * out_pitch, out_pitch, scores, s->keys, rows, false);
    }
}

static void attend_tasks(void *context, int64_t first, int64_t end, int thread)
{
    const attention_job *job = context;
    for (int64_t task = first; task < end; task++)
        attend(job, task / job->parts, cr_share(job->sizes.queries, task % job->parts, job->parts),
               job->scratch + thread * job->thread_floats);
}

cr_status cr_run_attention(cr_call *call)
{
    attention_job job = {.call = call};
    const cr_attention_sizes *s = &job.sizes;
    CR_TRY(cr_read_attention(call, &job.sizes));
    job.out = cr_attention_result(call);

    const int64_t heads = cr_shape_product(&s->heads, 0, s->heads.rank), threads = cr_team_size(call->context->team);
    const int64_t packed_floats =
        cr_size_add(cr_packed_matrix_floats(s->depth, s->keys), cr_packed_matrix_floats(s->keys, s->width));
    job.parts = cr_clamp(s->queries / QUERY_BLOCK, 1, cr_ceil_div(threads, heads));
    job.thread_floats = cr_size_add(packed_floats, QUERY_BLOCK * s->keys);
    CR_TRY(cr_scratch(call, cr_size_mul(job.thread_floats, threads), sizeof(float), &job.scratch));
    const int64_t tasks = heads * job.parts;
    cr_parallel(call, tasks, cr_truncate(call->flops / 16) / tasks, attend_tasks, &job);
    return CORACLE_OK;
}
