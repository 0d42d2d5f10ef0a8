#include "load/old_objections.h"

#include "load/objections.h"
#include "ops/words.h"

/* The versions that Paddle 3.3 writes, where they are not 0. Each one so far added attributes or inputs, and an older
 * file gets their defaults by lacking them. */
static const char newest_versions[] =
    "affine_grid=1 allclose=2 arg_max=1 arg_min=1 argsort=1 assign_value=1 clip=1 collect_fpn_proposals=1 "
    "conv2d=1 conv2d_transpose=2 conv3d=1 conv3d_transpose=1 cumprod=1 cumsum=1 depthwise_conv2d=1 "
    "depthwise_conv2d_transpose=1 dequantize=1 distribute_fpn_proposals=2 elementwise_add=1 elementwise_div=1 "
    "elementwise_floordiv=1 elementwise_max=1 elementwise_min=1 elementwise_mod=1 elementwise_mul=1 "
    "elementwise_pow=1 elementwise_sub=1 equal=1 expand_as_v2=1 fake_channel_wise_dequantize_max_abs=2 "
    "fake_channel_wise_quantize_abs_max=1 fill_constant=2 flip=1 gather=1 gaussian_random=1 generate_proposals=2 "
    "generate_proposals_v2=1 greater_equal=1 greater_than=1 grid_sampler=1 hard_shrink=1 histogram=1 "
    "instance_norm=1 kldiv_loss=1 leaky_relu=1 less_equal=1 less_than=1 linspace=1 lookup_table=1 "
    "lookup_table_v2=1 matmul=1 matrix_nms=1 max_pool2d_with_index=1 max_pool3d_with_index=1 mish=1 "
    "moving_average_abs_max_scale=2 not_equal=1 p_norm=1 pixel_shuffle=1 print=1 quantize=2 requantize=1 "
    "roi_align=3 roi_pool=2 roll=2 round=1 set_value=4 softmax_with_cross_entropy=1 softplus=1 thresholded_relu=1 "
    "trace=1 unique=1 unique_consecutive=1 yolo_box=1";

/* These count only for tensors of levels, where old_onednn.c follows them or refuses the operator. */
static const char int8_attributes[] = "Scale_* scale_x scale_y scale_out force_fp32_output";
/* Paddle's plain kernels never look at these. */
static const char onednn_attributes[] = "fuse_* fused_* activation_*";
/* Defaults that are not zero, and a layout on operators that have none. */
static const char old_bookkeeping[] = "fuse_activation_scale activation_scale data_format x_data_format y_data_format";

static const char *object_to_version(cr_loader *loader, const char *type)
{
    const uint64_t *version = cr_names_get(&loader->operator_versions, type);
    if (!version || *version == 0)
        return NULL;
    const cr_word known = cr_find_word(newest_versions, type);
    const uint64_t newest = known.found ? (uint64_t)(known.values[0] - '0') : 0;
    if (*version <= newest)
        return NULL;
    return cr_arena_printf(&loader->temporary,
                           "its version %" PRIu64 " is newer than version %" PRIu64 " of Paddle 3.3", *version, newest);
}

const char *cr_new_attribute_name(const cr_translation *row, const char *name)
{
    for (const cr_attribute_edit *edit = row->edits; edit && edit->name; edit++)
        if (edit->old_name && cr_equal(edit->old_name, name))
            return edit->name;
    return cr_equal(name, "data_layout") ? "data_format" : name;
}

static const char *object_to_old_attribute(cr_loader *loader, const cr_old_operator *old, const cr_translation *row,
                                           const cr_attribute *attribute)
{
    const char *name = cr_new_attribute_name(row, attribute->name);
    if (cr_has_word(int8_attributes, name) || (!old->uses_onednn && cr_has_word(onednn_attributes, name)))
        return NULL;
    if (cr_has_word(old_bookkeeping, name) && !cr_has_word(row->op->honours, name))
        return NULL;
    return cr_object_to_attribute(loader, attribute, name, row->op, (cr_known_names){row->honours, row->ignores});
}

static bool row_knows_slot(const cr_translation *row, const char *name)
{
    cr_slot_choice choice;
    for (const char *words = row->inputs; cr_read_slot_choice(&words, &choice);)
        if (strlen(name) == choice.length && memcmp(name, choice.name, choice.length) == 0)
            return true;
    return cr_has_word(row->honours, name) || cr_has_word(row->ignores, name);
}

const char *cr_object_to_old_operator(cr_loader *loader, const cr_old_operator *old, const cr_translation *row)
{
    const char *objection = object_to_version(loader, old->type);
    for (const cr_attribute *a = old->attributes.first; a && !objection; a = a->next)
        objection = object_to_old_attribute(loader, old, row, a);
    for (const cr_slot *slot = old->inputs; slot && !objection; slot = slot->next)
        if (slot->count > 0 && !row_knows_slot(row, slot->name))
            objection = cr_arena_printf(&loader->temporary, "input %s is not implemented", slot->name);
    return objection;
}
