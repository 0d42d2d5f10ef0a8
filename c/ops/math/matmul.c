/* Matmuls of tensors known at run time. A constant right-hand matrix becomes a layer instead. */
#include "ops/math/packed_matrix.h"

#include "ops/geometry.h"

/* An operand's batch axes, and its last two as a matrix. A vector is a row on the left and a column on the right. */
static cr_tensor as_matrices(const cr_tensor *operand, bool on_left)
{
    cr_tensor matrices = *operand;
    if (operand->shape.rank == 1)
        cr_shape_insert(&matrices.shape, on_left ? 0 : 1, 1);
    matrices.pitch = cr_last_dim(&matrices);
    return matrices;
}

cr_status cr_read_matmul(const cr_call *call, cr_matmul *p)
{
    CR_REQUIRE(call, call->in[0]->shape.rank > 0 && call->in[1]->shape.rank > 0, "a scalar is not a matrix");
    CR_REQUIRE(call, call->in[0]->dtype == call->in[1]->dtype, "the types differ");
    cr_tensor x = as_matrices(call->in[0], true), y = as_matrices(call->in[1], false);
    int flip_x = call->in[0]->shape.rank > 1 && cr_flag(call, "transpose_x", false);
    int flip_y = call->in[1]->shape.rank > 1 && cr_flag(call, "transpose_y", false);
    const int64_t *x_dims = x.shape.dims + x.shape.rank - 2, *y_dims = y.shape.dims + y.shape.rank - 2;
    *p = (cr_matmul){.call = call,
                     .rows = x_dims[flip_x],
                     .depth = x_dims[!flip_x],
                     .columns = y_dims[!flip_y],
                     .x_row_stride = flip_x ? 1 : x.pitch,
                     .x_k_stride = flip_x ? x.pitch : 1,
                     .y_k_stride = flip_y ? 1 : y.pitch,
                     .y_column_stride = flip_y ? y.pitch : 1};
    CR_REQUIRE(call, p->depth == y_dims[flip_y], "the inner sizes %" PRId64 " and %" PRId64 " differ", p->depth,
               y_dims[flip_y]);
    cr_shape x_batch = x.shape, y_batch = y.shape;
    x_batch.rank -= 2;
    y_batch.rank -= 2;
    CR_REQUIRE(call, cr_shape_broadcast(&x_batch, &y_batch, &p->batch), "the batch dimensions do not broadcast");
    cr_shape full = {.rank = p->batch.rank + 2};
    p->x = cr_view_broadcast(&x, &full);
    p->y = cr_view_broadcast(&y, &full);
    return CORACLE_OK;
}

static cr_status matmul_infer(cr_call *call)
{
    cr_matmul p;
    CR_TRY(cr_read_matmul(call, &p));
    cr_shape shape = p.batch;
    if (call->in[0]->shape.rank > 1)
        cr_shape_insert(&shape, shape.rank, p.rows);
    if (call->in[1]->shape.rank > 1)
        cr_shape_insert(&shape, shape.rank, p.columns);
    CR_TRY(cr_output(call, 0, call->in[0]->dtype, &shape));
    call->flops = 2.0 * (double)call->out[0]->count * (double)p.depth;
    return CORACLE_OK;
}

/* Any type, one element at a time. */
static void multiply_elements(const cr_matmul *p, int64_t out, int64_t x_at, int64_t y_at)
{
    const cr_tensor *x = p->call->in[0], *y = p->call->in[1];
    for (int64_t i = 0; i < p->rows * p->columns; i++) {
        int64_t a = x_at + i / p->columns * p->x_row_stride, b = y_at + i % p->columns * p->y_column_stride;
        double real = 0;
        uint64_t integer = 0;
        for (int64_t k = 0; k < p->depth; k++, a += p->x_k_stride, b += p->y_k_stride) {
            real += cr_get_real(x, a) * cr_get_real(y, b);
            integer += (uint64_t)cr_get_int(x, a) * (uint64_t)cr_get_int(y, b);
        }
        if (cr_is_real(x->dtype))
            cr_set_real(p->call->out[0], out + i, real);
        else
            cr_set_int(p->call->out[0], out + i, (int64_t)integer);
    }
}

static void multiply_parts(void *context, int64_t first, int64_t end, int thread)
{
    const cr_matmul *p = context;
    const cr_call *call = p->call;
    for (int64_t task = first; task < end; task++) {
        int64_t index = task / p->parts, part = task % p->parts;
        int64_t x_at = cr_view_locate(&p->x, &p->batch, index), y_at = cr_view_locate(&p->y, &p->batch, index);
        if (call->in[0]->dtype != CORACLE_FLOAT32) {
            multiply_elements(p, index * p->rows * p->columns, x_at, y_at);
            continue;
        }
        float *memory = p->scratch + thread * p->floats;
        cr_packed_matrix matrix = {(const float *)call->in[1]->data + y_at, p->y_k_stride, p->y_column_stride, p->depth,
                                   .columns = p->columns};
        cr_pack_matrix(&matrix, call->context->kernels, memory);
        int64_t row = p->rows * part / p->parts, rows = p->rows * (part + 1) / p->parts - row, pitch = p->x_row_stride;
        const float *x = (const float *)call->in[0]->data + x_at + row * pitch;
        if (p->x_k_stride != 1) {
            float *flipped = memory + cr_packed_matrix_floats(p->depth, p->columns);
            for (int64_t i = 0; i < rows; i++)
                for (int64_t k = 0; k < p->depth; k++)
                    flipped[i * p->depth + k] = x[i * pitch + k * p->x_k_stride];
            x = flipped;
            pitch = p->depth;
        }
        float *out = (float *)call->out[0]->data + (index * p->rows + row) * p->columns;
        cr_multiply_packed(&matrix, out, p->columns, x, pitch, rows, false);
    }
}

static cr_status matmul_run(cr_call *call)
{
    cr_matmul p;
    CR_TRY(cr_read_matmul(call, &p));
    int64_t matmuls = cr_shape_product(&p.batch, 0, p.batch.rank), threads = cr_team_size(call->context->team);
    p.parts = call->in[0]->dtype == CORACLE_FLOAT32 ? cr_clamp(p.rows / 24, 1, cr_ceil_div(threads, matmuls)) : 1;
    p.floats = cr_size_add(cr_packed_matrix_floats(p.depth, p.columns),
                           p.x_k_stride == 1 ? 0 : cr_round_up(p.rows * p.depth, CR_MAX_LANES));
    CR_TRY(cr_scratch(call, cr_size_mul(p.floats, threads), sizeof(float), &p.scratch));
    cr_parallel(call, matmuls * p.parts, cr_truncate(call->flops / 16) / (matmuls * p.parts), multiply_parts, &p);
    return CORACLE_OK;
}

const cr_op cr_op_matmul = {
    .name = "matmul",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "transpose_x transpose_y",
    .infer = matmul_infer,
    .reference = matmul_run,
};

const cr_op cr_op_bmm = {
    .name = "bmm",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 3}, {"y", .type = CR_ANY_TYPE, .rank = 3}},
    .outputs = 1,
    .infer = matmul_infer,
    .reference = matmul_run,
};
