/* softmax(scale * q k + mask) v as one step, made by a pass. Scores live in cache a block of rows at a time, and the
 * heads are addressed where they lie: attributes q_perm, k_perm and v_perm give the transposes that the operands would
 * have gone through, and out_perm the one that the result would have. */
#include "ops/math/packed_matrix.h"

enum { QUERY, KEY, VALUE, MASK, SCORE_ROWS = 48 };

typedef struct {
    const cr_call *call;
    cr_shape batch;
    cr_view views[4], out; /* over the batch axes, then rows and columns */
    int64_t queries, depth, keys, width;
    int64_t parts, floats;
    float *scratch;
} attention;

static int permuted_axis(const cr_call *call, const char *name, int axis)
{
    const cr_attribute *perm = cr_attributes_list(call->attributes, name);
    return perm->count ? (int)perm->ints[axis] : axis;
}

static cr_status read_attention(const cr_call *call, attention *a, cr_shape *out_shape)
{
    static const char *const perms[] = {"q_perm", "k_perm", "v_perm"};
    const int rank = (int)cr_int(call, "rank", 0), last = rank - 1;
    *a = (attention){.call = call};
    cr_shape shapes[3];
    for (int i = QUERY; i <= VALUE; i++) {
        const cr_tensor *in = call->in[i];
        CR_REQUIRE(call, in->shape.rank == rank, "input %d must have rank %d", i, rank);
        cr_view own = cr_view_of(in);
        for (int axis = 0; axis < rank; axis++) {
            int from = permuted_axis(call, perms[i], axis);
            shapes[i].dims[axis] = in->shape.dims[from];
            a->views[i].strides[axis] = in->shape.dims[from] == 1 && axis < last - 1 ? 0 : own.strides[from];
        }
        shapes[i].rank = rank - 2;
        CR_REQUIRE(call, cr_shape_broadcast(&a->batch, &shapes[i], &a->batch), "the batch dimensions do not broadcast");
    }
    a->queries = shapes[QUERY].dims[last - 1];
    a->depth = shapes[QUERY].dims[last];
    a->keys = shapes[KEY].dims[last];
    a->width = shapes[VALUE].dims[last];
    CR_REQUIRE(call, shapes[KEY].dims[last - 1] == a->depth && shapes[VALUE].dims[last - 1] == a->keys,
               "the inner sizes differ");
    cr_shape scores = a->batch;
    cr_shape_insert(&scores, scores.rank, a->queries);
    cr_shape_insert(&scores, scores.rank, a->keys);
    if (call->in[MASK]) {
        CR_REQUIRE(call,
                   cr_shape_broadcast(&scores, &call->in[MASK]->shape, &scores) && scores.rank == rank &&
                       scores.dims[last - 1] == a->queries && scores.dims[last] == a->keys,
                   "the mask does not fit the scores");
        a->views[MASK] = cr_view_broadcast(call->in[MASK], &scores);
        memcpy(a->batch.dims, scores.dims, sizeof scores.dims);
    }
    scores.dims[last] = a->width;
    out_shape->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        out_shape->dims[axis] = scores.dims[permuted_axis(call, "out_perm", axis)];
    return CORACLE_OK;
}

static cr_status attention_infer(cr_call *call)
{
    attention a;
    cr_shape shape;
    CR_TRY(read_attention(call, &a, &shape));
    call->flops = 2.0 * (double)cr_shape_product(&a.batch, 0, a.batch.rank) * (double)a.queries * (double)a.keys *
                  (double)(a.depth + a.width);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static void attend(void *context, int64_t first, int64_t end, int thread)
{
    const attention *a = context;
    const cr_kernels *kernels = a->call->context->kernels;
    const int row = a->batch.rank, column = row + 1;
    const cr_activation scale = {CR_LINEAR, (float)cr_real(a->call, "scale", 1), 0};
    for (int64_t task = first; task < end; task++) {
        int64_t head = task / a->parts, part = task % a->parts;
        const float *in[4];
        for (int i = QUERY; i <= MASK; i++)
            in[i] = a->call->in[i] ? (const float *)a->call->in[i]->data + cr_view_locate(&a->views[i], &a->batch, head)
                                   : NULL;
        float *out = (float *)a->call->out[0]->data + cr_view_locate(&a->out, &a->batch, head);
        cr_packed_matrix keys = {in[KEY], a->views[KEY].strides[row], a->views[KEY].strides[column], a->depth,
                                 .columns = a->keys};
        cr_packed_matrix values = {in[VALUE], a->views[VALUE].strides[row], a->views[VALUE].strides[column], a->keys,
                                   .columns = a->width};
        float *memory = a->scratch + thread * a->floats;
        cr_pack_matrix(&keys, kernels, memory);
        cr_pack_matrix(&values, kernels, memory += cr_packed_matrix_floats(a->depth, a->keys));
        float *scores = memory + cr_packed_matrix_floats(a->keys, a->width);
        for (int64_t q = a->queries * part / a->parts, q_end = a->queries * (part + 1) / a->parts; q < q_end;
             q += SCORE_ROWS) {
            int64_t rows = CR_MIN(q_end - q, SCORE_ROWS), pitch = a->views[QUERY].strides[row];
            cr_multiply_packed(&keys, scores, a->keys, in[QUERY] + q * pitch, pitch, rows, false);
            kernels->activate(scores, scores, rows * a->keys, scale);
            for (int64_t i = 0; i < rows && a->keys > 0; i++) {
                float *line = scores + i * a->keys;
                if (in[MASK])
                    kernels->arithmetic(CR_ADD, line, line, 1, in[MASK] + (q + i) * a->views[MASK].strides[row],
                                        a->views[MASK].strides[column], a->keys);
                kernels->softmax(line, line, a->keys);
            }
            cr_multiply_packed(&values, out + q * a->out.strides[row], a->out.strides[row], scores, a->keys, rows,
                               false);
        }
    }
}

static cr_status attention_optimized(cr_call *call)
{
    attention a;
    cr_shape shape;
    CR_TRY(read_attention(call, &a, &shape));
    cr_view out = cr_view_of(call->out[0]);
    for (int axis = 0; axis < shape.rank; axis++)
        a.out.strides[permuted_axis(call, "out_perm", axis)] = out.strides[axis];
    int64_t heads = cr_shape_product(&a.batch, 0, a.batch.rank), threads = cr_team_size(call->context->team);
    a.parts = cr_clamp(a.queries / SCORE_ROWS, 1, cr_ceil_div(threads, heads));
    a.floats =
        cr_size_add(cr_size_add(cr_packed_matrix_floats(a.depth, a.keys), cr_packed_matrix_floats(a.keys, a.width)),
                    SCORE_ROWS * a.keys);
    CR_TRY(cr_scratch(call, cr_size_mul(a.floats, threads), sizeof(float), &a.scratch));
    cr_parallel(call, heads * a.parts, cr_truncate(call->flops / 16) / (heads * a.parts), attend, &a);
    return CORACLE_OK;
}

const cr_op cr_op_attention = {
    .name = "attention",
    .inputs = {{"query", .type = CR_FLOAT32},
               {"key", .type = CR_FLOAT32},
               {"value", .type = CR_FLOAT32},
               {"mask", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .internal = true,
    .infer = attention_infer,
    .optimized = attention_optimized,
};
