/* Random tensors. With a seed of its own, an operator gives the numbers that Paddle's CPU kernel does: those of the
 * 64-bit Mersenne Twister, through the distributions of GNU's C++ library. */
#include "ops/math/twister.h"

static cr_status random_infer(cr_call *call)
{
    const bool integers = cr_is(call->node, &cr_op_randint);
    const cr_dtype dtype = cr_attributes_dtype(call->attributes, "dtype", integers ? CORACLE_INT64 : CORACLE_FLOAT32);
    CR_REQUIRE(call, integers ? cr_is_index(dtype) : cr_is_real(dtype), "it cannot make %s", cr_dtype_name(dtype));
    CR_REQUIRE(call, !integers || cr_int(call, "low", 0) < cr_int(call, "high", 0), "low must be less than high");
    cr_ints dims;
    cr_shape shape;
    CR_TRY(cr_ints_of(call, call->in[0], &dims));
    CR_TRY(cr_shape_from(call, &dims, &shape));
    return cr_output(call, 0, dtype, &shape);
}

static cr_status uniform_reference(cr_call *call)
{
    cr_twister t;
    cr_twister_start(&t, call);
    const double low = cr_scalar_real(call->in[1], -1), high = cr_scalar_real(call->in[2], 1);
    for (int64_t i = 0; i < call->out[0]->count; i++)
        cr_set_real(call->out[0], i, low + (high - low) * cr_twister_fraction(&t));
    return CORACLE_OK;
}

/* Marsaglia's polar method, which makes two at a time. */
static cr_status gaussian_reference(cr_call *call)
{
    cr_twister t;
    cr_twister_start(&t, call);
    const double mean = cr_real(call, "mean", 0), deviation = cr_real(call, "std", 1);
    for (int64_t i = 0; i < call->out[0]->count;) {
        const double x = 2 * cr_twister_fraction(&t) - 1, y = 2 * cr_twister_fraction(&t) - 1, square = x * x + y * y;
        if (square > 1 || square == 0)
            continue;
        const double gain = deviation * sqrt(-2 * log(square) / square);
        cr_set_real(call->out[0], i++, mean + y * gain);
        if (i < call->out[0]->count)
            cr_set_real(call->out[0], i++, mean + x * gain);
    }
    return CORACLE_OK;
}

static cr_status randint_reference(cr_call *call)
{
    cr_twister t;
    cr_twister_start(&t, call);
    const uint64_t low = (uint64_t)cr_int(call, "low", 0), range = (uint64_t)cr_int(call, "high", 0) - low;
    for (int64_t i = 0; i < call->out[0]->count;) {
        const uint64_t drawn = cr_twister_next(&t) / (UINT64_MAX / range);
        if (drawn < range)
            cr_set_int(call->out[0], i++, (int64_t)(low + drawn));
    }
    return CORACLE_OK;
}

const cr_op cr_op_uniform = {
    .name = "uniform",
    .inputs = {{"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true},
               {"min", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"max", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype seed",
    .has_effect = true,
    .infer = random_infer,
    .reference = uniform_reference,
};

const cr_op cr_op_gaussian = {
    .name = "gaussian",
    .inputs = {{"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype seed mean std",
    .has_effect = true,
    .infer = random_infer,
    .reference = gaussian_reference,
};

const cr_op cr_op_randint = {
    .name = "randint",
    .inputs = {{"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype seed low high",
    .has_effect = true,
    .infer = random_infer,
    .reference = randint_reference,
};
