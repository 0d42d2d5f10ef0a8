/* Reading and writing the diagonal between two axes. */
#include "ops/expansion.h"

typedef struct {
    cr_shape shape; /* the other axes, and then the diagonal */
    cr_view view;
} diagonal_part;

/* A positive offset lies above the main diagonal, further along the second axis. */
static cr_status find_diagonal(const cr_call *call, const cr_shape *whole, int64_t first, int64_t second,
                               diagonal_part *part)
{
    int axes[2];
    CR_TRY(cr_axis(call, first, whole->rank, &axes[0]));
    CR_TRY(cr_axis(call, second, whole->rank, &axes[1]));
    CR_REQUIRE(call, axes[0] != axes[1], "a diagonal needs two axes");
    if (axes[0] > axes[1] && cr_flag(call, "orders_axes", false)) /* as Paddle 2's trace does */
        return find_diagonal(call, whole, axes[1], axes[0], part);
    const cr_view dense = cr_view_dense(whole);
    const int64_t rows = whole->dims[axes[0]], columns = whole->dims[axes[1]],
                  offset = cr_clamp(cr_int(call, "offset", 0), -rows, columns);
    const int64_t row = CR_MAX(-offset, 0), column = CR_MAX(offset, 0);
    *part = (diagonal_part){.view.offset = row * dense.strides[axes[0]] + column * dense.strides[axes[1]]};
    for (int i = 0; i < whole->rank; i++) {
        if (i != axes[0] && i != axes[1]) {
            part->view.strides[part->shape.rank] = dense.strides[i];
            cr_shape_insert(&part->shape, part->shape.rank, whole->dims[i]);
        }
    }
    part->view.strides[part->shape.rank] = dense.strides[axes[0]] + dense.strides[axes[1]];
    cr_shape_insert(&part->shape, part->shape.rank, CR_MIN(rows - row, columns - column));
    return CORACLE_OK;
}

static cr_status diagonal_of_input(const cr_call *call, diagonal_part *part)
{
    return find_diagonal(call, &call->in[0]->shape, cr_int(call, "axis1", 0), cr_int(call, "axis2", 1), part);
}

static cr_status diagonal_infer(cr_call *call)
{
    diagonal_part part;
    CR_TRY(diagonal_of_input(call, &part));
    return cr_output(call, 0, call->in[0]->dtype, &part.shape);
}

static cr_status diagonal_reference(cr_call *call)
{
    diagonal_part part;
    CR_TRY(diagonal_of_input(call, &part));
    cr_gather_view(call->out[0], call->in[0], &part.view);
    return CORACLE_OK;
}

static cr_status expand_trace(cr_expansion *e)
{
    cr_value *diagonal = cr_with_own_attributes(e, CR_EMIT(e, diagonal, e->in[0]));
    cr_value *sum = cr_emit_reduction(e, &cr_op_sum, diagonal, CR_INTS(e, -1), false);
    return cr_yield(e, e->in[0]->dtype == CORACLE_INT32 ? cr_with_text(e, sum, "dtype", "int32") : sum);
}

static cr_status write_diagonal(cr_call *call, const cr_tensor *values, int64_t first, int64_t second)
{
    diagonal_part part;
    CR_TRY(find_diagonal(call, &call->out[0]->shape, first, second, &part));
    CR_REQUIRE(call,
               values->dtype == call->out[0]->dtype &&
                   values->count == cr_shape_product(&part.shape, 0, part.shape.rank),
               "the values do not fit a diagonal of %s", CR_SHOW(&part.shape));
    const cr_view dense = cr_view_dense(&part.shape);
    cr_copy_view(call->out[0], &part.view, values, &dense, &part.shape);
    return CORACLE_OK;
}

static cr_status diag_embed_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    CR_REQUIRE(call, shape.rank > 0 && shape.rank < CR_MAX_RANK, "the rank must be from 1 to %d", CR_MAX_RANK - 1);
    int first, second;
    CR_TRY(cr_axis(call, cr_int(call, "dim1", -2), shape.rank + 1, &first));
    CR_TRY(cr_axis(call, cr_int(call, "dim2", -1), shape.rank + 1, &second));
    CR_REQUIRE(call, first != second, "a diagonal needs two axes");
    const int64_t side = cr_size_add(shape.dims[--shape.rank], cr_truncate(fabs(cr_real(call, "offset", 0))));
    cr_shape_insert(&shape, CR_MIN(first, second), side);
    cr_shape_insert(&shape, CR_MAX(first, second), side);
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

static cr_status diag_embed_reference(cr_call *call)
{
    cr_fill(call->out[0], cr_real(call, "padding_value", 0));
    return write_diagonal(call, call->in[0], cr_int(call, "dim1", -2), cr_int(call, "dim2", -1));
}

static cr_status expand_diag(cr_expansion *e)
{
    const int rank = e->in[0]->shape.rank;
    CR_REFUSE_UNLESS(e, rank >= 0 && rank <= 2, "the input needs a declared rank of at most 2");
    if (rank == 2)
        return cr_yield(e, cr_with_own_attributes(e, CR_EMIT(e, diagonal, e->in[0])));
    return cr_yield(e, cr_with_own_attributes(e, CR_EMIT(e, diag_embed, cr_emit_flatten(e, e->in[0], 0, 0))));
}

static cr_status fill_diagonal_reference(cr_call *call)
{
    cr_copy_elements(call->out[0], 0, call->in[0], 0, call->in[0]->count);
    return write_diagonal(call, call->in[1], cr_int(call, "dim1", 0), cr_int(call, "dim2", 1));
}

/* The coordinates of the ones in a triangle of them, as two rows. */
static cr_status expand_triangle_indices(cr_expansion *e)
{
    const bool lower = cr_is(e->node, &cr_op_tril_indices);
    const int64_t rows = cr_attributes_int(e->attributes, lower ? "rows" : "row", 0);
    const int64_t columns = cr_attributes_int(e->attributes, lower ? "cols" : "col", 0);
    cr_value *ones =
        cr_with_text(e, CR_EMIT(e, full_with_tensor, CR_INTS(e, 1), CR_INTS(e, rows, columns)), "dtype", "bool");
    cr_value *triangle = cr_emit(e, lower ? &cr_op_tril : &cr_op_triu, &ones, 1);
    cr_with_int(e, triangle, "diagonal", cr_attributes_int(e->attributes, "offset", 0));
    cr_value *coordinates = cr_emit_transpose(e, CR_EMIT(e, nonzero, triangle), (cr_perm){2, {1, 0}});
    return cr_yield(e, cr_emit_cast(e, coordinates, cr_index_dtype(e->attributes)));
}

const cr_op cr_op_diagonal = {
    .name = "diagonal",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "offset axis1 axis2",
    .infer = diagonal_infer,
    .reference = diagonal_reference,
};

const cr_op cr_op_trace = {
    .name = "trace",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "offset axis1 axis2",
    .expand = expand_trace,
};

const cr_op cr_op_diag_embed = {
    .name = "diag_embed",
    .inputs = {{"input", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "offset dim1 dim2",
    .infer = diag_embed_infer,
    .reference = diag_embed_reference,
};

const cr_op cr_op_diag = {
    .name = "diag",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "offset padding_value",
    .expand = expand_diag,
};

const cr_op cr_op_fill_diagonal_tensor = {
    .name = "fill_diagonal_tensor",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "offset dim1 dim2",
    .infer = cr_infer_same,
    .reference = fill_diagonal_reference,
};

const cr_op cr_op_tril_indices = {
    .name = "tril_indices",
    .outputs = 1,
    .honours = "rows cols offset dtype",
    .expand = expand_triangle_indices,
};

const cr_op cr_op_triu_indices = {
    .name = "triu_indices",
    .outputs = 1,
    .honours = "row col offset dtype",
    .expand = expand_triangle_indices,
};
