#include "support/networks.h"

const char *map_dims(int channels)
{
    return text("-1,%d,-1,-1", channels);
}

map binary(program *p, const char *op, map a, int b)
{
    return (map){program_op(p, op, OPERANDS(a.value, b), map_dims(a.channels), ""), a.channels};
}

static map with_bias(program *p, map x)
{
    return binary(p, "add", x, program_weight(p, 0.5f, text("1,%d,1,1", x.channels)));
}

map conv(program *p, map x, int channels, int height, int width, int groups, const char *attributes)
{
    char settings[200];
    snprintf(settings, sizeof settings, "groups=%d %s", groups, attributes);
    int depth = x.channels / groups, w = program_weight(p, 1.7f / sqrtf((float)(depth * height * width)),
                                                        text("%d,%d,%d,%d", channels, depth, height, width));
    return with_bias(p, (map){program_op(p, "conv2d", OPERANDS(x.value, w), map_dims(channels), settings), channels});
}

map same_conv(program *p, map x, int channels, int kernel, int groups)
{
    return conv(p, x, channels, kernel, kernel, groups, text("paddings=[%d,%d]", kernel / 2, kernel / 2));
}

map activate(program *p, map x)
{
    static const char *const names[] = {"relu",       "hardswish", "gelu",   "silu",
                                        "leaky_relu", "tanh",      "assign", "hardsigmoid"};
    x.value = program_op(p, names[random_int(0, 7)], OPERANDS(x.value), map_dims(x.channels), "");
    return random_int(0, 3) ? x : with_bias(p, binary(p, "multiply", x, program_weight(p, -1, "1")));
}

map excite(program *p, map x)
{
    char dims[32];
    snprintf(dims, sizeof dims, "-1,%d,1,1", x.channels);
    int mean = program_op(p, "mean", OPERANDS(x.value, program_ints(p, "2,3")), dims, "keepdim=true");
    int w = program_weight(p, 0.3f, text("%d,%d,1,1", x.channels, x.channels));
    int gate = program_op(p, "sigmoid", OPERANDS(program_op(p, "conv2d", OPERANDS(mean, w), dims, "")), dims, "");
    map gated = binary(p, "multiply", x, gate);
    return random_int(0, 1) ? gated : binary(p, "add", x, gated.value);
}

bool wide_enough_for_integers;

int some_channels(void)
{
    if (wide_enough_for_integers)
        return PICK(24, 66, 72, 97, 130);
    return PICK(1, 2, 3, 7, 8, 12, 16, 17, 24, 33, 40, 72);
}

static map any_window(program *p, map x, int channels, int groups)
{
    int height = PICK(1, 2, 3, 5), width = PICK(1, 2, 3, 5, 7, 9), dilation = PICK(1, 1, 1, 2, 5);
    int down = height / 2 * dilation, across = width / 2 * dilation;
    return conv(p, x, channels, height, width, groups,
                text("strides=[%d,%d] dilations=[%d,%d] paddings=[%d,%d,%d,%d]", PICK(1, 1, 2), PICK(1, 1, 2, 3),
                     dilation, dilation, down, down + random_int(0, 1), across + random_int(0, 2), across));
}

map transposed(program *p, map x)
{
    int channels = PICK(1, 5, 16), kernel = PICK(2, 2, 3, 4),
        w = program_weight(p, 0.3f, text("%d,%d,%d,%d", x.channels, channels, kernel, kernel));
    const char *settings = kernel == 2 ? "strides=[2,2]" : "strides=[2,2] paddings=[1,0]";
    return with_bias(
        p, (map){program_op(p, "conv2d_transpose", OPERANDS(x.value, w), map_dims(channels), settings), channels});
}

map resized(program *p, map x, const char *op)
{
    x.value =
        program_op(p, op, OPERANDS(x.value, 0, 0, 0), map_dims(x.channels), "scale=[2.0,2.0] align_corners=false");
    return x;
}

map joined(program *p, map a, map b)
{
    int channels = a.channels + b.channels;
    return (map){program_op(p, "concat", OPERANDS(a.value, b.value, program_ints(p, "1")), map_dims(channels), ""),
                 channels};
}

map random_block(program *p, map x, int *growths)
{
    int kind = random_int(0, 10), channels = some_channels();
    if (kind >= 9 && --*growths < 0)
        kind = 0;
    switch (kind) {
    case 0:
        return activate(p, any_window(p, x, channels, 1));
    case 1:
        return activate(p, any_window(p, x, x.channels, x.channels));
    case 2:
        return x.channels % 2 ? excite(p, x) : activate(p, any_window(p, x, 2 * PICK(1, 5, 9), 2));
    case 3:
        return activate(
            p, binary(p, "add",
                      same_conv(p, activate(p, same_conv(p, x, channels, PICK(1, 3), 1)), x.channels, PICK(1, 3), 1),
                      x.value));
    case 4:
        return binary(p, "add", x, activate(p, same_conv(p, x, x.channels, PICK(1, 3), PICK(1, x.channels))).value);
    case 5:
        return excite(p, same_conv(p, x, channels, PICK(1, 3), 1));
    case 6:
        return joined(p, activate(p, same_conv(p, x, channels, 1, 1)), x);
    case 7: /* wide enough for padded pitches, sliced products and shared-out channels */
        x = activate(p, same_conv(p, x, PICK(256, 420), 1, 1));
        return same_conv(p, same_conv(p, x, x.channels, 3, x.channels), PICK(2, 50, 400), 1, 1);
    case 8:
        return (map){
            program_op(p, "pool2d", OPERANDS(x.value, program_ints(p, "3,2")), map_dims(x.channels),
                       random_int(0, 1) ? "paddings=[1,1] pooling_type=\"avg\"" : "strides=[2,2] paddings=[1,1]"),
            x.channels};
    case 9:
        return activate(p, transposed(p, x));
    default:
        return binary(p, "add", same_conv(p, resized(p, x, "bilinear_interp"), channels, 1, 1),
                      resized(p, same_conv(p, x, channels, 1, 1), "nearest_interp").value);
    }
}

coracle_tensor random_image(int batch, int channels, int height, int width)
{
    int64_t count = (int64_t)batch * channels * height * width;
    return (coracle_tensor){NULL,
                            CORACLE_FLOAT32,
                            4,
                            {batch, channels, height, width},
                            random_floats(count),
                            .size = (size_t)count * sizeof(float)};
}
