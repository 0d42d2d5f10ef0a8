#include "fused/attention.h"

/* The operand as it would be after its transpose. A batch axis of 1 gets no stride, so that it broadcasts. */
static cr_shape permute_operand(const cr_tensor *operand, const cr_perm *perm, cr_view *view)
{
    const cr_view own = cr_view_of(operand);
    cr_shape shape = {.rank = perm->rank};
    for (int axis = 0; axis < perm->rank; axis++) {
        shape.dims[axis] = operand->shape.dims[perm->from[axis]];
        const bool broadcasts = shape.dims[axis] == 1 && axis < perm->rank - 2;
        view->strides[axis] = broadcasts ? 0 : own.strides[perm->from[axis]];
    }
    return shape;
}

/* The mask may have batch axes that the others lack. */
static cr_status read_mask(const cr_call *call, cr_attention_sizes *s)
{
    const int row = s->heads.rank, column = row + 1;
    cr_shape scores = s->heads;
    cr_shape_insert(&scores, row, s->queries);
    cr_shape_insert(&scores, column, s->keys);
    const bool broadcasts = cr_shape_broadcast(&scores, &call->in[CR_MASK]->shape, &scores);
    CR_REQUIRE(call,
               broadcasts && scores.rank == column + 1 && scores.dims[row] == s->queries &&
                   scores.dims[column] == s->keys,
               "the mask does not fit the scores");
    s->views[CR_MASK] = cr_view_broadcast(call->in[CR_MASK], &scores);
    memcpy(s->heads.dims, scores.dims, sizeof scores.dims);
    return CORACLE_OK;
}

cr_status cr_read_attention(const cr_call *call, cr_attention_sizes *s)
{
    const cr_attention *attention = call->node->fused;
    const int rank = attention->out_perm.rank, row = rank - 2, column = rank - 1;
    *s = (cr_attention_sizes){0};
    cr_shape shapes[CR_VALUE + 1];
    for (int i = CR_QUERY; i <= CR_VALUE; i++) {
        CR_REQUIRE(call, call->in[i]->shape.rank == rank, "input %d must have rank %d", i, rank);
        shapes[i] = permute_operand(call->in[i], &attention->perms[i], &s->views[i]);
        cr_shape batch = shapes[i];
        batch.rank -= 2;
        CR_REQUIRE(call, cr_shape_broadcast(&s->heads, &batch, &s->heads), "the batch dimensions do not broadcast");
    }
    s->queries = shapes[CR_QUERY].dims[row];
    s->depth = shapes[CR_QUERY].dims[column];
    s->keys = shapes[CR_KEY].dims[column];
    s->width = shapes[CR_VALUE].dims[column];
    CR_REQUIRE(call, shapes[CR_KEY].dims[row] == s->depth && shapes[CR_VALUE].dims[row] == s->keys,
               "the inner sizes differ");
    return call->in[CR_MASK] ? read_mask(call, s) : CORACLE_OK;
}

cr_view cr_attention_result(const cr_call *call)
{
    const cr_perm *perm = &((const cr_attention *)call->node->fused)->out_perm;
    const cr_view transposed = cr_view_of(call->out[0]);
    cr_view view = {0};
    for (int axis = 0; axis < perm->rank; axis++)
        view.strides[perm->from[axis]] = transposed.strides[axis];
    return view;
}

static cr_status attention_infer(cr_call *call)
{
    cr_attention_sizes s;
    CR_TRY(cr_read_attention(call, &s));
    const double scores = (double)cr_shape_product(&s.heads, 0, s.heads.rank) * (double)s.queries * (double)s.keys;
    call->flops = 2 * scores * (double)(s.depth + s.width);

    const cr_perm *perm = &((const cr_attention *)call->node->fused)->out_perm;
    cr_shape result = s.heads, shape = {.rank = perm->rank};
    cr_shape_insert(&result, result.rank, s.queries);
    cr_shape_insert(&result, result.rank, s.width);
    for (int axis = 0; axis < perm->rank; axis++)
        shape.dims[axis] = result.dims[perm->from[axis]];
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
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
};
