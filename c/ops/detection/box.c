/* Coding, clipping and comparing boxes. */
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
    CR_TRY(cr_choice(call, "code_type", &decodes));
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

/* Each image's info is its height, its width, and the zoom by which it was resized to those. */
static cr_status box_clip_reference(cr_call *call)
{
    cr_groups images;
    CR_TRY(cr_groups_of(call, call->in[0], NULL, &images));
    CR_REQUIRE(call, cr_last_dim(call->in[0]) % 4 == 0 && call->in[1]->count == 3 * images.count,
               "it needs boxes of four coordinates, and three numbers for each image");
    const float *boxes = call->in[0]->data, *info = call->in[1]->data;
    float *out = call->out[0]->data;
    for (int64_t image = 0, at = 0; image < images.count; image++, info += 3) {
        const float last[] = {roundf(info[1] / info[2]) - 1, roundf(info[0] / info[2]) - 1};
        for (const int64_t end = at + cr_group_size(&images, image) * (call->in[0]->count / images.rows); at < end;
             at++)
            out[at] = CR_MAX(CR_MIN(boxes[at], last[at % 2]), 0);
    }
    return CORACLE_OK;
}

static cr_status iou_similarity_infer(cr_call *call)
{
    CR_REQUIRE(call, cr_last_dim(call->in[0]) == 4 && cr_last_dim(call->in[1]) == 4, "a box needs four coordinates");
    return cr_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(call->in[0]->shape.dims[0], call->in[1]->shape.dims[0]));
}

static cr_status iou_similarity_reference(cr_call *call)
{
    const float *rows = call->in[0]->data, *columns = call->in[1]->data,
                pixel = cr_flag(call, "box_normalized", true) ? 0.0f : 1.0f;
    float *out = call->out[0]->data;
    for (const float *a = rows; a < rows + call->in[0]->count; a += 4) {
        for (const float *b = columns; b < columns + call->in[1]->count; b += 4) {
            const float width = CR_MIN(a[2], b[2]) - CR_MAX(a[0], b[0]) + pixel,
                        height = CR_MIN(a[3], b[3]) - CR_MAX(a[1], b[1]) + pixel;
            const float shared = CR_MAX(width, 0) * CR_MAX(height, 0);
            *out++ = shared / (cr_box_area(a, pixel) + cr_box_area(b, pixel) - shared + 1e-10f);
        }
    }
    return CORACLE_OK;
}

enum { ASSIGN_PRIORS, ASSIGN_VARIANCES, ASSIGN_DELTAS, ASSIGN_SCORES };

static cr_status decode_and_assign_infer(cr_call *call)
{
    const cr_shape *deltas = &call->in[ASSIGN_DELTAS]->shape, *scores = &call->in[ASSIGN_SCORES]->shape;
    CR_REQUIRE(call,
               call->in[ASSIGN_PRIORS]->count == 4 * scores->dims[0] && call->in[ASSIGN_VARIANCES]->count >= 4 &&
                   cr_shape_equal(deltas, &CR_SHAPE(scores->dims[0], 4 * scores->dims[1])),
               "it needs a prior for each row of scores, and four deltas for each score");
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, deltas));
    return cr_output(call, 1, CORACLE_FLOAT32, &CR_SHAPE(scores->dims[0], 4));
}

/* Cascade R-CNN's step: each prior's box for every class, and then the box of its best class but the background. */
static cr_status decode_and_assign_reference(cr_call *call)
{
    const int64_t classes = cr_last_dim(call->in[ASSIGN_SCORES]);
    const float *deltas = call->in[ASSIGN_DELTAS]->data, *scores = call->in[ASSIGN_SCORES]->data;
    const float most = (float)cr_real(call, "box_clip", 4.135);
    float *boxes = call->out[0]->data;
    for (int64_t row = 0; row < call->out[1]->shape.dims[0]; row++) {
        const float *prior = (const float *)call->in[ASSIGN_PRIORS]->data + 4 * row, *best = prior;
        float best_score = -1;
        for (int64_t i = row * classes; i < (row + 1) * classes; i++) {
            cr_box_decode(boxes + 4 * i, prior, deltas + 4 * i, call->in[ASSIGN_VARIANCES]->data, 1, most);
            if (i > row * classes && scores[i] > best_score) {
                best_score = scores[i];
                best = boxes + 4 * i;
            }
        }
        memcpy((float *)call->out[1]->data + 4 * row, best, 4 * sizeof *best);
    }
    return CORACLE_OK;
}

/* EAST's offsets from each pixel, in alternate planes for x and y, become coordinates in a picture four times as large.
 */
static cr_status polygon_transform_reference(cr_call *call)
{
    const int64_t *dims = call->in[0]->shape.dims;
    const float *offsets = call->in[0]->data;
    float *out = call->out[0]->data;
    for (int64_t plane = 0; plane < dims[0] * dims[1]; plane++)
        for (int64_t y = 0; y < dims[2]; y++)
            for (int64_t x = 0; x < dims[3]; x++)
                *out++ = 4 * (float)(plane % 2 == 0 ? x : y) - *offsets++;
    return CORACLE_OK;
}

const cr_op cr_op_box_coder = {
    .name = "box_coder",
    .inputs = {{"prior_box", .type = CR_FLOAT32, .rank = 2},
               {"prior_box_var", .type = CR_FLOAT32, .optional = true},
               {"target_box", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "code_type=encode_center_size|decode_center_size box_normalized axis variance",
    .infer = box_coder_infer,
    .reference = box_coder_reference,
};

const cr_op cr_op_yolo_box = {
    .name = "yolo_box",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 4}, {"img_size", .type = CR_ANY_TYPE}},
    .outputs = 2,
    .honours = "anchors class_num conf_thresh downsample_ratio clip_bbox scale_x_y iou_aware iou_aware_factor",
    .infer = yolo_box_infer,
    .reference = yolo_box_reference,
};

const cr_op cr_op_box_clip = {
    .name = "box_clip",
    .inputs = {{"input", .type = CR_FLOAT32}, {"im_info", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = cr_infer_same,
    .reference = box_clip_reference,
};

const cr_op cr_op_iou_similarity = {
    .name = "iou_similarity",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 2}, {"y", .type = CR_FLOAT32, .rank = 2}},
    .outputs = 1,
    .honours = "box_normalized",
    .internal = true,
    .infer = iou_similarity_infer,
    .reference = iou_similarity_reference,
};

const cr_op cr_op_box_decoder_and_assign = {
    .name = "box_decoder_and_assign",
    .inputs = {{"prior_box", .type = CR_FLOAT32},
               {"prior_box_var", .type = CR_FLOAT32},
               {"target_box", .type = CR_FLOAT32},
               {"box_score", .type = CR_FLOAT32, .rank = 2}},
    .outputs = 2,
    .honours = "box_clip",
    .internal = true,
    .infer = decode_and_assign_infer,
    .reference = decode_and_assign_reference,
};

const cr_op cr_op_polygon_box_transform = {
    .name = "polygon_box_transform",
    .inputs = {{"input", .type = CR_FLOAT32, .rank = 4}},
    .outputs = 1,
    .internal = true,
    .infer = cr_infer_same,
    .reference = polygon_transform_reference,
};
