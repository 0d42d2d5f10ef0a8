/* Random graphs in which values have several readers, broadcast against each other and change their rank and layout:
 * what the passes and the planner must see through. */
#include "support/agreement.h"
#include "tensor/tensor.h"

enum { MOST_VALUES = 64, MOST_ELEMENTS = 6000 };

typedef struct {
    int id;
    cr_shape shape;
} value;

typedef struct {
    program p;
    value values[MOST_VALUES];
    int count;
    int vagueness; /* of the declarations: 0 gives every extent, 1 those of 1 and of channels, 2 none */
} graph;

static const char *listed(const cr_shape *shape, int vagueness)
{
    char dims[128] = "";
    for (int i = 0; i < shape->rank; i++) {
        const bool known = vagueness == 0 || (vagueness == 1 && (i == 1 || shape->dims[i] == 1));
        cr_append(dims, sizeof dims, "%s%d", i ? "," : "", known ? (int)shape->dims[i] : -1);
    }
    return text("%s", dims);
}

static value apply(graph *g, const char *op, const int *operands, cr_shape shape, const char *attributes)
{
    return (value){program_op(&g->p, op, operands, listed(&shape, g->vagueness), attributes), shape};
}

static int weight(graph *g, float bound, cr_shape shape)
{
    return program_weight(&g->p, bound, listed(&shape, 0));
}

static int number(graph *g, int64_t item)
{
    return program_ints(&g->p, text("%d", (int)item));
}

static int any_axis(const value *x)
{
    return random_int(0, x->shape.rank - 1);
}

static value activation(graph *g, value x)
{
    static const char *const names[] = {"relu", "sigmoid", "tanh", "hardswish", "abs", "silu", "sin", "scale"};
    const char *name = names[random_int(0, 7)];
    return apply(g, name, OPERANDS(x.id), x.shape, cr_equal(name, "scale") ? "bias=0.25" : "");
}

static value arithmetic(graph *g, value x)
{
    static const char *const names[] = {"add", "add", "add", "multiply", "subtract", "maximum"};
    value y = g->values[random_int(0, g->count - 1)];
    cr_shape shape;
    if (!cr_shape_broadcast(&x.shape, &y.shape, &shape) || random_int(0, 3) == 0) {
        y.shape = shape = x.shape;
        for (int i = 0; i < shape.rank; i++)
            y.shape.dims[i] = random_int(0, 2) ? 1 : shape.dims[i];
        while (y.shape.rank > 1 && random_int(0, 2) == 0)
            cr_shape_remove(&y.shape, 0);
        y.id = weight(g, 1, y.shape);
    }
    return apply(g, names[random_int(0, 5)], random_int(0, 1) ? OPERANDS(x.id, y.id) : OPERANDS(y.id, x.id), shape, "");
}

static value convolution(graph *g, value x)
{
    const int64_t channels = x.shape.dims[1], kernel = PICK(1, 1, 3), groups = PICK(1, 1, (int)channels);
    cr_shape shape = x.shape;
    shape.dims[1] = groups > 1 || random_int(0, 1) ? channels : PICK(1, 4, 9);
    const int filter = weight(g, 1 / sqrtf((float)(channels * kernel * kernel) / (float)groups),
                              CR_SHAPE(shape.dims[1], channels / groups, kernel, kernel));
    return apply(g, "conv2d", OPERANDS(x.id, filter), shape,
                 text("groups=%d paddings=[%d,%d]", (int)groups, kernel > 1, kernel > 1));
}

static value batch_norm(graph *g, value x)
{
    const int mean = weight(g, 1, CR_SHAPE(x.shape.dims[1])), variance = weight(g, -1, CR_SHAPE(x.shape.dims[1]));
    return apply(g, "batch_norm", OPERANDS(x.id, mean, variance, variance, mean), x.shape, "");
}

static value global_pool(graph *g, value x)
{
    return apply(g, "pool2d", OPERANDS(x.id, program_ints(&g->p, "1,1")),
                 CR_SHAPE(x.shape.dims[0], x.shape.dims[1], 1, 1), "adaptive=true pooling_type=\"avg\"");
}

static value transpose(graph *g, value x)
{
    cr_shape order = {x.shape.rank, {0, 1, 2, 3, 4}}, shape = x.shape;
    for (int i = random_int(0, 1); i < order.rank; i++) {
        const int other = random_int(i, order.rank - 1);
        const int64_t axis = order.dims[other];
        order.dims[other] = order.dims[i];
        shape.dims[i] = x.shape.dims[order.dims[i] = axis];
    }
    return apply(g, "transpose", OPERANDS(x.id), shape, text("perm=[%s]", listed(&order, 0)));
}

static value reduction(graph *g, value x)
{
    const int axis = any_axis(&x), keep = x.shape.rank == 1 || random_int(0, 1);
    x.shape.dims[axis] = 1;
    if (!keep)
        cr_shape_remove(&x.shape, axis);
    return apply(g, random_int(0, 2) ? "mean" : "max", OPERANDS(x.id, number(g, axis)), x.shape,
                 text("keepdim=%d", keep));
}

static value concat(graph *g, value x)
{
    const int axis = random_int(0, 1) ? CR_MIN(x.shape.rank - 1, 1) : any_axis(&x);
    value y = g->values[random_int(0, g->count - 1)];
    cr_shape shape = y.shape;
    shape.dims[axis] = x.shape.dims[axis];
    y = cr_shape_equal(&shape, &x.shape) ? y : x;
    x.shape.dims[axis] += y.shape.dims[axis];
    return apply(g, "concat", OPERANDS(x.id, y.id, number(g, axis)), x.shape, "");
}

static value slice(graph *g, value x)
{
    const int axis = any_axis(&x), start = random_int(0, (int)x.shape.dims[axis] - 1),
              end = random_int(start + 1, (int)x.shape.dims[axis]);
    x.shape.dims[axis] = end - start;
    return apply(g, "slice", OPERANDS(x.id, number(g, start), number(g, end)), x.shape, text("axes=[%d]", axis));
}

static value reshape(graph *g, value x)
{
    const int axis = any_axis(&x);
    cr_shape shape = x.shape;
    if (shape.rank > 1 && shape.dims[axis] == 1) {
        cr_shape_remove(&shape, axis);
        return apply(g, "squeeze", OPERANDS(x.id, number(g, axis)), shape, "");
    }
    if (shape.rank < 4 && random_int(0, 3)) {
        cr_shape_insert(&shape, axis, 1);
        return apply(g, "unsqueeze", OPERANDS(x.id, number(g, axis)), shape, "");
    }
    if (axis + 1 < shape.rank) {
        shape.dims[axis + 1] *= shape.dims[axis];
        cr_shape_remove(&shape, axis);
    }
    return random_int(0, 1) ? apply(g, "reshape", OPERANDS(x.id, program_ints(&g->p, listed(&shape, 0))), shape, "")
                            : apply(g, "flatten", OPERANDS(x.id), shape,
                                    text("start_axis=%d stop_axis=%d", axis, axis + x.shape.rank - shape.rank));
}

static value softmax(graph *g, value x)
{
    return apply(g, "softmax", OPERANDS(x.id), x.shape, text("axis=%d", any_axis(&x)));
}

static value product(graph *g, value x)
{
    const int last = x.shape.rank - 1;
    const int64_t depth = x.shape.dims[last];
    cr_shape shape = x.shape;
    if (last == 0 || x.shape.dims[last - 1] > 40 || random_int(0, 2)) {
        shape.dims[last] = PICK((int)depth, 1, 5, 70);
        return apply(g, "matmul", OPERANDS(x.id, weight(g, 1 / sqrtf((float)depth), CR_SHAPE(depth, shape.dims[last]))),
                     shape, "");
    }
    shape.dims[last] = shape.dims[last - 1];
    const value keys = apply(g, "tanh", OPERANDS(x.id), x.shape, "");
    value scores = apply(g, "matmul", OPERANDS(keys.id, keys.id), shape, "transpose_y=true");
    scores = random_int(0, 1)
                 ? scores
                 : apply(g, "add", OPERANDS(scores.id, weight(g, 1, CR_SHAPE(shape.dims[last]))), shape, "");
    return apply(g, "matmul", OPERANDS(apply(g, "softmax", OPERANDS(scores.id), shape, "").id, x.id), x.shape, "");
}

static void grow(graph *g)
{
    enum { FOR_ANY_RANK = 11 };
    static value (*const steps[])(graph *, value) = {activation,  arithmetic,  arithmetic,  arithmetic,  transpose,
                                                     reduction,   concat,      slice,       reshape,     softmax,
                                                     product,     convolution, convolution, convolution, convolution,
                                                     convolution, batch_norm,  global_pool};
    const value x = g->values[random_int(0, 2) ? g->count - 1 : random_int(0, g->count - 1)];
    const value y = steps[random_int(0, (x.shape.rank == 4 ? (int)CR_COUNT(steps) : FOR_ANY_RANK) - 1)](g, x);
    if (cr_shape_product(&y.shape, 0, y.shape.rank) <= MOST_ELEMENTS)
        g->values[g->count++] = y;
}

TEST(random_graphs_agree_with_reference)
{
    for (int seed = 1; seed <= random_network_count(400); seed++) {
        random_seed((uint64_t)seed);
        graph g = {.count = 1, .vagueness = seed % 3};
        const cr_shape shape = CR_SHAPE(PICK(1, 2), PICK(1, 3, 4, 9), PICK(1, 4, 5), PICK(1, 4, 7));
        program_begin(&g.p);
        g.values[0] = (value){program_input(&g.p, "x", "f32", listed(&shape, g.vagueness)), shape};
        for (int steps = random_int(2, 24); steps > 0; steps--)
            grow(&g);
        for (int i = 0; i < g.count; i++)
            if (i + 1 == g.count || random_int(0, 6) == 0)
                program_fetch(&g.p, g.values[i].id);
        program_end(&g.p);
        const int64_t count = cr_shape_product(&shape, 0, 4);
        coracle_tensor input = {NULL, CORACLE_FLOAT32, 4, .data = random_floats(count), (size_t)count * sizeof(float)};
        memcpy(input.shape, shape.dims, sizeof input.shape);
        coracle_tensor other = input;
        other.data = random_floats(count);
        assert_versions_agree(&g.p, &input, &other, seed);
        free((void *)input.data);
        free((void *)other.data);
        program_free(&g.p);
    }
}

RUN_TESTS(T(random_graphs_agree_with_reference))
