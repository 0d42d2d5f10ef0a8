/* Loops in which each output depends on the inputs at its own place. */

/* clang-format off */
#define EACH_ACTIVATION(F) \
    F(CR_IDENTITY) F(CR_RELU) F(CR_CLAMP) F(CR_HARDSWISH) F(CR_HARDSIGMOID) F(CR_LEAKY) F(CR_LINEAR) F(CR_SIGMOID) \
    F(CR_SILU) F(CR_GELU) F(CR_GELU_TANH) F(CR_TANH) F(CR_MISH) F(CR_EXP) F(CR_SQRT) F(CR_ABS) F(CR_LOG)
#define EACH_ARITHMETIC(F) F(CR_ADD) F(CR_SUBTRACT) F(CR_MULTIPLY) F(CR_DIVIDE) F(CR_MAXIMUM) F(CR_MINIMUM)
/* clang-format on */

INLINE void activate_as(float *out, const float *in, ptrdiff_t count, cr_activation_kind kind, cr_activation activation)
{
    EACH_VECTOR(i, n, count, v_store_n(out + i, v_activate(v_load_n(in + i, n), kind, activation.a, activation.b), n));
}

static void activate(float *out, const float *in, ptrdiff_t count, cr_activation activation)
{
#define ACTIVATE_CASE(kind)                                                                                            \
    case kind:                                                                                                         \
        activate_as(out, in, count, kind, activation);                                                                 \
        break;
    switch (activation.kind) {
        EACH_ACTIVATION(ACTIVATE_CASE)
    }
}

static void round_to_levels(float *out, const float *in, ptrdiff_t count, cr_levels levels)
{
    EACH_VECTOR(i, n, count, {
        const vec level = v_level(v_load_n(in + i, n), &levels) - v_splat(INTEGER_ROUNDER);
        v_store_n(out + i, level * v_splat(levels.step), n);
    });
}

/* `pixelwise` with an activation that is cheap. `sum_only` promises that there is no activation, scale or shift. */
INLINE void pixelwise_cheap(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t pixels,
                            ptrdiff_t channels, const float *gate, cr_epilogue epilogue, bool sum_only)
{
    for (ptrdiff_t p = 0; p < pixels; p++, out += out_pitch, in += in_pitch) {
        const float *residual = epilogue.residual ? epilogue.residual + p * epilogue.residual_pitch : NULL;
        EACH_VECTOR(c, n, channels, {
            vec x = v_load_n(in + c, n);
            if (gate)
                x *= v_load_n(gate + c, n);
            if (epilogue.bias)
                x += v_load(epilogue.bias + c);
            if (residual && (sum_only || !epilogue.residual_last))
                x += v_load_n(residual + c, n);
            if (!sum_only)
                finish_tile(&x, 1, 1, &epilogue, c);
            if (residual && !sum_only && epilogue.residual_last)
                x += v_load_n(residual + c, n);
            v_store_n(out + c, x, n);
        });
    }
}

static void pixelwise(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t pixels,
                      ptrdiff_t channels, const float *gate, const cr_epilogue *epilogue)
{
    if (epilogue->activation.kind == CR_IDENTITY && !epilogue->scale) {
        pixelwise_cheap(out, out_pitch, in, in_pitch, pixels, channels, gate, *epilogue, true);
        return;
    }
    if (cr_is_cheap(epilogue->activation)) {
        pixelwise_cheap(out, out_pitch, in, in_pitch, pixels, channels, gate, *epilogue, false);
        return;
    }
    /* A costly activation gets a loop of its own, between what comes before it and what comes after. */
    cr_epilogue before = {.bias = epilogue->bias}, after = *epilogue;
    after.bias = NULL;
    after.activation.kind = CR_IDENTITY;
    if (!epilogue->residual_last) {
        before.residual = epilogue->residual;
        before.residual_pitch = epilogue->residual_pitch;
        after.residual = NULL;
    }
    if (gate || before.bias || before.residual) {
        pixelwise(out, out_pitch, in, in_pitch, pixels, channels, gate, &before);
        in = out;
        in_pitch = out_pitch;
    }
    if (in_pitch == channels && out_pitch == channels)
        activate(out, in, pixels * channels, epilogue->activation);
    else
        for (ptrdiff_t p = 0; p < pixels; p++)
            activate(out + p * out_pitch, in + p * in_pitch, channels, epilogue->activation);
    if (after.scale || after.residual)
        pixelwise(out, out_pitch, out, out_pitch, pixels, channels, NULL, &after);
}

INLINE vec v_arithmetic(cr_arithmetic operation, vec a, vec b)
{
    switch (operation) {
    case CR_ADD:
        return a + b;
    case CR_SUBTRACT:
        return a - b;
    case CR_MULTIPLY:
        return a * b;
    case CR_DIVIDE:
        return a / b;
    case CR_MAXIMUM:
        return v_select(a != a, a, v_max(a, b)); /* NOLINT(misc-redundant-expression): finds NaN */
    default:
        return v_select(a != a, a, v_min(a, b)); /* NOLINT(misc-redundant-expression) */
    }
}

INLINE void arithmetic_as(cr_arithmetic operation, float *out, const float *a, ptrdiff_t a_stride, const float *b,
                          ptrdiff_t b_stride, ptrdiff_t count)
{
    const vec a0 = v_splat(*a), b0 = v_splat(*b);
    EACH_VECTOR(i, n, count, {
        vec x = a_stride ? v_load_n(a + i, n) : a0, y = b_stride ? v_load_n(b + i, n) : b0;
        v_store_n(out + i, v_arithmetic(operation, x, y), n);
    });
}

static void arithmetic(cr_arithmetic operation, float *out, const float *a, ptrdiff_t a_stride, const float *b,
                       ptrdiff_t b_stride, ptrdiff_t count)
{
#define ARITHMETIC_CASE(operation)                                                                                     \
    case operation:                                                                                                    \
        arithmetic_as(operation, out, a, a_stride, b, b_stride, count);                                                \
        break;
    switch (operation) {
        EACH_ARITHMETIC(ARITHMETIC_CASE)
    }
}

static void select_floats(float *out, const float *condition, ptrdiff_t condition_stride, const float *yes,
                          ptrdiff_t yes_stride, const float *no, ptrdiff_t no_stride, ptrdiff_t count)
{
    const vec condition0 = v_splat(*condition), yes0 = v_splat(*yes), no0 = v_splat(*no);
    EACH_VECTOR(i, n, count, {
        const vec_mask mask = (condition_stride ? v_load_n(condition + i, n) : condition0) != v_splat(0);
        const vec a = yes_stride ? v_load_n(yes + i, n) : yes0, b = no_stride ? v_load_n(no + i, n) : no0;
        v_store_n(out + i, v_select(mask, a, b), n);
    });
}

static void run_tiles(const cr_tile_instruction *instructions, int count, ptrdiff_t length)
{
#define EACH_IN_TILE(statement)                                                                                        \
    UNROLL                                                                                                             \
    for (int v = 0; v < 8; v++)                                                                                        \
    statement
#define TILE_ACTIVATION(kind)                                                                                          \
    case kind:                                                                                                         \
        activate_vectors(tile, 8, kind, &i->activation);                                                               \
        break;
#define TILE_ARITHMETIC(operation)                                                                                     \
    case operation:                                                                                                    \
        if (i->opcode == CR_TILE_LEFT) {                                                                               \
            EACH_IN_TILE(tile[v] = v_arithmetic(operation, tile[v], v_load(operand + v * apart)));                     \
        } else {                                                                                                       \
            EACH_IN_TILE(tile[v] = v_arithmetic(operation, v_load(operand + v * apart), tile[v]));                     \
        }                                                                                                              \
        break;
    vec tile[8] = {0};
    for (ptrdiff_t at = 0; at < length; at += 8 * LANES) {
        for (const cr_tile_instruction *i = instructions; i < instructions + count; i++) {
            float *operand = i->stride ? i->operand + at : i->operand;
            const ptrdiff_t apart = i->stride * LANES;
            /* The processor's own prefetching waits for loads, which a long activation holds up. */
            UNROLL
            for (int line = 0; line < 8 * LANES; line += 16)
                prefetch_floats(operand, 384 + line);
            if (i->opcode == CR_TILE_ACTIVATE) {
                switch (i->activation.kind) {
                    EACH_ACTIVATION(TILE_ACTIVATION)
                }
            } else if (i->opcode == CR_TILE_LOAD) {
                EACH_IN_TILE(tile[v] = v_load(operand + v * apart));
            } else if (i->opcode == CR_TILE_STORE) {
                EACH_IN_TILE(v_store(operand + v * LANES, tile[v]));
            } else {
                switch (i->arithmetic) {
                    EACH_ARITHMETIC(TILE_ARITHMETIC)
                }
            }
        }
    }
}
