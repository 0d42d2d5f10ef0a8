/* Making the rarer kinds of tensor. */
#include "ops/expansion.h"

/* What Paddle leaves undefined is zero here. */
static cr_status expand_empty(cr_expansion *e)
{
    cr_value *zeros = CR_EMIT(e, full_with_tensor, CR_INTS(e, 0), e->in[0]);
    return cr_yield(e, cr_with_own_attributes(e, zeros));
}

static cr_status expand_logspace(cr_expansion *e)
{
    cr_value *exponents = cr_with_text(e, cr_emit(e, &cr_op_linspace, e->in, 3), "dtype", "float64");
    cr_value *powers = CR_EMIT(e, elementwise_pow, e->in[3], exponents);
    return cr_yield(e, cr_emit_cast(e, powers, cr_attributes_dtype(e->attributes, "dtype", CORACLE_FLOAT32)));
}

/* Whether each position lies before each length. A limit that is absent or negative is the longest length. */
static cr_status sequence_mask_reference(cr_call *call)
{
    const cr_tensor *lengths = call->in[0];
    const int64_t limit = cr_scalar_int(call->in[1], -1);
    int64_t width = CR_MAX(limit, 0);
    for (int64_t i = 0; limit < 0 && i < lengths->count; i++)
        width = CR_MAX(width, cr_get_int(lengths, i));
    cr_shape shape = lengths->shape;
    CR_REQUIRE(call, shape.rank < CR_MAX_RANK, "the rank would be over the limit of %d", CR_MAX_RANK);
    cr_shape_insert(&shape, shape.rank, width);
    CR_TRY(cr_allocate_output(call, 0, cr_attributes_dtype(call->attributes, "out_dtype", CORACLE_INT64), &shape));
    cr_fill(call->out[0], 0);
    for (int64_t i = 0; i < lengths->count && width > 0; i++) {
        cr_tensor ones = *call->out[0];
        ones.data = (char *)ones.data + i * width * cr_dtype_size(ones.dtype);
        ones.count = cr_clamp(cr_get_int(lengths, i), 0, width);
        cr_fill(&ones, 1);
    }
    return CORACLE_OK;
}

const cr_op cr_op_empty = {
    .name = "empty",
    .inputs = {{"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype",
    .expand = expand_empty,
};

const cr_op cr_op_logspace = {
    .name = "logspace",
    .inputs = {{"start", .type = CR_ANY_TYPE},
               {"stop", .type = CR_ANY_TYPE},
               {"num", .type = CR_ANY_TYPE},
               {"base", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "dtype",
    .expand = expand_logspace,
};

const cr_op cr_op_sequence_mask = {
    .name = "sequence_mask",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"max_len", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "out_dtype",
    .reference = sequence_mask_reference,
};
