#include "load/kernel_orders.h"

#include "load/json.h"

/* Those of Paddle 3.2, which programs do not record. tests/load/tables_test.c checks every row. */
static const struct {
    const cr_op *op;
    const char *order;
} attribute_orders[] = {
    {&cr_op_conv2d, "strides, paddings, padding_algorithm=EXPLICIT, dilations, groups=1, data_format=NCHW"},
    {&cr_op_depthwise_conv2d, "strides, paddings, padding_algorithm=EXPLICIT, groups=1, dilations, data_format=NCHW"},
    {&cr_op_conv2d_transpose, "strides, paddings, output_padding=, output_size=, padding_algorithm=EXPLICIT, groups=1, "
                              "dilations, data_format=NCHW"},
    {&cr_op_depthwise_conv2d_transpose, "strides, paddings, output_padding=, output_size=, padding_algorithm=EXPLICIT, "
                                        "groups=1, dilations, data_format=NCHW"},
    {&cr_op_deformable_conv, "strides, paddings, dilations, deformable_groups, groups, im2col_step"},
    {&cr_op_pool2d, "kernel_size, strides, paddings, ceil_mode=0, exclusive=1, data_format=NCHW, pooling_type, "
                    "global_pooling=0, adaptive=0, padding_algorithm=EXPLICIT"},
    {&cr_op_matmul, "transpose_x=0, transpose_y=0"},
    {&cr_op_einsum, "equation"},
    {&cr_op_batch_norm,
     "is_test=1, momentum=0.9, epsilon, data_format=NCHW, use_global_stats=0, trainable_statistics=0"},
    {&cr_op_layer_norm, "epsilon, begin_norm_axis"},
    {&cr_op_group_norm, "epsilon, groups, data_format=NCHW"},
    {&cr_op_instance_norm, "epsilon"},
    {&cr_op_softmax, "axis=-1"},
    {&cr_op_log_softmax, "axis=-1"},
    {&cr_op_stack, "axis"},
    {&cr_op_unbind, "axis"},
    {&cr_op_flip, "axis"},
    {&cr_op_index_select, "axis"},
    {&cr_op_take_along_axis, "axis"},
    {&cr_op_unstack, "axis, num"},
    {&cr_op_gelu, "approximate=0"},
    {&cr_op_leaky_relu, "negative_slope"},
    {&cr_op_elu, "alpha"},
    {&cr_op_celu, "alpha"},
    {&cr_op_hardsigmoid, "slope, offset"},
    {&cr_op_hardtanh, "t_min, t_max"},
    {&cr_op_mish, "lambda"},
    {&cr_op_softplus, "beta=1, threshold=20"},
    {&cr_op_hardshrink, "threshold"},
    {&cr_op_softshrink, "threshold"},
    {&cr_op_selu, "scale, alpha"},
    {&cr_op_prelu, "data_format=NCHW, mode"},
    {&cr_op_scale, "scale, bias=0, bias_after_scale=1"},
    {&cr_op_clip, "min, max"},
    {&cr_op_pow, "y"},
    {&cr_op_cast, "dtype"},
    {&cr_op_round, "decimals=0"},
    {&cr_op_sum, "axis=, dtype=-1, keepdim=0"},
    {&cr_op_mean, "axis=, keepdim=0"},
    {&cr_op_max, "axis=, keepdim=0"},
    {&cr_op_min, "axis=, keepdim=0"},
    {&cr_op_prod, "axis=, keepdim=0, reduce_all=0"},
    {&cr_op_cumsum, "axis, flatten=0, exclusive=0, reverse=0"},
    {&cr_op_argmax, "axis, keepdims=0, flatten=0, dtype=-1"},
    {&cr_op_argmin, "axis, keepdims=0, flatten=0, dtype=-1"},
    {&cr_op_argsort, "axis, descending=0, stable=0"},
    {&cr_op_topk, "k, axis=-1, largest=1, sorted=1"},
    {&cr_op_reshape, "shape"},
    {&cr_op_expand, "shape"},
    {&cr_op_tile, "repeat_times"},
    {&cr_op_unsqueeze, "axis"},
    {&cr_op_concat, "axis"},
    {&cr_op_one_hot, "num_classes"},
    {&cr_op_squeeze, "axis="},
    {&cr_op_flatten, "start_axis, stop_axis"},
    {&cr_op_transpose, "perm"},
    {&cr_op_split, "sections, axis"},
    {&cr_op_gather, "axis=0"},
    {&cr_op_slice, "axes, starts, ends, infer_flags=, decrease_axis="},
    {&cr_op_strided_slice, "axes, starts, ends, strides"},
    {&cr_op_roll, "shifts, axis"},
    {&cr_op_pad, "paddings, pad_value=0"},
    {&cr_op_pad3d, "paddings, mode, pad_value=0, data_format"},
    {&cr_op_pixel_shuffle, "upscale_factor, data_format=NCHW"},
    {&cr_op_pixel_unshuffle, "downscale_factor, data_format=NCHW"},
    {&cr_op_channel_shuffle, "groups, data_format=NCHW"},
    {&cr_op_embedding, "padding_idx=-1"},
    {&cr_op_tril, "diagonal=0"},
    {&cr_op_triu, "diagonal=0"},
    {&cr_op_full, "shape, value, dtype"},
    {&cr_op_assign_value, "shape, dtype, values"},
    {&cr_op_full_like, "value, dtype=-1"},
    {&cr_op_nearest_interp,
     "data_format=NCHW, out_d=-1, out_h=-1, out_w=-1, scale=, interp_method, align_corners, align_mode=1"},
    {&cr_op_bilinear_interp,
     "data_format=NCHW, out_d=-1, out_h=-1, out_w=-1, scale=, interp_method, align_corners, align_mode=1"},
    {&cr_op_bicubic_interp,
     "data_format=NCHW, out_d=-1, out_h=-1, out_w=-1, scale=, interp_method, align_corners, align_mode=1"},
    {&cr_op_grid_sample, "mode, padding_mode, align_corners"},
    {&cr_op_roi_align, "pooled_height, pooled_width, spatial_scale, sampling_ratio, aligned=0"},
    {&cr_op_yolo_box,
     "anchors, class_num, conf_thresh, downsample_ratio, clip_bbox=1, scale_x_y=1, iou_aware=0, iou_aware_factor=0.5"},
    {&cr_op_multiclass_nms3,
     "score_threshold, nms_top_k, keep_top_k, nms_threshold, normalized=1, nms_eta=1, background_label"},
    {&cr_op_uniform, "shape, dtype, min, max, seed=0"},
    {&cr_op_gaussian, "shape, mean, std, seed=0, dtype"},
    {&cr_op_randint, "low, high, shape, dtype"},
};

const char *cr_builtin_attribute_order(const cr_op *op)
{
    for (size_t i = 0; i < CR_COUNT(attribute_orders); i++)
        if (attribute_orders[i].op == op)
            return attribute_orders[i].order;
    return NULL;
}

static cr_order_entry parse_entry(cr_arena *arena, const char *text, size_t length)
{
    char *name = cr_arena_text(arena, text, length), *equals = strchr(name, '=');
    if (equals)
        *equals = '\0';
    return (cr_order_entry){
        .name = name, .input = name[0] == '@' ? cr_parse_int(name + 1) : -1, .fallback = equals ? equals + 1 : NULL};
}

cr_order cr_parse_order(cr_arena *arena, const char *text)
{
    const char *const separators = ", ";
    cr_order order = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        CR_PUSH(arena, order.entries, order.count, parse_entry(arena, text, length));
        text += length;
    }
    return order;
}
