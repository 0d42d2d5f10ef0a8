/* Non-maximum suppression. Each operator gathers the survivors of every image, and only then knows its outputs' sizes.
 */
#include "ops/detection/box.h"
#include "ops/detection/polygon.h"
#include "ops/expansion.h"
#include "ops/groups.h"
#include "ops/math/ranking.h"

typedef struct {
    float label, score, box[4]; /* of a polygon, the box around it */
    int64_t index;
} detection;

/* What the indices of detections point into. A box has two corners. */
typedef struct {
    const float *coordinates;
    int corners;
    float pixel;
} outlines;

static outlines outlines_of(const cr_call *call)
{
    return (outlines){call->in[0]->data, (int)(cr_last_dim(call->in[0]) / 2),
                      cr_flag(call, "normalized", true) ? 0.0f : 1.0f};
}

static float overlap_of(outlines o, const detection *a, const detection *b)
{
    const float of_boxes = cr_box_overlap(a->box, b->box, o.pixel);
    if (o.corners <= 2 || of_boxes == 0)
        return of_boxes;
    return cr_polygon_overlap(o.coordinates + 2 * a->index * o.corners, o.coordinates + 2 * b->index * o.corners,
                              o.corners);
}

typedef struct {
    cr_ranked *order; /* room for one image's candidates */
    detection *found; /* the same */
    detection *kept;  /* of all images */
    size_t *offsets;  /* into `kept`, for each image and the end */
    float *worst;     /* room for one class's candidates */
    int64_t images, count;
} survivors;

static cr_status begin_survivors(cr_call *call, int64_t images, int64_t candidates, int64_t most_kept, survivors *s)
{
    int64_t kept = cr_size_mul(images, most_kept < 0 ? candidates : CR_MIN(most_kept, candidates));
    int64_t bytes = cr_size_mul(candidates, sizeof(cr_ranked) + sizeof(detection) + sizeof(float));
    bytes =
        cr_size_add(bytes, cr_size_add(cr_size_mul(kept, sizeof(detection)), cr_size_mul(images + 1, sizeof(size_t))));
    *s = (survivors){.images = images};
    CR_TRY(cr_scratch(call, bytes, 1, &s->order));
    s->found = (detection *)(s->order + candidates);
    s->kept = s->found + candidates;
    s->offsets = (size_t *)(s->kept + kept);
    s->worst = (float *)(s->offsets + images + 1);
    s->offsets[0] = 0;
    return CORACLE_OK;
}

/* Outputs: rows of a label, a score and an outline, with a column of indices; or for proposals rows of a box, with a
 * column of scores. Then each image's count. */
static cr_status write_survivors(cr_call *call, const survivors *s)
{
    const bool are_proposals = cr_is(call->node, &cr_op_generate_proposals);
    const int64_t width = are_proposals ? 4 : 2 + cr_last_dim(call->in[0]);
    CR_TRY(cr_allocate_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(s->count, width)));
    CR_TRY(cr_allocate_output(call, 1, are_proposals ? CORACLE_FLOAT32 : CORACLE_INT32, &CR_SHAPE(s->count, 1)));
    CR_TRY(cr_allocate_output(call, 2, CORACLE_INT32, &CR_SHAPE(s->images)));
    for (int64_t i = 0; i < s->count; i++) {
        const detection *d = &s->kept[i];
        float *row = (float *)call->out[0]->data + i * width;
        cr_set_real(call->out[1], i, are_proposals ? (double)d->score : (double)d->index);
        if (are_proposals) {
            memcpy(row, d->box, sizeof d->box);
        } else {
            row[0] = d->label;
            row[1] = d->score;
            cr_copy_elements(call->out[0], i * width + 2, call->in[0], d->index * (width - 2), width - 2);
        }
    }
    for (int64_t i = 0; i < s->images; i++)
        cr_set_int(call->out[2], i, (int64_t)(s->offsets[i + 1] - s->offsets[i]));
    const cr_lod by_image = {&(coracle_lod_level){s->offsets, (size_t)s->images + 1}, 1};
    if (cr_flag(call, "column_has_lod", false))
        CR_TRY(cr_set_output_lod(call, 1, by_image));
    return cr_set_output_lod(call, 0, by_image);
}

/* Keeps, in order, the candidates that overlap no earlier survivor by too much. Returns how many. */
static int64_t suppress_greedily(detection *candidates, int64_t count, float threshold, float eta, outlines o,
                                 int64_t most)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < count && kept != most; i++) {
        int64_t j = 0;
        while (j < kept && overlap_of(o, &candidates[i], &candidates[j]) <= threshold)
            j++;
        if (j < kept)
            continue;
        candidates[kept++] = candidates[i];
        threshold *= eta < 1 && threshold > 0.5f ? eta : 1;
    }
    return kept;
}

/* Lowers each score by its overlap with better boxes, and keeps those still above post_threshold. */
static int64_t suppress_softly(const cr_call *call, detection *candidates, int64_t count, float *worst, outlines o)
{
    bool gaussian = cr_flag(call, "use_gaussian", false);
    float sigma = (float)cr_real(call, "gaussian_sigma", 2), least = (float)cr_real(call, "post_threshold", 0);
    for (int64_t i = 0; i < count; i++) {
        float decay = 1;
        worst[i] = 0;
        for (int64_t j = 0; j < i; j++) {
            float overlap = overlap_of(o, &candidates[i], &candidates[j]);
            float factor =
                gaussian ? expf((worst[j] * worst[j] - overlap * overlap) * sigma) : (1 - overlap) / (1 - worst[j]);
            worst[i] = CR_MAX(overlap, worst[i]);
            decay = CR_MIN(factor, decay);
        }
        candidates[i].score *= decay;
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (candidates[i].score > least)
            candidates[kept++] = candidates[i];
    return kept;
}

/* One image's scores and boxes. Either all classes share the boxes, or each box has a version for every class. */
typedef struct {
    int64_t first, boxes, classes;
    bool shared;
} scored_boxes;

static int64_t rank_class(const cr_call *call, const scored_boxes *image, int64_t label, int64_t wanted,
                          cr_ranked *order, detection *out)
{
    const float *scores =
        (const float *)call->in[1]->data + image->first * image->classes + label * (image->shared ? image->boxes : 1);
    float threshold = (float)cr_real(call, "score_threshold", 0);
    int64_t stride = image->shared ? 1 : image->classes, count = 0;
    for (int64_t i = 0; i < image->boxes; i++)
        if (scores[i * stride] > threshold)
            order[count++] = (cr_ranked){cr_rank_key(scores[i * stride]), i};
    count = cr_rank_best(order, count, wanted);
    const outlines o = outlines_of(call);
    for (int64_t i = 0; i < count; i++) {
        int64_t index = (image->first + order[i].index) * stride + (image->shared ? 0 : label);
        out[i] = (detection){(float)label, scores[order[i].index * stride], .index = index};
        if (o.corners == 2)
            memcpy(out[i].box, o.coordinates + 4 * index, sizeof out[i].box);
        else
            cr_polygon_bounds(o.coordinates + 2 * index * o.corners, o.corners, out[i].box);
    }
    return count;
}

/* Returns how many of the class's boxes survive. A greedy search ends once it has `most`, so it first tries whether the
 * best few candidates give that many, which saves ranking the rest. */
static int64_t detect_class(const cr_call *call, const scored_boxes *image, int64_t label, const survivors *s,
                            detection *out)
{
    const outlines o = outlines_of(call);
    const int64_t most = cr_int(call, "keep_top_k", -1), all = cr_int(call, "nms_top_k", -1);
    if (cr_is(call->node, &cr_op_matrix_nms))
        return suppress_softly(call, out, rank_class(call, image, label, all, s->order, out), s->worst, o);
    const int64_t few = cr_size_mul(most, 2);
    for (int64_t wanted = all < 0 || few < all ? few : all;; wanted = all) {
        int64_t count = rank_class(call, image, label, wanted, s->order, out);
        int64_t kept = suppress_greedily(out, count, (float)cr_real(call, "nms_threshold", 0.3),
                                         (float)cr_real(call, "nms_eta", 1), o, most);
        if (kept == most || count < wanted || wanted == all)
            return kept;
    }
}

static void detect_in_image(const cr_call *call, const scored_boxes *image, survivors *s)
{
    bool soft = cr_is(call->node, &cr_op_matrix_nms);
    int64_t found = 0, most = cr_int(call, "keep_top_k", -1), background = cr_int(call, "background_label", 0);
    for (int64_t label = 0; label < image->classes; label++)
        found += label == background ? 0 : detect_class(call, image, label, s, s->found + found);
    for (int64_t i = 0; i < found; i++)
        s->order[i] = (cr_ranked){cr_rank_key(s->found[i].score), i};
    found = cr_rank_best(s->order, found, most);
    /* The best are listed by score if soft; else by class, and within it by score or, with unshared boxes, by box. */
    for (int64_t i = 0; i < found && !soft; i++) {
        const detection *d = &s->found[s->order[i].index];
        const int64_t label = d->index % image->classes, box = d->index / image->classes;
        s->order[i].key = image->shared ? 0 : -(label * (image->first + image->boxes) + box);
    }
    if (!soft)
        cr_rank_best(s->order, found, -1);
    for (int64_t i = 0; i < found; i++)
        s->kept[s->count++] = s->found[s->order[i].index];
}

static bool is_outline_width(int64_t coordinates)
{
    return coordinates == 4 || (coordinates % 8 == 0 && coordinates >= 8 && coordinates <= 32);
}

static cr_status refuse_other_outlines(cr_expansion *e)
{
    const int64_t coordinates = e->in[0]->shape.rank == 3 ? e->in[0]->shape.dims[2] : -1;
    CR_REFUSE_UNLESS(e, coordinates <= 0 || is_outline_width(coordinates),
                     "boxes of %" PRId64 " coordinates are not implemented", coordinates);
    return CORACLE_OK;
}

/* The boxes are in order of merit already. It gives the indices of those that survive. */
static cr_status plain_nms_reference(cr_call *call)
{
    CR_REQUIRE(call, cr_last_dim(call->in[0]) == 4, "a box needs four coordinates");
    const outlines o = outlines_of(call);
    int64_t count = call->in[0]->shape.dims[0];
    detection *candidates;
    CR_TRY(cr_scratch(call, count, sizeof *candidates, &candidates));
    for (int64_t i = 0; i < count; i++) {
        candidates[i].index = i;
        memcpy(candidates[i].box, o.coordinates + 4 * i, sizeof candidates[i].box);
    }
    count = suppress_greedily(candidates, count, (float)cr_real(call, "threshold", 1), 1, o, -1);
    CR_TRY(cr_allocate_output(call, 0, CORACLE_INT64, &CR_SHAPE(count)));
    for (int64_t i = 0; i < count; i++)
        cr_set_int(call->out[0], i, candidates[i].index);
    return CORACLE_OK;
}

static cr_status nms_reference(cr_call *call)
{
    const cr_shape *boxes = &call->in[0]->shape, *scores = &call->in[1]->shape;
    scored_boxes image = {.classes = scores->dims[1], .shared = scores->rank == 3};
    cr_groups images = {.count = boxes->dims[0], .rows = boxes->dims[1]};
    CR_REQUIRE(call,
               (scores->rank == 3 || scores->rank == 2) && boxes->dims[0] == scores->dims[0] &&
                   boxes->dims[1] == scores->dims[scores->rank - 1],
               "the boxes do not fit the scores");
    CR_REQUIRE(call, is_outline_width(boxes->dims[2]), "a box needs 4 coordinates, and a polygon 8, 16, 24 or 32");
    if (!image.shared)
        CR_TRY(cr_groups_of(call, call->in[0], call->in_count > 2 ? call->in[2] : NULL, &images));
    survivors s;
    CR_TRY(begin_survivors(call, images.count, images.rows * image.classes, cr_int(call, "keep_top_k", -1), &s));
    for (int64_t i = 0; i < images.count; i++, image.first += image.boxes) {
        image.boxes = cr_group_size(&images, i);
        detect_in_image(call, &image, &s);
        s.offsets[i + 1] = (size_t)s.count;
    }
    CR_TRY(write_survivors(call, &s));
    if (s.count > 0 || !cr_flag(call, "marks_no_detections", false))
        return CORACLE_OK;
    CR_TRY(cr_allocate_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(1, 1))); /* the first version's way */
    cr_fill(call->out[0], -1);
    return cr_set_output_lod(call, 0, (cr_lod){&(coracle_lod_level){(const size_t[]){0, 1}, 2}, 1});
}

enum { PROPOSAL_SCORES, PROPOSAL_DELTAS, PROPOSAL_IMAGE_SIZE, PROPOSAL_ANCHORS, PROPOSAL_VARIANCES };

/* Decodes an image's best anchors, and returns how many of them are large enough. */
static int64_t propose_boxes(const cr_call *call, int64_t image, survivors *s)
{
    const int64_t *dims = call->in[PROPOSAL_SCORES]->shape.dims, plane = dims[2] * dims[3], total = dims[1] * plane;
    const float *scores = (const float *)call->in[PROPOSAL_SCORES]->data + image * total;
    const float *deltas = (const float *)call->in[PROPOSAL_DELTAS]->data + image * total * 4;
    const float *size =
        (const float *)call->in[PROPOSAL_IMAGE_SIZE]->data + image * cr_last_dim(call->in[PROPOSAL_IMAGE_SIZE]);
    float pixel = cr_flag(call, "pixel_offset", true), least = fmaxf((float)cr_real(call, "min_size", 0), 1);
    /* The first version measures boxes in the picture as it was before it was resized. */
    const float zoom =
        cr_flag(call, "sizes_have_zoom", false) && cr_last_dim(call->in[PROPOSAL_IMAGE_SIZE]) > 2 ? size[2] : 1;
    for (int64_t i = 0; i < total; i++)
        s->order[i] = (cr_ranked){cr_rank_key(scores[i % dims[1] * plane + i / dims[1]]), i};
    int64_t most = cr_int(call, "pre_nms_top_n", 0), count = cr_rank_best(s->order, total, most > 0 ? most : -1),
            kept = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t index = s->order[i].index, anchor = index % dims[1], at = index / dims[1];
        const float *d = deltas + 4 * anchor * plane + at, delta[] = {d[0], d[plane], d[2 * plane], d[3 * plane]};
        float *box = s->found[kept].box;
        s->found[kept].score = scores[anchor * plane + at];
        cr_box_decode(box, (const float *)call->in[PROPOSAL_ANCHORS]->data + 4 * index, delta,
                      (const float *)call->in[PROPOSAL_VARIANCES]->data + 4 * index, pixel, logf(1000.0f / 16));
        for (int j = 0; j < 4; j++)
            box[j] = fmaxf(fminf(box[j], size[1 - j % 2] - pixel), 0);
        kept += (box[2] - box[0]) / zoom + pixel >= least && (box[3] - box[1]) / zoom + pixel >= least;
    }
    return kept;
}

static cr_status generate_proposals_reference(cr_call *call)
{
    const cr_tensor *scores = call->in[PROPOSAL_SCORES], *sizes = call->in[PROPOSAL_IMAGE_SIZE];
    int64_t images = scores->shape.dims[0], total = cr_shape_product(&scores->shape, 1, 4),
            most = cr_int(call, "post_nms_top_n", 0);
    CR_REQUIRE(call,
               call->in[PROPOSAL_DELTAS]->count == 4 * scores->count &&
                   call->in[PROPOSAL_ANCHORS]->count == 4 * total && call->in[PROPOSAL_VARIANCES]->count == 4 * total,
               "it needs four deltas, anchor edges and variances for each score");
    CR_REQUIRE(call, sizes->shape.dims[0] == images && sizes->shape.dims[1] >= 2,
               "it needs a height and a width for each image");
    float threshold = (float)cr_real(call, "nms_thresh", 0.5);
    survivors s;
    CR_TRY(begin_survivors(call, images, total + 1, -1, &s));
    for (int64_t image = 0; image < images; image++) {
        int64_t count = propose_boxes(call, image, &s);
        if (threshold > 0)
            count = suppress_greedily(s.found, count, threshold, (float)cr_real(call, "eta", 1),
                                      (outlines){.corners = 2, .pixel = cr_flag(call, "pixel_offset", true)},
                                      most > 0 ? most : -1);
        if (count == 0)
            s.found[count++] = (detection){0};
        memcpy(s.kept + s.count, s.found, (size_t)count * sizeof *s.found);
        s.count += count;
        s.offsets[image + 1] = (size_t)s.count;
    }
    return write_survivors(call, &s);
}

const cr_op cr_op_multiclass_nms3 = {
    .name = "multiclass_nms3",
    .inputs = {{"bboxes", .type = CR_FLOAT32, .rank = 3},
               {"scores", .type = CR_FLOAT32},
               {"rois_num", .type = CR_INDICES, .optional = true}},
    .outputs = 3,
    .honours = "score_threshold nms_top_k keep_top_k nms_threshold normalized nms_eta background_label",
    .expand = refuse_other_outlines,
    .reference = nms_reference,
};

const cr_op cr_op_matrix_nms = {
    .name = "matrix_nms",
    .inputs = {{"bboxes", .type = CR_FLOAT32, .rank = 3}, {"scores", .type = CR_FLOAT32, .rank = 3}},
    .outputs = 3,
    .honours =
        "score_threshold nms_top_k keep_top_k post_threshold use_gaussian gaussian_sigma background_label normalized",
    .expand = refuse_other_outlines,
    .reference = nms_reference,
};

const cr_op cr_op_generate_proposals = {
    .name = "generate_proposals",
    .inputs = {{"scores", .type = CR_FLOAT32, .rank = 4},
               {"bbox_deltas", .type = CR_FLOAT32, .rank = 4},
               {"im_shape", .type = CR_FLOAT32, .rank = 2},
               {"anchors", .type = CR_FLOAT32},
               {"variances", .type = CR_FLOAT32}},
    .outputs = 3,
    .honours = "pre_nms_top_n post_nms_top_n nms_thresh min_size eta pixel_offset",
    .reference = generate_proposals_reference,
};

const cr_op cr_op_nms = {
    .name = "nms",
    .inputs = {{"x", .type = CR_FLOAT32, .rank = 2}},
    .outputs = 1,
    .honours = "threshold",
    .reference = plain_nms_reference,
};
