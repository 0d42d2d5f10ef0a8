/* The boxes that a detector starts from: a few at each pixel of a map. Each comes with four variances. */
#include "ops/op.h"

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

/* The image's pixels from one of the map's to the next, across and down. */
static void read_prior_steps(const cr_call *call, float step[2])
{
    step[0] = (float)cr_real(call, "step_w", 0);
    step[1] = (float)cr_real(call, "step_h", 0);
    const bool given = step[0] != 0 && step[1] != 0;
    for (int i = 0; i < 2 && !given; i++)
        step[i] = (float)call->in[1]->shape.dims[3 - i] / (float)call->in[0]->shape.dims[3 - i];
}

static cr_status prior_box_reference(cr_call *call)
{
    prior_sizes priors;
    CR_TRY(read_priors(call, &priors));
    const int64_t *map = call->in[0]->shape.dims, *image = call->in[1]->shape.dims;
    const double *variances = cr_attributes_list(call->attributes, "variances")->reals;
    float offset = (float)cr_real(call, "offset", 0.5), step[2];
    read_prior_steps(call, step);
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

static cr_status count_anchors(const cr_call *call, const char *sizes_name, const char *ratios_name, int64_t *count)
{
    const cr_attribute *sizes = cr_attributes_list(call->attributes, sizes_name),
                       *densities = cr_attributes_list(call->attributes, "densities");
    CR_REQUIRE(call, cr_attributes_list(call->attributes, "variances")->count == 4, "it needs four variances");
    const bool is_dense = cr_is(call->node, &cr_op_density_prior_box);
    CR_REQUIRE(call, !is_dense || densities->count == sizes->count, "it needs a density for each size");
    *count = 0;
    for (int64_t i = 0; i < sizes->count; i++)
        *count = cr_size_add(*count, is_dense ? cr_size_mul(densities->ints[i], densities->ints[i]) : 1);
    *count = cr_size_mul(*count, cr_attributes_list(call->attributes, ratios_name)->count);
    return CORACLE_OK;
}

static cr_status anchors_infer(cr_call *call)
{
    const bool is_dense = cr_is(call->node, &cr_op_density_prior_box);
    int64_t count;
    CR_TRY(count_anchors(call, is_dense ? "fixed_sizes" : "anchor_sizes", is_dense ? "fixed_ratios" : "aspect_ratios",
                         &count));
    cr_shape shape = CR_SHAPE(call->in[0]->shape.dims[2], call->in[0]->shape.dims[3], count, 4);
    if (cr_flag(call, "flatten_to_2d", false))
        shape = CR_SHAPE(cr_shape_product(&shape, 0, 3), 4);
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, &shape));
    return cr_output(call, 1, CORACLE_FLOAT32, &shape);
}

static void repeat_variances(const cr_call *call)
{
    const double *variances = cr_attributes_list(call->attributes, "variances")->reals;
    float *out = call->out[1]->data;
    for (int64_t i = 0; i < call->out[1]->count; i++)
        out[i] = (float)variances[i % 4];
}

/* Faster R-CNN's, in pixels. The first pixel's are worked out, and the others are those moved. */
static cr_status anchor_generator_reference(cr_call *call)
{
    const cr_attribute *sizes = cr_attributes_list(call->attributes, "anchor_sizes"),
                       *ratios = cr_attributes_list(call->attributes, "aspect_ratios");
    const cr_attribute *given = cr_attributes_list(call->attributes, "stride");
    const float stride[] = {given->count == 2 ? (float)given->reals[0] : 16,
                            given->count == 2 ? (float)given->reals[1] : 16};
    const int64_t *dims = call->in[0]->shape.dims, floats = 4 * sizes->count * ratios->count;
    float *anchors = call->out[0]->data;
    for (int64_t i = 0; i < floats / 4; i++) {
        const float ratio = (float)ratios->reals[i / sizes->count], size = (float)sizes->reals[i % sizes->count];
        const float width = roundf(sqrtf(stride[0] * stride[1] / ratio)), base[] = {width, roundf(width * ratio)};
        for (int axis = 0; axis < 2; axis++) {
            const float centre = (float)cr_real(call, "offset", 0.5) * (stride[axis] - 1),
                        half = (size / stride[axis] * base[axis] - 1) / 2;
            anchors[4 * i + axis] = centre - half;
            anchors[4 * i + 2 + axis] = centre + half;
        }
    }
    for (int64_t pixel = 1; pixel < dims[2] * dims[3]; pixel++) {
        const int64_t at[] = {pixel % dims[3], pixel / dims[3]};
        for (int64_t i = 0; i < floats; i++)
            anchors[pixel * floats + i] = anchors[i] + (float)at[i % 2] * stride[i % 2];
    }
    repeat_variances(call);
    return CORACLE_OK;
}

/* Writes a square of density x density boxes around a centre, as shares of the image, and returns where they end. */
static float *tile_densely(float *box, const float centre[2], const float size[2], const float image[2],
                           int64_t density, int64_t span)
{
    const int64_t shift = span / density;
    for (int64_t i = 0; i < density * density; i++, box += 4) {
        const int64_t place[] = {i % density, i / density};
        for (int axis = 0; axis < 2; axis++) {
            const float middle = centre[axis] - (float)span / 2 + (float)shift / 2 + (float)place[axis] * (float)shift;
            box[axis] = CR_MAX((middle - size[axis] / 2) / image[axis], 0);
            box[2 + axis] = CR_MIN((middle + size[axis] / 2) / image[axis], 1);
        }
    }
    return box;
}

static cr_status density_prior_box_reference(cr_call *call)
{
    const cr_attribute *sizes = cr_attributes_list(call->attributes, "fixed_sizes"),
                       *ratios = cr_attributes_list(call->attributes, "fixed_ratios");
    const int64_t *densities = cr_attributes_list(call->attributes, "densities")->ints, *map = call->in[0]->shape.dims;
    const float image[] = {(float)call->in[1]->shape.dims[3], (float)call->in[1]->shape.dims[2]},
                offset = (float)cr_real(call, "offset", 0.5);
    float step[2], *boxes = call->out[0]->data, *box = boxes;
    read_prior_steps(call, step);
    const int64_t span = cr_clamp(cr_truncate((step[0] + step[1]) / 2), 0, INT32_MAX);
    for (int64_t pixel = 0; pixel < map[2] * map[3]; pixel++) {
        const int64_t x = pixel % map[3], y = pixel / map[3];
        const float centre[] = {((float)x + offset) * step[0], ((float)y + offset) * step[1]};
        for (int64_t i = 0; i < sizes->count * ratios->count; i++) {
            const int64_t density = densities[i / ratios->count];
            const float size = (float)sizes->reals[i / ratios->count],
                        root = sqrtf((float)ratios->reals[i % ratios->count]);
            if (density > 0)
                box = tile_densely(box, centre, (const float[]){size * root, size / root}, image, density, span);
        }
    }
    const bool clip = cr_flag(call, "clip", true);
    for (float *edge = boxes; clip && edge < box; edge++)
        *edge = CR_MIN(CR_MAX(*edge, 0), 1);
    repeat_variances(call);
    return CORACLE_OK;
}

const cr_op cr_op_prior_box = {
    .name = "prior_box",
    .inputs = {{"input", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true},
               {"image", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true}},
    .outputs = 2,
    .honours = "min_sizes max_sizes aspect_ratios variances flip clip step_w step_h offset min_max_aspect_ratios_order",
    .infer = prior_box_infer,
    .reference = prior_box_reference,
};

const cr_op cr_op_anchor_generator = {
    .name = "anchor_generator",
    .inputs = {{"input", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true}},
    .outputs = 2,
    .honours = "anchor_sizes aspect_ratios variances stride offset",
    .internal = true,
    .infer = anchors_infer,
    .reference = anchor_generator_reference,
};

const cr_op cr_op_density_prior_box = {
    .name = "density_prior_box",
    .inputs = {{"input", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true},
               {"image", .type = CR_ANY_TYPE, .rank = 4, .shape_only = true}},
    .outputs = 2,
    .honours = "variances clip flatten_to_2d step_w step_h offset fixed_sizes fixed_ratios densities",
    .internal = true,
    .infer = anchors_infer,
    .reference = density_prior_box_reference,
};
