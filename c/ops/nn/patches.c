/* Cutting a map into the patches under a sliding window, and adding such patches together again. */
#include "ops/nn/window.h"

typedef struct {
    cr_window window;
    int64_t batch, channels, size[2], places[2], taps;
} patches;

/* The paddings are the top, left, bottom and right ones. */
static cr_status read_patch_window(const cr_call *call, const char *kernel_name, patches *p)
{
    cr_ints kernel, strides, dilations, paddings;
    CR_TRY(cr_ints_named(call, kernel_name, &kernel));
    CR_TRY(cr_ints_named(call, "strides", &strides));
    CR_TRY(cr_ints_named(call, "dilations", &dilations));
    CR_TRY(cr_ints_named(call, "paddings", &paddings));
    cr_window *w = &p->window;
    for (int i = 0; i < 2; i++) {
        w->kernel[i] = kernel.items[i];
        w->stride[i] = strides.count ? strides.items[i] : 1;
        w->dilation[i] = dilations.count ? dilations.items[i] : 1;
        w->before[i] = paddings.items[i];
        w->after[i] = paddings.items[paddings.count == 4 ? 2 + i : i];
    }
    CR_TRY(cr_window_check(call, w));
    p->taps = w->kernel[0] * w->kernel[1];
    return cr_window_place(call, w, p->size, false, p->places);
}

static cr_status read_unfolding(const cr_call *call, patches *p)
{
    const int64_t *dims = call->in[0]->shape.dims;
    *p = (patches){.batch = dims[0], .channels = dims[1], .size = {dims[2], dims[3]}};
    return read_patch_window(call, cr_is(call->node, &cr_op_unfold) ? "kernel_sizes" : "kernels", p);
}

/* unfold gives a column for each patch, and im2sequence a row, in a sequence for each image. */
static cr_status unfold_infer(cr_call *call)
{
    patches p;
    CR_TRY(read_unfolding(call, &p));
    const int64_t places = cr_size_mul(p.places[0], p.places[1]), patch_size = cr_size_mul(p.channels, p.taps);
    if (cr_is(call->node, &cr_op_unfold))
        return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(p.batch, patch_size, places));
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(cr_size_mul(p.batch, places), patch_size)));
    size_t *offsets;
    CR_TRY(cr_scratch(call, p.batch + 1, sizeof *offsets, &offsets));
    for (int64_t n = 0; n <= p.batch; n++)
        offsets[n] = (size_t)(n * places);
    return cr_set_output_lod(call, 0, (cr_lod){&(coracle_lod_level){offsets, (size_t)p.batch + 1}, 1});
}

/* The places at which one tap lies inside the map, as [batch, channels, rows, columns], in the map and in the patches.
 */
static cr_shape views_of_tap(const patches *p, int64_t tap, bool as_rows, cr_view *map, cr_view *cut)
{
    const cr_window *w = &p->window;
    const int64_t places = p->places[0] * p->places[1], plane = p->size[0] * p->size[1],
                  patch_size = p->channels * p->taps;
    const int64_t place_stride = as_rows ? patch_size : 1, tap_stride = as_rows ? 1 : places;
    *map = (cr_view){0, {p->channels * plane, plane, w->stride[0] * p->size[1], w->stride[1]}};
    *cut = (cr_view){tap * tap_stride,
                     {patch_size * places, p->taps * tap_stride, p->places[1] * place_stride, place_stride}};
    cr_shape shape = CR_SHAPE(p->batch, p->channels, 0, 0);
    const int64_t taps[] = {tap / w->kernel[1], tap % w->kernel[1]};
    for (int i = 0; i < 2; i++) {
        const int64_t start = taps[i] * w->dilation[i] - w->before[i];
        int64_t first, end;
        cr_indices_inside(start, w->stride[i], p->places[i], p->size[i], &first, &end);
        shape.dims[2 + i] = end - first;
        map->offset += (start + first * w->stride[i]) * (i == 0 ? p->size[1] : 1);
        cut->offset += first * cut->strides[2 + i];
    }
    return shape;
}

static cr_status unfold_reference(cr_call *call)
{
    patches p;
    CR_TRY(read_unfolding(call, &p));
    cr_fill(call->out[0], 0);
    for (int64_t tap = 0; tap < p.taps; tap++) {
        cr_view map, cut;
        const cr_shape shape = views_of_tap(&p, tap, cr_is(call->node, &cr_op_im2sequence), &map, &cut);
        cr_copy_view(call->out[0], &cut, call->in[0], &map, &shape);
    }
    return CORACLE_OK;
}

static cr_status read_folding(const cr_call *call, patches *p)
{
    const int64_t *dims = call->in[0]->shape.dims;
    cr_ints size;
    CR_TRY(cr_ints_named(call, "output_sizes", &size));
    CR_REQUIRE(call,
               size.count == 2 && cr_size_mul(size.items[0], size.items[1]) <= CR_MAX_ELEMENTS &&
                   CR_MAX(size.items[0], size.items[1]) <= CR_MAX_ELEMENTS,
               "output_sizes needs a height and a width");
    *p = (patches){.batch = dims[0], .size = {size.items[0], size.items[1]}};
    CR_TRY(read_patch_window(call, "kernel_sizes", p));
    p->channels = dims[1] / p->taps;
    CR_REQUIRE(call, dims[1] % p->taps == 0 && dims[2] == cr_size_mul(p->places[0], p->places[1]),
               "the patches do not fit the window and the output's size");
    return CORACLE_OK;
}

static cr_status fold_infer(cr_call *call)
{
    patches p;
    CR_TRY(read_folding(call, &p));
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(p.batch, p.channels, p.size[0], p.size[1]));
}

static cr_status fold_reference(cr_call *call)
{
    patches p;
    CR_TRY(read_folding(call, &p));
    const float *in = call->in[0]->data;
    float *out = call->out[0]->data;
    cr_fill(call->out[0], 0);
    for (int64_t tap = 0; tap < p.taps; tap++) {
        cr_view views[2];
        const cr_shape shape = views_of_tap(&p, tap, false, &views[0], &views[1]);
        for (cr_walk walk = cr_walk_begin(&shape, views, 2); walk.rows_left > 0; cr_walk_next(&walk))
            for (int64_t i = 0; i < walk.length; i++)
                out[walk.at[0] + i * walk.stride[0]] += in[walk.at[1] + i * walk.stride[1]];
    }
    return CORACLE_OK;
}

const cr_op cr_op_unfold = {
    .name = "unfold",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = "kernel_sizes strides paddings dilations",
    .infer = unfold_infer,
    .reference = unfold_reference,
};

const cr_op cr_op_im2sequence = {
    .name = "im2sequence",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .honours = "kernels strides paddings",
    .ignores = "out_stride",
    .internal = true,
    .infer = unfold_infer,
    .reference = unfold_reference,
};

const cr_op cr_op_fold = {
    .name = "fold",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 3}},
    .outputs = 1,
    .honours = "output_sizes kernel_sizes strides paddings dilations",
    .infer = fold_infer,
    .reference = fold_reference,
};
