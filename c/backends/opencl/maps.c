/* Pooling and resizing. */
#include "backends/opencl/steps.h"
#include "ops/geometry.h"

/* clang-format off */
/* A group takes 16 channels of one image, and its work-items every 64th pixel. */
static const char cl_mean[] = CR_CL_SOURCE(
    KERNEL(OUT out, IN in, cl_map m)
    {
        local float4 parts[256];
        const int item = get_local_id(0), blocks = (m.channels + 15) / 16, n = get_group_id(0) / blocks;
        const int c = get_group_id(0) % blocks * 16 + item % 4 * 4, pixels = m.size[0] * m.size[1];
        float4 sum = 0;
        for (int pixel = item / 4; c < m.channels && pixel < pixels; pixel += 64)
            sum += load(in + place(m, n, 0, pixel, c), m.channel_stride, m.channels - c);
        parts[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < 4 && c < m.channels) {
            for (int i = item + 4; i < 256; i += 4)
                sum += parts[i];
            store(out + n * m.channels + c, 1, m.channels - c, sum / pixels);
        }
    }
);

CR_CL_SHARED(cl_pooling_struct, typedef struct { cl_map in, out; cl_window w; int average, adaptive, exclusive; } cl_pooling;);

static const char cl_pool[] = CR_CL_SOURCE(
    int2 OWN(span)(const cl_pooling *p, int axis, long index)
    {
        const int in = p->in.size[axis], out = p->out.size[axis], first = index * p->w.stride[axis] - p->w.before[axis];
        return p->adaptive ? (int2)((int)(index * in / out), (int)(((index + 1) * in + out - 1) / out))
                           : (int2)(first, min(first + p->w.extent[axis], in + p->w.before[axis]));
    }
    KERNEL(OUT out, IN in, cl_pooling p)
    {
        const int4 at = own_quad(p.out);
        if (at.x >= p.out.batch)
            return;
        const int4 whole = (int4)(OWN(span)(&p, 0, at.y), OWN(span)(&p, 1, at.z));
        const int4 inside = (int4)(max(whole.x, 0), min(whole.y, p.in.size[0]), max(whole.z, 0), min(whole.w, p.in.size[1]));
        const int4 counted = p.exclusive ? inside : whole;
        float4 result = p.average ? 0 : -FLT_MAX;
        for (int y = inside.x; y < inside.y; y++) {
            for (int x = inside.z; x < inside.w; x++) {
                const float4 v = load(in + place(p.in, at.x, y, x, at.w), p.in.channel_stride, p.in.channels - at.w);
                result = p.average ? result + v : select(v, result, result > v);
            }
        }
        if (p.average)
            result /= (float)(counted.y - counted.x) * (counted.w - counted.z);
        store(out + place(p.out, at.x, at.y, at.z, at.w), p.out.channel_stride, p.out.channels - at.w, result);
    }
);

CR_CL_SHARED(cl_resizing_struct, typedef struct { cl_map in, out; int taps, half_pixel; float ratio[2], nudge; } cl_resizing;);

/* With one tap it is nearest, with two bilinear and with four bicubic. */
static const char cl_resize[] = CR_CL_SOURCE(
    float OWN(weight)(int taps, float distance)
    {
        const float d = fabs(distance);
        return taps == 1 ? 1 : taps == 2 ? 1 - d : d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : ((3.75 - 0.75 * d) * d - 6) * d + 3;
    }
    KERNEL(OUT out, IN in, cl_resizing p)
    {
        const int4 at = own_quad(p.out);
        if (at.x >= p.out.batch)
            return;
        const float half_pixel = p.half_pixel ? 0.5 : 0;
        float2 position = vload2(0, p.ratio) * (convert_float2(at.yz) + half_pixel);
        position = p.taps == 4 ? position - half_pixel : fmax(position - half_pixel, 0);
        const int2 first = convert_int2(floor(position + p.nudge)) - p.taps / 4;
        float4 sum = 0;
        for (int y = first.x; y < first.x + p.taps; y++)
            for (int x = first.y; x < first.y + p.taps; x++)
                sum += OWN(weight)(p.taps, position.x - y) * OWN(weight)(p.taps, position.y - x) *
                       load(in + place(p.in, at.x, clamp(y, 0, p.in.size[0] - 1), clamp(x, 0, p.in.size[1] - 1), at.w),
                            p.in.channel_stride, p.in.channels - at.w);
        store(out + place(p.out, at.x, at.y, at.z, at.w), p.out.channel_stride, p.out.channels - at.w, sum);
    }
);
/* clang-format on */

int cr_cl_add_mean_kernel(cr_cl_compiler *compiler)
{
    return cr_cl_add_kernel(compiler, "", cl_mean);
}

cr_status cr_cl_enqueue_mean(const cr_cl_dispatch *d, int kernel, cr_cl_handle out, cr_cl_handle in,
                             const cr_feature_map *map)
{
    const cl_map m = cr_cl_map(map);
    return cr_cl_enqueue(
        d, (cr_cl_work){kernel, {map->batch * cr_ceil_div(map->channels, 16), 1, 1}, CR_CL_ARGUMENTS(m, out, in)});
}

static bool may_be_global(const cr_node *node)
{
    return cr_attributes_int(&node->attributes, "adaptive", 0) ||
           cr_attributes_int(&node->attributes, "global_pooling", 0);
}

static cr_status prepare_pool(cr_cl_compiler *c, cr_cl_step *step)
{
    step->kernels[0] = cr_cl_add_kernel(c, cl_pooling_struct, cl_pool);
    if (may_be_global(c->program->nodes[step->last]))
        step->kernels[1] = cr_cl_add_mean_kernel(c);
    return CORACLE_OK;
}

static cr_status run_pool(const cr_cl_dispatch *d)
{
    cr_pooling pool;
    CR_TRY(cr_read_pooling(d->call, &pool));
    const cr_feature_map out = cr_map_of(d->call->out[0], cr_channels_last(d->call->attributes));
    if (pool.average && pool.adaptive && out.size[0] * out.size[1] == 1)
        return cr_cl_enqueue_mean(d, d->step->kernels[1], CR_CL_OUT(d, 0), CR_CL_IN(d, 0), &pool.in);
    const cl_pooling p = {cr_cl_map(&pool.in), cr_cl_map(&out), cr_cl_window(&pool.window),
                          pool.average,        pool.adaptive,   pool.exclusive};
    return cr_cl_enqueue(
        d, (cr_cl_work){d->step->kernels[0], CR_CL_QUADS(out), CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0))});
}

static cr_status prepare_resize(cr_cl_compiler *c, cr_cl_step *step)
{
    step->kernels[0] = cr_cl_add_kernel(c, cl_resizing_struct, cl_resize);
    return CORACLE_OK;
}

static cr_status run_resize(const cr_cl_dispatch *d)
{
    cr_resizing r;
    CR_TRY(cr_read_resizing(d->call, &r));
    const cr_feature_map out = cr_map_of(d->call->out[0], cr_channels_last(d->call->attributes));
    const cl_resizing p = {
        cr_cl_map(&r.in), cr_cl_map(&out),          1 << r.method,
        r.half_pixel,     {r.ratio[0], r.ratio[1]}, r.method == RESIZE_NEAREST && r.align_corners ? 0.5f : 0};
    return cr_cl_enqueue(
        d, (cr_cl_work){d->step->kernels[0], CR_CL_QUADS(out), CR_CL_ARGUMENTS(p, CR_CL_OUT(d, 0), CR_CL_IN(d, 0))});
}

const cr_cl_converter cr_cl_maps[] = {
    {CR_OPS(&cr_op_pool2d, &cr_op_max_pool2d_with_index), NULL, prepare_pool, run_pool},
    {CR_OPS(&cr_op_nearest_interp, &cr_op_bilinear_interp, &cr_op_bicubic_interp), NULL, prepare_resize, run_resize},
    {0},
};
