/* Matrix products of computed operands: matmul, einsum and attention. One with constant weights is a layer. */
#include "backends/opencl/product.h"
#include "fused/attention.h"
#include "ops/geometry.h"

#include <ctype.h>

typedef struct {
    cr_cl_handle memory; /* NULL if there are none */
    cr_view starts;      /* over the batch */
    int64_t row_stride, column_stride;
} strided_matrices;

/* out = scale * x y + added */
typedef struct {
    cr_shape batch;
    int64_t rows, depth, columns;
    strided_matrices out, x, y, added;
    float scale;
} batched_matmul;

static cr_status prepare_matmul(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->product = cr_cl_prepare_product(compiler, (cr_cl_product_kind){.of_layer = false});
    return CORACLE_OK;
}

static cl_matrices describe_matrices(const strided_matrices *matrices, const cr_shape *batch, const cr_view *starts)
{
    return (cl_matrices){cr_cl_view(batch, starts), (int)matrices->row_stride, (int)matrices->column_stride};
}

static cr_status enqueue_batched(const cr_cl_dispatch *d, const batched_matmul *m)
{
    cr_shape batch = m->batch;
    cr_view starts[] = {m->out.starts, m->x.starts, m->y.starts, m->added.starts};
    cr_cl_merge_axes(&batch, starts, CR_COUNT(starts));
    cl_matmul_parameters p = {.batch = cr_cl_space(&batch),
                              .out = describe_matrices(&m->out, &batch, &starts[0]),
                              .x = describe_matrices(&m->x, &batch, &starts[1]),
                              .y = describe_matrices(&m->y, &batch, &starts[2]),
                              .added = describe_matrices(&m->added, &batch, &starts[3]),
                              .has_added = m->added.memory != NULL,
                              .scale = m->scale};
    const double results = (double)p.batch.count * (double)m->rows * (double)m->columns;
    return cr_cl_multiply(d, &(cr_cl_multiplication){
                                 p.batch.count, m->rows, m->depth, m->columns, .flops = 2 * results * (double)m->depth,
                                 .out = m->out.memory, .left = m->x.memory, .right = m->y.memory,
                                 .added = m->added.memory, .parameters = &p.gemm, .parameter_size = sizeof p});
}

static strided_matrices dense_matrices(cr_cl_handle memory, const cr_shape *batch, int64_t rows, int64_t columns)
{
    strided_matrices matrices = {memory, cr_view_dense(batch), columns, 1};
    for (int axis = 0; axis < batch->rank; axis++)
        matrices.starts.strides[axis] *= rows * columns;
    return matrices;
}

/* ---- Matmul ---- */

static cr_status enqueue_matmul(const cr_cl_dispatch *d)
{
    cr_matmul m;
    CR_TRY(cr_read_matmul(d->call, &m));
    return enqueue_batched(d, &(batched_matmul){m.batch, m.rows, m.depth, m.columns,
                                                .out = dense_matrices(cr_cl_output(d, 0), &m.batch, m.rows, m.columns),
                                                .x = {cr_cl_input(d, 0), m.x, m.x_row_stride, m.x_k_stride},
                                                .y = {cr_cl_input(d, 1), m.y, m.y_k_stride, m.y_column_stride},
                                                .scale = 1});
}

const cr_cl_converter cr_cl_matmul = {
    .ops = CR_OPS(&cr_op_matmul, &cr_op_bmm),
    .prepare = prepare_matmul,
    .enqueue = enqueue_matmul,
};

/* ---- Einsum ---- */

static bool sums_one_index_at_most(const char *equation)
{
    const char *result = strstr(equation, "->");
    char summed = 0;
    for (const char *c = equation; result && c < result; c++) {
        const bool is_index = isalpha((unsigned char)*c) || *c == '.';
        if (!is_index || strchr(result, *c))
            continue;
        if (*c == '.' || (summed && summed != *c))
            return false;
        summed = *c;
    }
    return result != NULL;
}

static const char *refuse_einsum(const cr_node *node)
{
    const bool is_product =
        node->input_count == 2 && sums_one_index_at_most(cr_attributes_text(&node->attributes, "equation", ""));
    return is_product ? NULL : "it is not a product of two operands over one index";
}

/* The longest axis of the batch along which the other operand stays the same, or -1. */
static int longest_free_axis(const cr_shape *batch, const cr_view *other)
{
    int longest = -1;
    for (int axis = 0; axis < batch->rank; axis++)
        if (other->strides[axis] == 0 && (longest < 0 || batch->dims[axis] > batch->dims[longest]))
            longest = axis;
    return longest;
}

/* The output's axes begin as a batch of 1 x 1 matrices. One then becomes the rows, and another the columns. */
static cr_status enqueue_einsum(const cr_cl_dispatch *d)
{
    cr_einsum einsum;
    CR_TRY(cr_read_einsum(d->call, &einsum));
    batched_matmul m = {d->call->out[0]->shape,
                        .rows = 1,
                        .depth = 1,
                        .columns = 1,
                        .out = {cr_cl_output(d, 0), .starts = cr_view_of(d->call->out[0])},
                        .x = {cr_cl_input(d, 0), .starts = einsum.views[0]},
                        .y = {cr_cl_input(d, 1), .starts = einsum.views[1]},
                        .scale = 1};
    const int summed = einsum.out_rank;
    if (summed < einsum.space.rank) {
        m.depth = einsum.space.dims[summed];
        m.x.column_stride = m.x.starts.strides[summed];
        m.y.row_stride = m.y.starts.strides[summed];
    }
    const int down = longest_free_axis(&m.batch, &m.y.starts);
    if (down >= 0) {
        m.rows = m.batch.dims[down];
        m.x.row_stride = m.x.starts.strides[down];
        m.out.row_stride = m.out.starts.strides[down];
        m.batch.dims[down] = 1;
    }
    const int across = longest_free_axis(&m.batch, &m.x.starts);
    if (across >= 0) {
        m.columns = m.batch.dims[across];
        m.y.column_stride = m.y.starts.strides[across];
        m.out.column_stride = m.out.starts.strides[across];
        m.batch.dims[across] = 1;
    }
    return enqueue_batched(d, &m);
}

const cr_cl_converter cr_cl_einsum = {
    .ops = CR_OPS(&cr_op_einsum),
    .refuse = refuse_einsum,
    .prepare = prepare_matmul,
    .enqueue = enqueue_einsum,
};

/* ---- Attention: the scores with their scale and mask, a softmax, and the weighted values ---- */

static cr_status prepare_attention(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_softmax_source, "softmax");
    return prepare_matmul(compiler, command);
}

static strided_matrices heads_of(cr_cl_handle memory, const cr_view *view, const cr_shape *heads)
{
    return (strided_matrices){memory, *view, view->strides[heads->rank], view->strides[heads->rank + 1]};
}

static cr_status enqueue_attention(const cr_cl_dispatch *d)
{
    const cr_attention *attention = d->call->node->fused;
    cr_attention_sizes s;
    CR_TRY(cr_read_attention(d->call, &s));
    strided_matrices in[CR_MASK + 1];
    for (int i = CR_QUERY; i <= CR_MASK; i++)
        in[i] = heads_of(cr_cl_input(d, i), &s.views[i], &s.heads);
    const cr_lines lines = {cr_shape_product(&s.heads, 0, s.heads.rank) * s.queries, s.keys, 1};
    cr_cl_handle scores, weights;
    CR_TRY(cr_cl_scratch(d, cr_size_mul(lines.outer, s.keys), &scores));
    CR_TRY(cr_cl_scratch(d, cr_size_mul(lines.outer, s.keys), &weights));

    CR_TRY(enqueue_batched(d, &(batched_matmul){s.heads, s.queries, s.depth, s.keys,
                                                .out = dense_matrices(scores, &s.heads, s.queries, s.keys),
                                                .x = in[CR_QUERY], .y = in[CR_KEY], .added = in[CR_MASK],
                                                .scale = (float)attention->scale}));
    const cl_rows rows = cr_cl_rows_of_lines(d, lines);
    const cr_cl_handle buffers[] = {weights, scores};
    CR_TRY(cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for_rows(d, &rows), CR_CL_ARGUMENTS(buffers, rows)));

    const cr_view out = cr_attention_result(d->call);
    return enqueue_batched(
        d, &(batched_matmul){s.heads, s.queries, s.keys, s.width, .out = heads_of(cr_cl_output(d, 0), &out, &s.heads),
                             .x = dense_matrices(weights, &s.heads, s.queries, s.keys), .y = in[CR_VALUE], .scale = 1});
}

const cr_cl_converter cr_cl_attention = {
    .ops = CR_OPS(&cr_op_attention),
    .prepare = prepare_attention,
    .enqueue = enqueue_attention,
};
