/* Dealing boxes out to the levels of a feature pyramid, and gathering the best from them. */
#include "ops/detection/box.h"
#include "ops/groups.h"
#include "ops/math/ranking.h"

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

/* A proposal of some level. */
typedef struct {
    int64_t image;
    const float *box;
} proposal;

/* The inputs are each level's boxes, then their scores, and then perhaps their counts for every image. */
static cr_status list_proposals(const cr_call *call, int levels, proposal *all, cr_ranked *order, int64_t *image_count)
{
    int64_t count = 0;
    for (int level = 0; level < levels; level++) {
        const cr_tensor *boxes = call->in[level], *scores = call->in[levels + level];
        cr_groups images;
        CR_TRY(cr_groups_of(call, scores, call->in_count == 3 * levels ? call->in[2 * levels + level] : NULL, &images));
        CR_REQUIRE(call,
                   boxes->dtype == CORACLE_FLOAT32 && boxes->count == 4 * images.rows && scores->count == images.rows,
                   "it needs a box for each score");
        *image_count = CR_MAX(*image_count, images.count);
        for (int64_t image = 0, row = 0; image < images.count; image++) {
            for (const int64_t end = row + cr_group_size(&images, image); row < end; row++, count++) {
                all[count] = (proposal){image, (const float *)boxes->data + 4 * row};
                order[count] = (cr_ranked){cr_element_key(scores, row), count};
            }
        }
    }
    return CORACLE_OK;
}

/* The best of the whole batch, listed by image, and each image's count. */
static cr_status collect_reference(cr_call *call)
{
    const int levels = (int)cr_clamp(cr_int(call, "levels", 0), 0, call->in_count / 2);
    int64_t total = 0, most_images = 1, images = 0;
    for (int i = 0; i < call->in_count; i++) {
        CR_REQUIRE(call, call->in[i] || i >= 2 * levels, "input %d is missing", i);
        if (!call->in[i])
            continue;
        const cr_lod lod = call->in[i]->lod;
        total += i >= levels && i < 2 * levels ? call->in[i]->count : 0;
        most_images = CR_MAX(most_images, i >= 2 * levels ? call->in[i]->count
                                          : lod.count     ? (int64_t)lod.levels[lod.count - 1].count
                                                          : 1);
    }
    cr_ranked *order;
    CR_TRY(cr_scratch(call,
                      cr_size_add(cr_size_mul(total, 2 * sizeof *order + sizeof(proposal)),
                                  cr_size_mul(most_images + 1, sizeof(size_t))),
                      1, &order));
    cr_ranked *by_image = order + total;
    proposal *all = (proposal *)(by_image + total);
    CR_TRY(list_proposals(call, levels, all, order, &images));
    const int64_t kept = cr_rank_best(order, total, CR_MAX(cr_int(call, "post_nms_topN", 0), 0));
    for (int64_t i = 0; i < kept; i++)
        by_image[i] = (cr_ranked){-all[order[i].index].image, i};
    cr_rank_best(by_image, kept, -1);

    CR_TRY(cr_allocate_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(kept, 4)));
    CR_TRY(cr_allocate_output(call, 1, CORACLE_INT32, &CR_SHAPE(images)));
    size_t *offsets = (size_t *)(all + total);
    offsets[0] = 0;
    for (int64_t image = 0, row = 0; image < images; image++) {
        for (; row < kept && by_image[row].key == -image; row++)
            memcpy((float *)call->out[0]->data + 4 * row, all[order[by_image[row].index].index].box, 4 * sizeof(float));
        offsets[image + 1] = (size_t)row;
        cr_set_int(call->out[1], image, row - (int64_t)offsets[image]);
    }
    return cr_set_output_lod(call, 0, (cr_lod){&(coracle_lod_level){offsets, (size_t)images + 1}, 1});
}

const cr_op cr_op_distribute_fpn_proposals = {
    .name = "distribute_fpn_proposals",
    .inputs = {{"fpn_rois", .type = CR_FLOAT32, .rank = 2}, {"rois_num", .type = CR_INDICES, .optional = true}},
    .outputs = CR_ANY_OUTPUTS,
    .honours = "min_level max_level refer_level refer_scale pixel_offset",
    .reference = distribute_reference,
};

const cr_op cr_op_collect_fpn_proposals = {
    .name = "collect_fpn_proposals",
    .inputs = {{"levels", .type = CR_ANY_TYPE, .optional = true, .list = true}},
    .outputs = 2,
    .honours = "post_nms_topN",
    .internal = true,
    .reference = collect_reference,
};
