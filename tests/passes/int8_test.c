/* Quantised layers, as exporters spell them, run in int8 and give what their simulation gives. */
#include "support/agreement.h"

enum { DEPTH = 40, CHANNELS = 24 };

typedef enum { QUANTIZE_DEQUANTIZE, QUANTIZE_THEN_DEQUANTIZE, DEQUANTIZE_THE_SUMS, SPELLINGS } spelling;

typedef struct {
    bool matrix; /* or else a convolution */
    int kernel;
} layer;

static int constant(program *p, float value)
{
    return program_stored(p, "f32", 5, "1", &value, sizeof value);
}

static const char *tensor_dims(layer l, int channels)
{
    return l.matrix ? text("-1,-1,-1,%d", channels) : text("-1,%d,-1,-1", channels);
}

static const char *weight_dims(layer l)
{
    return l.matrix ? text("%d,%d", DEPTH, CHANNELS) : text("%d,%d,%d,%d", CHANNELS, DEPTH, l.kernel, l.kernel);
}

/* Whole numbers, as float32 or as int8. */
static int weight_levels(program *p, layer l, bool as_bytes)
{
    static float reals[CHANNELS * DEPTH * 9];
    static int8_t bytes[CHANNELS * DEPTH * 9];
    const size_t count = (size_t)CHANNELS * DEPTH * (size_t)(l.kernel * l.kernel);
    for (size_t i = 0; i < count; i++)
        reals[i] = bytes[i] = (int8_t)random_int(-127, 127);
    return as_bytes ? program_stored(p, "i8", 21, weight_dims(l), bytes, count)
                    : program_stored(p, "f32", 5, weight_dims(l), reals, count * sizeof *reals);
}

static int apply(program *p, layer l, int x, int weights)
{
    if (l.matrix)
        return program_op(p, "matmul", OPERANDS(x, weights), tensor_dims(l, CHANNELS), "");
    return program_op(p, "conv2d", OPERANDS(x, weights), tensor_dims(l, CHANNELS), "paddings=[1,1]");
}

static int quantized_layer(program *p, layer l, spelling how, int x)
{
    const int scale = constant(p, 0.8f), zero = constant(p, 0);
    const int weight_scales = program_weight(p, -1, text("%d", CHANNELS));
    if (how == QUANTIZE_DEQUANTIZE) {
        x = program_op(p, "fake_quantize_dequantize_moving_average_abs_max", OPERANDS(x, scale, 0, 0),
                       tensor_dims(l, DEPTH), "is_test=true");
        int weights = program_weight(p, 0.3f, weight_dims(l));
        weights = program_op(p, "fake_channel_wise_quantize_dequantize_abs_max", OPERANDS(weights), weight_dims(l),
                             text("quant_axis=%d", l.matrix));
        return apply(p, l, x, weights);
    }
    if (how == QUANTIZE_THEN_DEQUANTIZE) {
        x = program_op(p, "quantize_linear", OPERANDS(x, scale, zero, 0, 0), tensor_dims(l, DEPTH), "quant_axis=-1");
        x = program_op(p, "dequantize_linear", OPERANDS(x, scale, zero, 0, 0), tensor_dims(l, DEPTH), "quant_axis=-1");
        int weights = weight_levels(p, l, true);
        weights = program_op(p, "dequantize_linear", OPERANDS(weights, weight_scales, zero, 0, 0), weight_dims(l),
                             text("quant_axis=%d", l.matrix));
        return apply(p, l, x, weights);
    }
    x = program_op(p, "fake_quantize_moving_average_abs_max", OPERANDS(x, scale, 0, 0), tensor_dims(l, DEPTH),
                   "is_test=true");
    const int sums = apply(p, l, x, weight_levels(p, l, false));
    return program_op(p, "fake_dequantize_max_abs", OPERANDS(sums, scale), tensor_dims(l, CHANNELS),
                      "max_range=16129.0");
}

/* Ends and frees the program. */
static int int8_layers_of(program *p, layer l, int output, int seed)
{
    program_fetch(p, output);
    program_end(p);
    coracle_tensor input = {
        NULL, CORACLE_FLOAT32, 4, {1, 7, 7, 7}, random_floats((int64_t)DEPTH * 49), .size = sizeof(float) * DEPTH * 49};
    input.shape[l.matrix ? 3 : 1] = DEPTH;
    const int layers = assert_reduced_agrees(p, &input, &input, seed, 8, 2e-5);
    free((void *)input.data);
    program_free(p);
    return layers;
}

/* An activation comes first, since a layer that reads the caller's planes stays in float32. */
static int begin_program(program *p, layer l)
{
    program_begin(p);
    const int x = program_input(p, "x", "f32", tensor_dims(l, DEPTH));
    return program_op(p, "leaky_relu", OPERANDS(x), tensor_dims(l, DEPTH), "negative_slope=0.5");
}

TEST(each_spelling_runs_in_int8)
{
    static const layer layers[] = {{false, 1}, {false, 3}, {true, 1}};
    for (int seed = 0; seed < SPELLINGS * (int)CR_COUNT(layers); seed++) {
        const layer l = layers[seed / SPELLINGS];
        program p;
        int y = quantized_layer(&p, l, (spelling)(seed % SPELLINGS), begin_program(&p, l));
        y = program_op(&p, "relu", OPERANDS(y), tensor_dims(l, CHANNELS), "");
        REQUIRE(int8_layers_of(&p, l, y, seed) == 1, "seed %d is not in int8", seed);
    }
}

TEST(weights_that_were_not_quantised_are_not_rounded_to_8_bits)
{
    const layer l = {false, 1};
    program p;
    int x = begin_program(&p, l);
    x = program_op(&p, "fake_quantize_dequantize_moving_average_abs_max", OPERANDS(x, constant(&p, 1), 0, 0),
                   tensor_dims(l, DEPTH), "is_test=true");
    assert_int_equal(int8_layers_of(&p, l, apply(&p, l, x, program_weight(&p, 0.3f, weight_dims(l))), 0), 0);
}

TEST(a_weight_of_minus_128_stays_in_float32)
{
    const layer l = {true, 1};
    static int8_t levels[DEPTH * CHANNELS];
    for (size_t i = 0; i < CR_COUNT(levels); i++)
        levels[i] = (int8_t)(i == 900 ? -128 : random_int(-127, 127));
    program p;
    int x = begin_program(&p, l);
    const int scale = constant(&p, 1);
    x = program_op(&p, "fake_quantize_dequantize_moving_average_abs_max", OPERANDS(x, scale, 0, 0),
                   tensor_dims(l, DEPTH), "is_test=true");
    int weights = program_stored(&p, "i8", 21, weight_dims(l), levels, sizeof levels);
    weights =
        program_op(&p, "dequantize_linear", OPERANDS(weights, scale, scale, 0, 0), weight_dims(l), "quant_axis=-1");
    assert_int_equal(int8_layers_of(&p, l, apply(&p, l, x, weights), 0), 0);
}

TEST(levels_of_more_than_8_bits_stay_simulated)
{
    const layer l = {false, 1};
    program p;
    int x = begin_program(&p, l);
    x = program_op(&p, "fake_quantize_dequantize_moving_average_abs_max", OPERANDS(x, constant(&p, 1), 0, 0),
                   tensor_dims(l, DEPTH), "is_test=true bit_length=12");
    assert_int_equal(int8_layers_of(&p, l, apply(&p, l, x, weight_levels(&p, l, false)), 0), 0);
}

RUN_TESTS(T(each_spelling_runs_in_int8), T(weights_that_were_not_quantised_are_not_rounded_to_8_bits),
          T(levels_of_more_than_8_bits_stay_simulated), T(a_weight_of_minus_128_stays_in_float32))
