/* Making, coding and sorting out boxes. */
#include "ops/detection/box.h"

#include "ops/groups.h"

float cr_box_area(const float *box, float pixel)
{
    return box[2] < box[0] || box[3] < box[1] ? 0 : (box[2] - box[0] + pixel) * (box[3] - box[1] + pixel);
}

void cr_box_decode(float *box, const float *prior, const float *delta, const float *variance, float pixel, float most)
{
    for (int i = 0; i < 2; i++) {
        float size = prior[i + 2] - prior[i] + pixel, centre = variance[i] * delta[i] * size + (prior[i] + size / 2);
        size *= expf(CR_MIN(variance[i + 2] * delta[i + 2], most));
        box[i] = centre - size / 2;
        box[i + 2] = centre + size / 2 - pixel;
    }
}

static void encode_box(float *delta, const float *prior, const float *box, const float *variance, float pixel)
{
    for (int i = 0; i < 2; i++) {
        float size = prior[i + 2] - prior[i] + pixel;
        delta[i] = ((box[i + 2] + box[i]) / 2 - (prior[i] + size / 2)) / size / variance[i];
        delta[i + 2] = logf(fabsf((box[i + 2] - box[i] + pixel) / size)) / variance[i + 2];
    }
}

static cr_status box_coder_infer(cr_call *call)
{
    const cr_tensor *priors = call->in[0], *targets = call->in[2];
    int decodes;
    CR_TRY(cr_choice(call, "code_type", "encode_center_size decode_center_size", &decodes));
    CR_REQUIRE(call, cr_last_dim(priors) == 4 && cr_last_dim(targets) == 4 && targets->shape.rank == 2 + decodes,
               "the priors must be [M, 4] and the targets %s", decodes ? "[N, M, 4]" : "[N, 4]");
    CR_REQUIRE(call, !call->in[1] || call->in[1]->count == priors->count, "it needs four variances for each prior");
    if (!decodes)
        return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(targets->shape.dims[0], priors->shape.dims[0], 4));
    CR_REQUIRE(call, targets->shape.dims[cr_int(call, "axis", 0) == 0] == priors->shape.dims[0],
               "it needs a target for each prior");
    return cr_output(call, 0, CORACLE_FLOAT32, &targets->shape);
}

static cr_status box_coder_reference(cr_call *call)
{
    const cr_attribute *given = cr_attributes_list(call->attributes, "variance");
    float shared[4], pixel = cr_flag(call, "box_normalized", true) ? 0.0f : 1.0f, *out = call->out[0]->data;
    for (int i = 0; i < 4; i++)
        shared[i] = given->count == 4 ? (float)given->reals[i] : 1;
    const float *priors = call->in[0]->data, *targets = call->in[2]->data;
    bool decodes = call->in[2]->shape.rank == 3, by_row = decodes && cr_int(call, "axis", 0) != 0;
    for (int64_t i = 0, columns = call->out[0]->shape.dims[1]; i < call->out[0]->count / 4; i++) {
        int64_t prior = 4 * (by_row ? i / columns : i % columns);
        const float *variance = call->in[1] ? (const float *)call->in[1]->data + prior : shared;
        if (decodes)
            cr_box_decode(out + 4 * i, priors + prior, targets + 4 * i, variance, pixel, INFINITY);
        else
            encode_box(out + 4 * i, priors + prior, targets + 4 * (i / columns), variance, pixel);
    }
    return CORACLE_OK;
}

enum { MOST_PRIORS = 256 };

typedef struct {
    int count;
    float half[MOST_PRIORS][2]; /* width and height */
} prior_sizes;

static void add_prior(prior_sizes *priors, double size, double ratio)
{
    if (priors->count < MOST_PRIORS) {
        priors->half[priors->count][0] = (float)(size * sqrt(ratio) / 2);
        priors->half[priors->count][1] = (float)(size / sqrt(ratio) / 2);
    }
    priors->count++;
}

static cr_status read_priors(const cr_call *call, prior_sizes *priors)
{
    const cr_attribute *least = cr_attributes_list(call->attributes, "min_sizes"),
                       *most = cr_attributes_list(call->attributes, "max_sizes");
    const cr_attribute *asked = cr_attributes_list(call->attributes, "aspect_ratios");
    CR_REQUIRE(call, most->count == 0 || most->count == least->count, "it needs a max_size for each min_size");
    CR_REQUIRE(call, cr_attributes_list(call->attributes, "variances")->count == 4, "it needs four variances");
    CR_REQUIRE(call, asked->count < MOST_PRIORS / 2 && least->count <= MOST_PRIORS, "it has too many sizes or ratios");
    double ratios[MOST_PRIORS] = {1};
    int ratio_count = 1;
    for (int64_t i = 0; i < asked->count; i++) {
        bool seen = false;
        for (int j = 0; j < ratio_count; j++)
            seen |= fabs(ratios[j] - asked->reals[i]) < 1e-6;
        if (!seen)
            ratios[ratio_count++] = asked->reals[i];
        if (!seen && cr_flag(call, "flip", true))
            ratios[ratio_count++] = 1 / asked->reals[i];
    }
    int large_after = cr_flag(call, "min_max_aspect_ratios_order", false) ? 0 : ratio_count - 1;
    priors->count = 0;
    for (int64_t i = 0; i < least->count; i++) {
        for (int j = 0; j < ratio_count; j++) {
            add_prior(priors, least->reals[i], ratios[j]);
            if (j == large_after && most->count > 0)
                add_prior(priors, sqrt(least->reals[i] * most->reals[i]), 1);
        }
    }
    CR_REQUIRE(call, priors->count <= MOST_PRIORS, "it has over %d priors for a pixel", MOST_PRIORS);
    return CORACLE_OK;
}

static cr_status prior_box_infer(cr_call *call)
{
    prior_sizes priors;
    CR_TRY(read_priors(call, &priors));
    cr_shape shape = CR_SHAPE(call->in[0]->shape.dims[2], call->in[0]->shape.dims[3], priors.count, 4);
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, &shape));
    return cr_output(call, 1, CORACLE_FLOAT32, &shape);
}

static cr_status prior_box_reference(cr_call *call)
{
    prior_sizes priors;
    CR_TRY(read_priors(call, &priors));
    const int64_t *map = call->in[0]->shape.dims, *image = call->in[1]->shape.dims;
    const double *variances = cr_attributes_list(call->attributes, "variances")->reals;
    float offset = (float)cr_real(call, "offset", 0.5),
          step[] = {(float)cr_real(call, "step_w", 0), (float)cr_real(call, "step_h", 0)};
    if (step[0] == 0 || step[1] == 0) {
        step[0] = (float)image[3] / (float)map[3];
        step[1] = (float)image[2] / (float)map[2];
    }
    bool clip = cr_flag(call, "clip", true);
    float *boxes = call->out[0]->data, *spreads = call->out[1]->data;
    for (int64_t pixel = 0; pixel < map[2] * map[3]; pixel++) {
        const int64_t at[] = {pixel % map[3], pixel / map[3]};
        for (int i = 0; i < 4 * priors.count; i++) {
            float half = priors.half[i / 4][i % 2];
            float edge =
                (((float)at[i % 2] + offset) * step[i % 2] + (i % 4 < 2 ? -half : half)) / (float)image[3 - i % 2];
            *boxes++ = clip ? CR_MIN(CR_MAX(edge, 0), 1) : edge;
            *spreads++ = (float)variances[i % 4];
        }
    }
    return CORACLE_OK;
}

static cr_status yolo_box_infer(cr_call *call)
{
    const int64_t *x = call->in[0]->shape.dims, classes = cr_int(call, "class_num", 1);
    int64_t anchors = cr_attributes_list(call->attributes, "anchors")->count / 2;
    CR_REQUIRE(call,
               classes > 0 && x[1] == cr_size_mul(anchors, cr_size_add(classes, 5 + cr_flag(call, "iou_aware", false))),
               "the channels do not fit %" PRId64 " anchors and %" PRId64 " classes", anchors, classes);
    CR_REQUIRE(call, call->in[1]->count == 2 * x[0], "it needs a height and a width for each image");
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(x[0], anchors * x[2] * x[3], 4)));
    return cr_output(call, 1, CORACLE_FLOAT32, &CR_SHAPE(x[0], anchors * x[2] * x[3], classes));
}

static float yolo_sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

static cr_status yolo_box_reference(cr_call *call)
{
    const int64_t *dims = call->in[0]->shape.dims, plane = dims[2] * dims[3], classes = cr_last_dim(call->out[1]);
    const cr_attribute *anchors = cr_attributes_list(call->attributes, "anchors");
    const int64_t count = anchors->count / 2, overlaps = cr_flag(call, "iou_aware", false) ? count : 0;
    const float threshold = (float)cr_real(call, "conf_thresh", 0.01),
                stride = (float)cr_real(call, "downsample_ratio", 32);
    const float scale = (float)cr_real(call, "scale_x_y", 1), share = (float)cr_real(call, "iou_aware_factor", 0.5);
    bool clip = cr_flag(call, "clip_bbox", true);
    cr_fill(call->out[0], 0);
    cr_fill(call->out[1], 0);
    for (int64_t i = 0; i < dims[0] * count * plane; i++) {
        int64_t n = i / (count * plane), anchor = i / plane % count, pixel = i % plane;
        const float *image = (const float *)call->in[0]->data + n * dims[1] * plane + pixel;
        const float *x = image + (overlaps + anchor * (5 + classes)) * plane;
        float confidence = yolo_sigmoid(x[4 * plane]);
        if (overlaps)
            confidence = powf(confidence, 1 - share) * powf(yolo_sigmoid(image[anchor * plane]), share);
        if (confidence < threshold)
            continue;
        float *box = (float *)call->out[0]->data + 4 * i, *scores = (float *)call->out[1]->data + classes * i;
        const int64_t at[] = {pixel % dims[3], pixel / dims[3]};
        for (int j = 0; j < 2; j++) {
            float extent = (float)cr_get_int(call->in[1], 2 * n + 1 - j), cells = (float)dims[3 - j];
            float centre = ((float)at[j] + yolo_sigmoid(x[j * plane]) * scale - (scale - 1) / 2) * extent / cells;
            float size = expf(x[(j + 2) * plane]) * (float)anchors->reals[2 * anchor + j] * extent / (stride * cells);
            box[j] = clip ? fmaxf(centre - size / 2, 0) : centre - size / 2;
            box[j + 2] = clip ? fminf(centre + size / 2, extent - 1) : centre + size / 2;
        }
        for (int64_t c = 0; c < classes; c++)
            scores[c] = confidence * yolo_sigmoid(x[(5 + c) * plane]);
    }
    return CORACLE_OK;
}

/* Counted from min_level. */
static int64_t pyramid_level(const cr_call *call, int64_t box, int64_t levels)
{
    float size = sqrtf(cr_box_area((const float *)call->in[0]->data + 4 * box, cr_flag(call, "pixel_offset", true)));
    double level =
        floor(log2f(size / (float)cr_real(call, "refer_scale", 224) + 1e-6f) + (float)cr_real(call, "refer_level", 4));
    return cr_clamp(cr_truncate(level - cr_real(call, "min_level", 2)), 0, levels - 1);
}

/* Outputs: each level's boxes; optionally each level's count for every image; where each box went. */
static cr_status distribute_reference(cr_call *call)
{
    const cr_tensor *boxes = call->in[0];
    int64_t levels = cr_truncate(cr_real(call, "max_level", 5) - cr_real(call, "min_level", 2) + 1), placed = 0;
    CR_REQUIRE(call, levels > 0 && levels < call->out_count && cr_last_dim(boxes) == 4,
               "the outputs do not fit the levels");
    bool counts = call->out_count == 2 * levels + 1;
    cr_groups images;
    size_t *offsets;
    CR_TRY(cr_groups_of(call, boxes, call->in[1], &images));
    CR_TRY(cr_scratch(call, images.count + 1, sizeof *offsets, &offsets));
    for (int i = (int)levels; i < call->out_count - 1; i++)
        CR_TRY(cr_allocate_output(call, i, CORACLE_INT32, &CR_SHAPE(counts ? images.count : 0)));
    CR_TRY(cr_allocate_output(call, call->out_count - 1, CORACLE_INT32, &CR_SHAPE(images.rows, 1)));
    for (int level = 0; level < levels; level++) {
        CR_TRY(cr_allocate_output(call, level, CORACLE_FLOAT32, &boxes->shape));
        int64_t kept = 0;
        offsets[0] = 0;
        for (int64_t image = 0, box = 0; image < images.count; image++) {
            for (int64_t end = box + cr_group_size(&images, image); box < end; box++) {
                if (pyramid_level(call, box, levels) != level)
                    continue;
                cr_copy_elements(call->out[level], 4 * kept++, boxes, 4 * box, 4);
                cr_set_int(call->out[call->out_count - 1], box, placed++);
            }
            offsets[image + 1] = (size_t)kept;
            if (counts)
                cr_set_int(call->out[levels + level], image, kept - (int64_t)offsets[image]);
        }
        CR_TRY(cr_output(call, level, CORACLE_FLOAT32, &CR_SHAPE(kept, 4)));
        CR_TRY(cr_set_output_lod(call, level, (cr_lod){&(coracle_lod_level){offsets, (size_t)images.count + 1}, 1}));
    }
    return CORACLE_OK;
}

const cr_op cr_op_box_coder = {
    .name = "box_coder",
    .inputs = {{"prior_box", .type = CR_FLOAT32, .rank = 2},
               {"prior_box_var", .type = CR_FLOAT32, .optional = true},
               {"target_box", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = box_coder_infer,
    .reference = box_coder_reference,
};

const cr_op cr_op_prior_box = {
    .name = "prior_box",
    .inputs = {{"input", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true},
               {"image", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true}},
    .outputs = 2,
    .infer = prior_box_infer,
    .reference = prior_box_reference,
};

const cr_op cr_op_yolo_box = {
    .name = "yolo_box",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}, {"img_size", .type = CR_ANY_TYPE}},
    .outputs = 2,
    .infer = yolo_box_infer,
    .reference = yolo_box_reference,
};

const cr_op cr_op_distribute_fpn_proposals = {
    .name = "distribute_fpn_proposals",
    .inputs = {{"fpn_rois", .type = CR_FLOAT32, .rank = 2}, {"rois_num", .type = CR_INDICES, .optional = true}},
    .outputs = CR_ANY_OUTPUTS,
    .reference = distribute_reference,
};
