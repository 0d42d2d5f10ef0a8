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
typedef struct {
    bool lower;
    int64_t rows, columns, offset;
} matrix_triangle;

static matrix_triangle read_triangle(const cr_call *call)
{
    const bool lower = cr_is(call->node, &cr_op_tril_indices);
    return (matrix_triangle){lower, cr_int(call, lower ? "rows" : "row", 0), cr_int(call, lower ? "cols" : "col", 0),
                             CR_MAX(CR_MIN(cr_int(call, "offset", 0), INT32_MAX), INT32_MIN)};
}

/* A row's columns are before this one in a lower triangle, and from it on in an upper one. */
static int64_t triangle_edge(const matrix_triangle *t, int64_t row)
{
    return CR_MAX(0, CR_MIN(t->columns, row + t->offset + t->lower));
}

static cr_status triangle_indices_infer(cr_call *call)
{
    enum { LONGEST_SIDE = 1 << 24 };
    const matrix_triangle t = read_triangle(call);
    CR_REQUIRE(call, CR_MIN(t.rows, t.columns) >= 0 && CR_MAX(t.rows, t.columns) <= LONGEST_SIDE,
               "the sides must be from 0 to %d", LONGEST_SIDE);
    int64_t count = 0;
    for (int64_t row = 0; row < t.rows; row++)
        count += t.lower ? triangle_edge(&t, row) : t.columns - triangle_edge(&t, row);
    return cr_output(call, 0, cr_index_dtype(call->attributes), &CR_SHAPE(2, count));
}

static cr_status triangle_indices_reference(cr_call *call)
{
    const matrix_triangle t = read_triangle(call);
    const cr_tensor out = *call->out[0];
    for (int64_t row = 0, at = 0; row < t.rows; row++) {
        const int64_t edge = triangle_edge(&t, row), end = t.lower ? edge : t.columns;
        for (int64_t column = t.lower ? 0 : edge; column < end; column++, at++) {
            cr_set_int(&out, at, row);
            cr_set_int(&out, out.count / 2 + at, column);
        }
    }
    return CORACLE_OK;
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
    .infer = triangle_indices_infer,
    .reference = triangle_indices_reference,
};

const cr_op cr_op_triu_indices = {
    .name = "triu_indices",
    .outputs = 1,
    .honours = "row col offset dtype",
    .infer = triangle_indices_infer,
    .reference = triangle_indices_reference,
};
