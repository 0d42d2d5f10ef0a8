/* Pooling each of many boxes of a map to a fixed grid of bins. */
#include "ops/groups.h"
#include "ops/nn/sample.h"

#include <float.h>

static cr_status roi_infer(cr_call *call)
{
    CR_TRY(cr_require_pixels(call));
    CR_REQUIRE(call, call->in[1]->shape.dims[1] == 4, "a box needs four coordinates");
    const int64_t height = cr_int(call, "pooled_height", 1), width = cr_int(call, "pooled_width", 1);
    int64_t channels = call->in[0]->shape.dims[1];
    if (cr_is(call->node, &cr_op_psroi_pool)) {
        const int64_t wanted = cr_int(call, "output_channels", 1);
        CR_REQUIRE(call, channels == cr_size_mul(wanted, cr_size_mul(height, width)),
                   "it needs a channel for each output channel and bin");
        channels = wanted;
    }
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(call->in[1]->shape.dims[0], channels, height, width));
}

static cr_status align_box(const cr_call *call, int64_t image, int64_t index, float *sums)
{
    const cr_feature_map in = cr_map_of(call->in[0], false), out = cr_map_of(call->out[0], false);
    const float *box = (const float *)call->in[1]->data + 4 * index, scale = (float)cr_real(call, "spatial_scale", 1);
    bool aligned = cr_flag(call, "aligned", false);
    int64_t ratio = cr_int(call, "sampling_ratio", -1), points[2];
    float start[2], bin[2];
    for (int i = 0; i < 2; i++) {
        float length = box[3 - i] * scale - box[1 - i] * scale;
        start[i] = box[1 - i] * scale - (aligned ? 0.5f : 0);
        bin[i] = (aligned ? length : fmaxf(length, 1)) / (float)out.size[i];
        points[i] = ratio > 0 ? ratio : CR_MAX(cr_truncate(ceilf(bin[i])), 0);
        CR_REQUIRE(call, points[i] <= 4096, "box %" PRId64 " needs over 4096 sampling points across a bin", index);
    }
    for (int64_t cell = 0; cell < out.size[0] * out.size[1]; cell++) {
        memset(sums, 0, (size_t)in.channels * sizeof *sums);
        for (int64_t point = 0; point < points[0] * points[1]; point++) {
            const int64_t cells[] = {cell / out.size[1], cell % out.size[1]},
                          steps[] = {point / points[1], point % points[1]};
            float at[2];
            bool inside = true;
            for (int i = 0; i < 2; i++) {
                at[i] = start[i] + bin[i] * ((float)cells[i] + ((float)steps[i] + 0.5f) / (float)points[i]);
                inside &= at[i] >= -1 && at[i] <= (float)in.size[i];
                at[i] = fminf(fmaxf(at[i], 0), (float)(in.size[i] - 1));
            }
            cr_sample s = cr_sample_at(&in, at[0], at[1]);
            for (int64_t c = 0; inside && c < in.channels; c++)
                sums[c] += cr_sample_value(&s, cr_map_at(&in, image, c, 0, 0));
        }
        for (int64_t c = 0; c < in.channels; c++)
            *cr_map_at(&out, index, c, 0, cell) = sums[c] / (float)CR_MAX(points[0] * points[1], 1);
    }
    return CORACLE_OK;
}

/* The pixels of a bin along one axis. Both operators round the box, but each in its own way. */
static cr_range bin_pixels(const cr_call *call, const float *box, int axis, int64_t bin)
{
    const float scale = (float)cr_real(call, "spatial_scale", 1), bins = (float)call->out[0]->shape.dims[2 + axis];
    const float low = box[1 - axis], high = box[3 - axis];
    float first, end;
    if (cr_is(call->node, &cr_op_roi_pool)) {
        const float start = roundf(low * scale), size = fmaxf(roundf(high * scale) - start + 1, 1) / bins;
        first = start + floorf((float)bin * size);
        end = start + ceilf((float)(bin + 1) * size);
    } else {
        const float start = roundf(low) * scale, size = fmaxf((roundf(high) + 1) * scale - start, 0.1f) / bins;
        first = floorf((float)bin * size + start);
        end = ceilf((float)(bin + 1) * size + start);
    }
    const int64_t extent = call->in[0]->shape.dims[2 + axis];
    return (cr_range){cr_clamp(cr_truncate(first), 0, extent), cr_clamp(cr_truncate(end), 0, extent)};
}

/* roi_pool takes each bin's maximum. psroi_pool takes its mean, from channels that are the bin's own. */
static void pool_box(const cr_call *call, int64_t image, int64_t index)
{
    const cr_feature_map in = cr_map_of(call->in[0], false), out = cr_map_of(call->out[0], false);
    const float *box = (const float *)call->in[1]->data + 4 * index;
    const bool largest = cr_is(call->node, &cr_op_roi_pool);
    const int64_t bins = out.size[0] * out.size[1];
    for (int64_t bin = 0; bin < bins; bin++) {
        const cr_range rows = bin_pixels(call, box, 0, bin / out.size[1]),
                       columns = bin_pixels(call, box, 1, bin % out.size[1]);
        const int64_t area = CR_MAX(rows.end - rows.first, 0) * CR_MAX(columns.end - columns.first, 0);
        for (int64_t c = 0; c < out.channels; c++) {
            const float *plane = cr_map_at(&in, image, largest ? c : c * bins + bin, 0, 0);
            float sum = 0, maximum = -FLT_MAX;
            for (int64_t y = rows.first; y < rows.end; y++) {
                for (int64_t at = y * in.size[1] + columns.first; at < y * in.size[1] + columns.end; at++) {
                    sum += plane[at];
                    maximum = plane[at] > maximum ? plane[at] : maximum;
                }
            }
            *cr_map_at(&out, index, c, 0, bin) = area == 0 ? 0 : largest ? maximum : sum / (float)area;
        }
    }
}

static cr_status roi_reference(cr_call *call)
{
    cr_groups images;
    float *sums;
    CR_TRY(cr_groups_of(call, call->in[1], call->in[2], &images));
    CR_REQUIRE(call, images.count == call->in[0]->shape.dims[0], "the boxes are for %" PRId64 " images", images.count);
    CR_TRY(cr_scratch(call, call->in[0]->shape.dims[1], sizeof *sums, &sums));
    for (int64_t image = 0, box = 0; image < images.count; image++) {
        for (const int64_t end = box + cr_group_size(&images, image); box < end; box++) {
            if (cr_is(call->node, &cr_op_roi_align))
                CR_TRY(align_box(call, image, box, sums));
            else
                pool_box(call, image, box);
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_roi_align = {
    .name = "roi_align",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"boxes", .type = CR_FLOAT32, .rank = 2},
               {"boxes_num", .type = CR_INDICES, .optional = true}},
    .outputs = 1,
    .honours = "pooled_height pooled_width spatial_scale sampling_ratio aligned",
    .infer = roi_infer,
    .reference = roi_reference,
};

const cr_op cr_op_roi_pool = {
    .name = "roi_pool",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"boxes", .type = CR_FLOAT32, .rank = 2},
               {"boxes_num", .type = CR_INDICES, .optional = true}},
    .outputs = 1,
    .honours = "pooled_height pooled_width spatial_scale",
    .infer = roi_infer,
    .reference = roi_reference,
};

const cr_op cr_op_psroi_pool = {
    .name = "psroi_pool",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4},
               {"boxes", .type = CR_FLOAT32, .rank = 2},
               {"boxes_num", .type = CR_INDICES, .optional = true}},
    .outputs = 1,
    .honours = "pooled_height pooled_width spatial_scale output_channels",
    .infer = roi_infer,
    .reference = roi_reference,
};
