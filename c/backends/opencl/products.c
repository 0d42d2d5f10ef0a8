/* Layers, convolutions whose filters are not layers, and matrix products. */
#include "backends/opencl/steps.h"
#include "fused/fused_conv.h"
#include "ops/geometry.h"

/* clang-format off */
CR_CL_SHARED(cl_layer_struct,
    typedef struct {
        cl_map in, out, added;
        cl_window w;
        int grid[2], crop[2], spread[2], shift[2];
        int filters, quads, depth, pitch; /* of a group; its input channels in fours; the weights' rows and their length */
        int array;                        /* the length of bias, scale and shift, which come before the weights */
        int residual, gate_stride;          /* 1 to add before the activation and 2 after; -1 for no gate */
        float a, b, gate_bias;
    } cl_layer;
);

/* Follows the function OWN(activate), which is generated. */
static const char cl_epilogue[] = CR_CL_SOURCE(
    void OWN(finish)(OUT out, IN weights, IN added, const cl_layer *p, float4 v, int4 at, int count)
    {
        float4 residual = 0;
        if (p->residual)
            residual = load(added + place(p->added, min(at.x, p->added.batch - 1), min(at.y >> p->shift[0], p->added.size[0] - 1),
                                          min(at.z >> p->shift[1], p->added.size[1] - 1), at.w), 1, count);
        v += vload4(0, weights + at.w) + (p->residual == 1 ? residual : (float4)0);
        v = (float4)(OWN(activate)(v.x, p->a, p->b), OWN(activate)(v.y, p->a, p->b), OWN(activate)(v.z, p->a, p->b), OWN(activate)(v.w, p->a, p->b));
        v = v * vload4(0, weights + p->array + at.w) + vload4(0, weights + 2 * p->array + at.w) + (p->residual == 2 ? residual : (float4)0);
        if (!p->spread[0]) {
            store(out + place(p->out, at.x, at.y, at.z, at.w), 1, count, v);
            return;
        }
        for (int i = 0; i < min(count, 4); i++, v = v.yzwx) { /* a transposed layer's channels are phases of its stride */
            const int phase = (at.w + i) / p->out.channels;
            const int y = at.y * p->spread[0] + phase / p->spread[1] - p->crop[0], x = at.z * p->spread[1] + phase % p->spread[1] - p->crop[1];
            if (y >= 0 && y < p->out.size[0] && x >= 0 && x < p->out.size[1])
                out[place(p->out, at.x, y, x, (at.w + i) % p->out.channels)] = v.x;
        }
    }
);

/* A matrix product over gathered pixels. A group makes a tile, through local memory and 16 products deep at a time, and
 * each work-item four pixels by four filters of it. */
static const char cl_dense[] = CR_CL_SOURCE(
    int4 OWN(pixel_at)(const cl_layer *p, int pixel)
    {
        return (int4)(pixel / p->grid[1] / p->grid[0], pixel / p->grid[1] % p->grid[0], pixel % p->grid[1], 0);
    }
    KERNEL(OUT out, IN in, IN weights, IN added, IN gate, cl_layer p)
    {
        enum { ACROSS = OWN(across), DOWN = 256 / ACROSS, PIXELS = 4 * DOWN, LOADS = PIXELS / 64 };
        local float4 inputs[4][PIXELS + 1], taps[16][ACROSS];
        const int item = get_local_id(0), column = item % ACROSS, row = item / ACROSS, group = get_group_id(2);
        const int first = get_group_id(0) * PIXELS, filter = (get_group_id(1) * ACROSS + column) * 4;
        const int channels = p.in.channels / get_num_groups(2);
        const global float *own_taps = weights + 3 * p.array + group * p.depth * p.pitch + filter;
        int4 loaded[LOADS];
        for (int i = 0; i < LOADS; i++)
            loaded[i] = OWN(pixel_at)(&p, first + item / 4 + 64 * i);
        float4 sums[4] = {(float4)0, (float4)0, (float4)0, (float4)0};
        for (int k = 0; k < p.depth; k += 16) {
            const int quad = k / 4 + item % 4, tap = quad / p.quads, c = quad % p.quads * 4;
            const int down = tap / p.w.extent[1], across = tap % p.w.extent[1];
            for (int i = 0; i < LOADS; i++) {
                const int y = loaded[i].y * p.w.stride[0] - p.w.before[0] + down * p.w.dilation[0];
                const int x = loaded[i].z * p.w.stride[1] - p.w.before[1] + across * p.w.dilation[1];
                const bool inside = loaded[i].x < p.in.batch && down < p.w.extent[0] && y >= 0 && y < p.in.size[0] && x >= 0 && x < p.in.size[1];
                inputs[item % 4][item / 4 + 64 * i] =
                    inside ? load(in + place(p.in, loaded[i].x, y, x, group * channels + c), p.in.channel_stride, channels - c) : (float4)0;
            }
            if (row < 16)
                taps[row][column] = vload4(0, own_taps + (k + row) * p.pitch);
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int q = 0; q < 4; q++) {
                for (int i = 0; i < 4; i++) {
                    const float4 v = inputs[q][row + DOWN * i];
                    sums[i] += v.x * taps[4 * q][column] + v.y * taps[4 * q + 1][column] + v.z * taps[4 * q + 2][column] + v.w * taps[4 * q + 3][column];
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int i = 0; i < 4; i++) {
            const int4 at = OWN(pixel_at)(&p, first + row + DOWN * i) + (int4)(0, 0, 0, group * p.filters + filter);
            if (at.x < p.in.batch && filter < p.filters)
                OWN(finish)(out, weights, added, &p, sums[i], at, p.filters - filter);
        }
    }
);

/* A scaling is a depthwise layer of one tap. */
static const char cl_depthwise[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN in, IN weights, IN added, IN gate, cl_layer p)
    {
        const int4 at = own_quad(p.out);
        const int count = p.out.channels - at.w;
        if (at.x >= p.out.batch)
            return;
        float4 sum = 0;
        for (int down = 0; down < p.w.extent[0]; down++) {
            const int y = at.y * p.w.stride[0] - p.w.before[0] + down * p.w.dilation[0];
            for (int across = 0; y >= 0 && y < p.in.size[0] && across < p.w.extent[1]; across++) {
                const int x = at.z * p.w.stride[1] - p.w.before[1] + across * p.w.dilation[1];
                if (x >= 0 && x < p.in.size[1])
                    sum += load(in + place(p.in, at.x, y, x, at.w), 1, count) *
                           vload4(0, weights + 3 * p.array + (down * p.w.extent[1] + across) * p.pitch + at.w);
            }
        }
        if (p.gate_stride >= 0)
            sum *= load(gate + at.x * p.gate_stride + at.w, 1, count) + p.gate_bias;
        OWN(finish)(out, weights, added, &p, sum, at, count);
    }
);
/* clang-format on */

static const char *const cl_activations[] = {[CR_IDENTITY] = "x",
                                             [CR_RELU] = "x > 0 ? x : 0",
                                             [CR_CLAMP] = "bounded(x, a, b)",
                                             [CR_HARDSWISH] = "x * bounded(x / 6 + 0.5, 0, 1)",
                                             [CR_HARDSIGMOID] = "bounded(a * x + b, 0, 1)",
                                             [CR_LEAKY] = "x < 0 ? a * x : x",
                                             [CR_LINEAR] = "a * x + b",
                                             [CR_SIGMOID] = "logistic(x)",
                                             [CR_SILU] = "x * logistic(x)",
                                             [CR_GELU] = "x / 2 * (1 + erf(x * 0.70710678))",
                                             [CR_GELU_TANH] = "x * logistic(x * (1.59576912 + 0.0713548163 * x * x))",
                                             [CR_TANH] = "tanh(x)",
                                             [CR_MISH] = "x * tanh(x > 20 ? x : log1p(exp(x)))",
                                             [CR_EXP] = "exp(x)",
                                             [CR_SQRT] = "sqrt(x)",
                                             [CR_ABS] = "fabs(x)"};

static const cr_layer *layer_of(const cr_node *node)
{
    return ((const cr_fused_conv *)node->fused)->layers;
}

/* Work-items across a tile: few filters get a narrow, tall one. */
static int tile_across(const cr_layer *layer)
{
    return cr_layer_filters(layer) / layer->groups <= 32 ? 4 : 16;
}

/* The sizes of the packed weights. False if they do not fit in ints. */
static bool measure_layer(const cr_layer *layer, cl_layer *p, int64_t *floats)
{
    const cr_window w = cr_layer_window(layer);
    const bool dense = layer->kind == CR_LAYER_DENSE;
    const int64_t groups = dense ? layer->groups : 1, filters = cr_layer_filters(layer) / groups;
    const int64_t quads = cr_ceil_div(layer->in_channels / groups, 4), taps = w.kernel[0] * w.kernel[1];
    const int64_t depth = dense ? cr_round_up(cr_size_mul(taps, 4 * quads), 16) : taps;
    const int64_t pitch = cr_round_up(filters, dense ? 4 * tile_across(layer) : 4),
                  array = cr_round_up(filters * groups, 4) + 4;
    *floats = cr_size_add(3 * array, cr_size_mul(cr_size_mul(groups, depth), pitch));
    *p = (cl_layer){
        .filters = (int)filters, .quads = (int)quads, .depth = (int)depth, .pitch = (int)pitch, .array = (int)array};
    return *floats < 1 << 30 && groups < 1 << 16 && filters < 1 << 20;
}

static const char *refuse_layer(const cr_node *node)
{
    return measure_layer(layer_of(node), &(cl_layer){0}, &(int64_t){0}) ? NULL
                                                                        : "its weights are too many for 32-bit sizes";
}

static void pack_layer(const cr_layer *layer, const cl_layer *p, const float *filter, float *packed)
{
    const cr_window w = cr_layer_window(layer);
    const int64_t filters = cr_layer_filters(layer), taps = w.kernel[0] * w.kernel[1];
    const int64_t channels = layer->kind == CR_LAYER_DENSE ? layer->in_channels / layer->groups : 1;
    const int64_t tap_rows = layer->kind == CR_LAYER_DENSE ? 4 * p->quads : 1;
    for (int64_t f = 0; f < filters; f++) {
        const int64_t c = f % layer->channels;
        packed[f] = layer->bias ? (float)layer->bias[c] : 0;
        packed[p->array + f] = layer->scale ? (float)layer->scale[c] : 1;
        packed[2 * p->array + f] = layer->shift ? (float)layer->shift[c] : 0;
        float *column = packed + 3 * p->array + f / p->filters * p->depth * p->pitch + f % p->filters;
        const double scale = layer->filter_scale ? layer->filter_scale[c] : 1;
        for (int64_t k = 0; k < channels * taps; k++)
            column[(k % taps * tap_rows + k / taps) * p->pitch] =
                (float)(scale * (!filter         ? 1
                                 : layer->matrix ? filter[k * filters + f]
                                                 : filter[f * channels * taps + k]));
    }
}

static cr_status prepare_layer(cr_cl_compiler *c, cr_cl_step *step)
{
    const cr_node *node = c->program->nodes[step->last];
    const cr_layer *layer = layer_of(node);
    const bool dense = layer->kind == CR_LAYER_DENSE;
    step->kernels[0] = cr_cl_add_kernel(
        c, cl_layer_struct,
        cr_arena_printf(
            &c->arena,
            "enum { OWN(across) = %d };\nfloat OWN(activate)(float x, float a, float b) { return %s; }\n%s\n%s",
            dense ? tile_across(layer) : 0, cl_activations[layer->activation.kind], cl_epilogue,
            dense ? cl_dense : cl_depthwise));
    if (node->output_count > 1)
        step->kernels[1] = cr_cl_add_mean_kernel(c);

    cl_layer p;
    int64_t floats;
    measure_layer(layer, &p, &floats);
    const cr_constant *filter = layer->filter ? layer->filter->constant : NULL;
    const int64_t stored = filter ? filter->owned.tensor.count : 0;
    CR_TRY(cr_storage_reserve(&c->scratch, (floats + stored) * (int64_t)sizeof(float), NULL, c->err));
    float *packed = memset(c->scratch.data, 0, (size_t)floats * sizeof(float));
    CR_TRY(filter ? cr_constant_read(filter, 0, stored, packed + floats, c->err) : CORACLE_OK);
    pack_layer(layer, &p, filter ? packed + floats : NULL, packed);
    coracle_buffer on_host;
    CR_TRY(coracle_buffer_wrap(
        &on_host, &(coracle_tensor){NULL, CORACLE_FLOAT32, 1, {floats}, packed, .size = (size_t)floats * sizeof(float)},
        c->err));
    step->weights = (coracle_buffer){c->queue->interface, .type = on_host.type};
    return coracle_buffer_copy(&step->weights, &on_host, c->err);
}

static cr_status run_layer(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    const cr_layer *layer = layer_of(call->node);
    cr_placed_conv conv;
    CR_TRY(cr_place_fused_conv(call, &conv));
    if (cr_is_broadcast(&conv))
        return CR_NOT_IMPLEMENTED(call, "only the CPU can broadcast a layer's result to a larger tensor");
    const cr_placed_layer placed = conv.layers[0];
    CR_REQUIRE(call, call->out[0]->count > 0, "the map is empty");
    cl_layer p;
    measure_layer(layer, &p, &(int64_t){0});
    const cr_residual *r = &layer->residual;
    const cr_feature_map out = cr_as_map(call->out[0]), added = cr_as_map(call->in[r->source ? r->index : 0]);
    p.in = cr_cl_map(&placed.in);
    p.out = cr_cl_map(&out);
    p.added = cr_cl_map(&added);
    p.w = cr_cl_window(&placed.window);
    for (int i = 0; i < 2; i++) {
        p.grid[i] = (int)placed.grid[i];
        p.crop[i] = (int)placed.crop[i];
        p.spread[i] = layer->transposed ? (int)layer->window.stride[i] : 0;
        p.shift[i] = r->shift[i];
    }
    p.residual = r->source ? 1 + r->last : 0;
    p.gate_stride = !layer->gate ? -1 : call->in[layer->gate]->count > layer->channels ? (int)layer->channels : 0;
    p.a = layer->activation.a;
    p.b = layer->activation.b;
    p.gate_bias = layer->gate_bias;

    const int64_t pixels = out.batch * placed.grid[0] * placed.grid[1], across = tile_across(layer);
    cr_cl_work work = {d->step->kernels[0], CR_CL_ITEMS(pixels * cr_ceil_div(out.channels, 4)),
                       CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0), d->step->weights.handle,
                                       CR_CL_IN(d, r->source ? r->index : 0), CR_CL_IN(d, layer->gate))};
    if (layer->kind == CR_LAYER_DENSE)
        memcpy(work.groups,
               (int64_t[]){cr_ceil_div(pixels * across, 4 * CR_CL_GROUP), p.pitch / (4 * across), layer->groups},
               sizeof work.groups);
    CR_TRY(cr_cl_enqueue(d, work));
    return call->out_count > 1 ? cr_cl_enqueue_mean(d, d->step->kernels[1], CR_CL_OUT(d, 1), CR_CL_OUT(d, 0), &out)
                               : CORACLE_OK;
}

/* clang-format off */
CR_CL_SHARED(cl_convolution_struct, typedef struct { cl_map in, out; cl_window w; int groups, transposed; } cl_convolution;);

/* For the rare kinds: filters that are computed, and transposed ones in groups. */
static const char cl_direct[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN in, IN filter, cl_convolution p)
    {
        const int4 at = own_quad(p.out);
        const int ins = p.in.channels / p.groups, outs = p.out.channels / p.groups, taps = p.w.extent[0] * p.w.extent[1];
        const int2 stride = vload2(0, p.w.stride), size = vload2(0, p.in.size);
        for (int f = at.w; at.x < p.out.batch && f < min(at.w + 4, p.out.channels); f++) {
            float sum = 0;
            for (int tap = 0; tap < taps; tap++) {
                const int2 reach = (int2)(tap / p.w.extent[1], tap % p.w.extent[1]) * vload2(0, p.w.dilation) - vload2(0, p.w.before);
                const int2 from = p.transposed ? (at.yz - reach) / stride : at.yz * stride + reach;
                if (any(from < 0) || any(from >= size) || (p.transposed && any(from * stride + reach != at.yz)))
                    continue;
                for (int c = f / outs * ins; c < (f / outs + 1) * ins; c++)
                    sum += in[place(p.in, at.x, from.x, from.y, c)] * filter[(p.transposed ? c * outs + f % outs : f * ins + c % ins) * taps + tap];
            }
            out[place(p.out, at.x, at.y, at.z, f)] = sum;
        }
    }
);

CR_CL_SHARED(cl_matmul_struct,
    typedef struct { cl_view x, y; int rows, depth, columns, x_row_stride, x_k_stride, y_k_stride, y_column_stride; } cl_matmul_sizes;
);

/* A group makes 16 rows by 64 columns of one product. */
static const char cl_matmul[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN x, IN y, cl_matmul_sizes p)
    {
        local float left[16][17];
        local float4 right[16][16];
        const int across = get_local_id(0) % 16, down = get_local_id(0) / 16, bands = (p.rows + 15) / 16;
        const int matrix = get_group_id(0) / bands, row = get_group_id(0) % bands * 16 + down, column = get_group_id(1) * 64 + 4 * across;
        const int x_at = locate(&p.x, matrix) + row * p.x_row_stride, y_at = locate(&p.y, matrix) + column * p.y_column_stride;
        float4 sum = 0;
        for (int k = 0; k < p.depth; k += 16) {
            left[down][across] = row < p.rows && k + across < p.depth ? x[x_at + (k + across) * p.x_k_stride] : 0;
            right[down][across] = column < p.columns && k + down < p.depth
                                      ? load(y + y_at + (k + down) * p.y_k_stride, p.y_column_stride, p.columns - column) : (float4)0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < 16; i++)
                sum += left[down][i] * right[i][across];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (row < p.rows && column < p.columns)
            store(out + (matrix * p.rows + row) * p.columns + column, 1, p.columns - column, sum);
    }
);
/* clang-format on */

static cr_status prepare_direct(cr_cl_compiler *c, cr_cl_step *step)
{
    step->kernels[0] = cr_cl_add_kernel(c, cl_convolution_struct, cl_direct);
    return CORACLE_OK;
}

static cr_status run_direct(const cr_cl_dispatch *d)
{
    cr_convolution conv;
    CR_TRY(cr_read_convolution(d->call, &conv));
    const cr_feature_map out = cr_map_of(d->call->out[0], conv.channels_last);
    const cl_convolution p = {
        cr_cl_map(&conv.in), cr_cl_map(&out), cr_cl_window(&conv.window), (int)conv.groups,
        cr_is_one_of(d->call->node, CR_OPS(&cr_op_conv2d_transpose, &cr_op_depthwise_conv2d_transpose))};
    return cr_cl_enqueue(d, (cr_cl_work){d->step->kernels[0], CR_CL_QUADS(out),
                                         CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0), CR_CL_IN(d, 1))});
}

static cr_status prepare_matmul(cr_cl_compiler *c, cr_cl_step *step)
{
    step->kernels[0] = cr_cl_add_kernel(c, cl_matmul_struct, cl_matmul);
    return CORACLE_OK;
}

static cr_status run_matmul(const cr_cl_dispatch *d)
{
    cr_matmul m;
    CR_TRY(cr_read_matmul(d->call, &m));
    const cl_matmul_sizes p = {cr_cl_view(&m.batch, &m.x),
                               cr_cl_view(&m.batch, &m.y),
                               (int)m.rows,
                               (int)m.depth,
                               (int)m.columns,
                               (int)m.x_row_stride,
                               (int)m.x_k_stride,
                               (int)m.y_k_stride,
                               (int)m.y_column_stride};
    return cr_cl_enqueue(d, (cr_cl_work){d->step->kernels[0],
                                         {cr_shape_product(&m.batch, 0, m.batch.rank) * cr_ceil_div(m.rows, 16),
                                          cr_ceil_div(m.columns, 64), 1},
                                         CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0), CR_CL_IN(d, 1))});
}

const cr_cl_converter cr_cl_products[] = {
    {CR_OPS(&cr_op_fused_conv), refuse_layer, prepare_layer, run_layer},
    {CR_OPS(&cr_op_conv2d, &cr_op_depthwise_conv2d, &cr_op_conv2d_transpose, &cr_op_depthwise_conv2d_transpose), NULL,
     prepare_direct, run_direct},
    {CR_OPS(&cr_op_matmul, &cr_op_bmm), NULL, prepare_matmul, run_matmul},
    {0},
};
