/* The operators of Paddle 1.x and 2.x: what each is called now, and what else must change. old_names.h explains a row.
 */
#include "load/old_names.h"

/* clang-format off */
#define SAME(name, ...) {.old_name = #name, .op = &cr_op_##name, .inputs = __VA_ARGS__}
#define RENAMED(old, name, ...) {.old_name = old, .op = &cr_op_##name, .inputs = __VA_ARGS__}

#define EDITS(...) .edits = (const cr_attribute_edit[]){__VA_ARGS__, {0}}
#define RENAME(old, new) {.name = new, .old_name = old}
#define SET(attribute, number) {.name = attribute, .value = number}
/* clang-format on */

#define BROADCAST(old, name) RENAMED(old, name, "X Y", .adjust = cr_align_at_axis)
#define REDUCED(old, name)                                                                                             \
    RENAMED(old, name, "X dim+",                                                                                       \
            EDITS(RENAME("dim", "axis"), RENAME("keep_dim", "keepdim"), RENAME("out_dtype", "dtype")))
#define RESIZE_SLOTS "X OutSize SizeTensor* Scale"
#define STARTS_ENDS "Input StartsTensor|StartsTensorList+ EndsTensor|EndsTensorList+"

/* An elementwise operator of one or two tensors that kept its name needs no row. */
static const cr_translation translations[] = {
    SAME(conv2d, "Input Filter", .outputs = "Output"),
    SAME(depthwise_conv2d, "Input Filter", .outputs = "Output"),
    SAME(conv2d_transpose, "Input Filter output_size+", .outputs = "Output"),
    SAME(depthwise_conv2d_transpose, "Input Filter output_size+", .outputs = "Output"),
    SAME(deformable_conv, "Input Offset Filter Mask", .outputs = "Output"),
    RENAMED("deformable_conv_v1", deformable_conv, "Input Offset Filter", .outputs = "Output"),
    SAME(pool2d, "X ksize+", EDITS(RENAME("ksize", "kernel_size"))),
    SAME(max_pool2d_with_index, "X", EDITS(RENAME("ksize", "kernel_size"))),

    RENAMED("matmul_v2", matmul, "X Y", EDITS(RENAME("trans_x", "transpose_x"), RENAME("trans_y", "transpose_y"))),
    SAME(matmul, "X Y", EDITS(RENAME("transpose_X", "transpose_x"), RENAME("transpose_Y", "transpose_y")),
         .adjust = cr_scale_by_alpha),
    RENAMED("mul", matmul, "X Y", .adjust = cr_flatten_operands),
    SAME(bmm, "X Y"),
    SAME(einsum, "Operands*"),

    SAME(batch_norm, "X Mean Variance Scale Bias", .outputs = "Y"),
    RENAMED("sync_batch_norm", batch_norm, "X Mean Variance Scale Bias", .outputs = "Y"),
    RENAMED("affine_channel", batch_norm, "X - - Scale Bias"),
    SAME(layer_norm, "X Scale Bias", .outputs = "Y"),
    SAME(group_norm, "X Scale Bias", .outputs = "Y"),
    SAME(instance_norm, "X Scale Bias", .outputs = "Y"),
    RENAMED("norm", divide, "X", .adjust = cr_divide_by_length),
    SAME(softmax, "X"),
    SAME(log_softmax, "X"),
    SAME(dropout, "X - dropout_prob", EDITS(RENAME("dropout_prob", "p"), RENAME("dropout_implementation", "mode"))),

    SAME(leaky_relu, "X", EDITS(RENAME("alpha", "negative_slope"))),
    SAME(prelu, "X Alpha"),
    SAME(mish, "X", EDITS(RENAME("threshold", "lambda"))),
    SAME(softshrink, "X", EDITS(RENAME("lambda", "threshold"))),
    RENAMED("hard_sigmoid", hardsigmoid, "X"),
    RENAMED("hard_swish", hardswish, "X"),
    RENAMED("hard_shrink", hardshrink, "X"),
    RENAMED("brelu", hardtanh, "X"),
    SAME(scale, "X ScaleTensor"),
    RENAMED("increment", scale, "X", EDITS(RENAME("step", "bias"))),
    SAME(clip, "X Min Max"),
    SAME(pow, "X FactorTensor", EDITS(RENAME("factor", "y"))),
    SAME(cast, "X", EDITS(RENAME("out_dtype", "dtype"))),
    SAME(round, "X", EDITS(SET("half_away_from_zero", 1))),
    RENAMED("isnan_v2", isnan, "X"),
    RENAMED("isinf_v2", isinf, "X"),
    RENAMED("isfinite_v2", isfinite, "X"),
    /* These three once reduced the whole tensor to one answer. */
    {.old_name = "isnan"},
    {.old_name = "isinf"},
    {.old_name = "isfinite"},

    BROADCAST("elementwise_add", add),
    BROADCAST("elementwise_sub", subtract),
    BROADCAST("elementwise_mul", multiply),
    BROADCAST("elementwise_div", divide),
    BROADCAST("elementwise_floordiv", floor_divide),
    BROADCAST("elementwise_mod", remainder),
    BROADCAST("elementwise_pow", elementwise_pow),
    BROADCAST("elementwise_max", maximum),
    BROADCAST("elementwise_min", minimum),
    BROADCAST("elementwise_fmax", fmax),
    BROADCAST("elementwise_fmin", fmin),
    RENAMED("sum", add_n, "X*"),
    SAME(where, "Condition X Y"),

    REDUCED("reduce_sum", sum),
    REDUCED("reduce_mean", mean),
    REDUCED("reduce_prod", prod),
    REDUCED("reduce_max", max),
    REDUCED("reduce_min", min),
    REDUCED("reduce_amax", amax),
    REDUCED("reduce_amin", amin),
    REDUCED("reduce_all", all),
    REDUCED("reduce_any", any),
    SAME(mean, "X", EDITS(SET("reduce_all", 1))),
    SAME(logsumexp, "X"),
    SAME(p_norm, "X"),
    SAME(cumsum, "X axis"),
    RENAMED("arg_max", argmax, "X axis"),
    RENAMED("arg_min", argmin, "X axis"),
    SAME(argsort, "X", .outputs = "Out Indices"),
    RENAMED("top_k_v2", topk, "X K", .outputs = "Out Indices"),
    RENAMED("top_k", topk, "X K", .outputs = "Out Indices"),

    RENAMED("fill_constant", full_with_tensor, "ValueTensor ShapeTensor|ShapeTensorList+",
            .adjust = cr_prefer_text_value),
    RENAMED("fill_constant_batch_size_like", full_batch_size_like, "Input", .adjust = cr_prefer_text_value),
    RENAMED("fill_any_like", full_like, "X value"),
    RENAMED("fill_zeros_like", full_like, "X", EDITS(SET("value", 0))),
    SAME(assign_value, "-", .adjust = cr_gather_values),
    RENAMED("range", arange, "Start End Step"),
    SAME(linspace, "Start Stop Num"),
    SAME(eye, "num_rows num_columns"),
    SAME(meshgrid, "X*", .outputs = "Out*"),
    RENAMED("one_hot_v2", one_hot, "X depth_tensor", EDITS(RENAME("depth", "num_classes"))),
    SAME(one_hot, "X depth_tensor", EDITS(RENAME("depth", "num_classes")), .adjust = cr_drop_id_column),
    RENAMED("tril_triu", tril, "X", .adjust = cr_choose_triangle),
    RENAMED("uniform_random", uniform, "ShapeTensor|ShapeTensorList+ min max"),
    RENAMED("gaussian_random", gaussian, "ShapeTensor|ShapeTensorList+"),
    SAME(randint, "ShapeTensor|ShapeTensorList+"),
    SAME(shape, "Input"),
    RENAMED("size", numel, "Input"),

    SAME(assign, "X"),
    RENAMED("share_data", assign, "X"),
    RENAMED("reshape2", reshape, "X ShapeTensor+|Shape"),
    SAME(reshape, "X ShapeTensor+|Shape"),
    RENAMED("flatten_contiguous_range", flatten, "X"),
    RENAMED("flatten2", as_matrix, "X"),
    RENAMED("flatten", as_matrix, "X"),
    RENAMED("squeeze2", squeeze, "X axes+", EDITS(RENAME("axes", "axis"))),
    SAME(squeeze, "X", EDITS(RENAME("axes", "axis"))),
    RENAMED("unsqueeze2", unsqueeze, "X AxesTensorList+|AxesTensor", EDITS(RENAME("axes", "axis"))),
    SAME(unsqueeze, "X", EDITS(RENAME("axes", "axis"))),
    RENAMED("transpose2", transpose, "X", EDITS(RENAME("axis", "perm"))),
    SAME(transpose, "X", EDITS(RENAME("axis", "perm"))),
    SAME(concat, "X* AxisTensor"),
    SAME(stack, "X*", .outputs = "Y"),
    SAME(split, "X SectionsTensorList+ AxisTensor", .outputs = "Out*"),
    SAME(unbind, "X", .outputs = "Out*"),
    SAME(unstack, "X", .outputs = "Y*"),
    RENAMED("expand_v2", expand, "X Shape|expand_shapes_tensor+"),
    RENAMED("expand_as_v2", expand_as, "X Y"),
    RENAMED("expand", tile, "X ExpandTimes|expand_times_tensor+", EDITS(RENAME("expand_times", "repeat_times"))),
    SAME(tile, "X RepeatTimes|repeat_times_tensor+|repeat_times+"),
    SAME(broadcast_tensors, "X*", .outputs = "Out*"),
    SAME(flip, "X"),
    SAME(roll, "X ShiftsTensor"),
    SAME(pad, "X pad_value"),

    SAME(pad3d, "X Paddings", EDITS(RENAME("value", "pad_value"))),
    SAME(pixel_shuffle, "X"),
    SAME(pixel_unshuffle, "X"),
    SAME(channel_shuffle, "X"),
    RENAMED("shuffle_channel", channel_shuffle, "X", EDITS(RENAME("group", "groups"))),

    SAME(slice, STARTS_ENDS, .adjust = cr_choose_slice),
    SAME(strided_slice, STARTS_ENDS " StridesTensor|StridesTensorList+",
         EDITS(SET("open_end_is_minus_one", 1), SET("stops_before_first", 1)), .adjust = cr_choose_slice),
    RENAMED("set_value", set_value_with_tensor, "Input ValueTensor StartsTensorList+ EndsTensorList+ StepsTensorList+",
            EDITS(SET("open_end_is_minus_one", 1)), .adjust = cr_choose_set_value),
    SAME(gather, "X Index Axis"),
    SAME(gather_nd, "X Index"),
    SAME(index_select, "X Index", EDITS(RENAME("dim", "axis"))),
    SAME(index_sample, "X Index"),
    SAME(take_along_axis, "Input Index", .outputs = "Result", EDITS(RENAME("Axis", "axis"))),
    SAME(put_along_axis, "Input Index Value", .outputs = "Result",
         EDITS(RENAME("Axis", "axis"), RENAME("Reduce", "reduce"), RENAME("Include_self", "include_self"))),
    SAME(index_put, "x indices* value", .outputs = "out"),
    SAME(scatter, "X Ids Updates"),
    SAME(scatter_nd_add, "X Index Updates"),
    SAME(repeat_interleave, "X - RepeatsTensor", EDITS(RENAME("Repeats", "repeats"), RENAME("dim", "axis"))),
    RENAMED("lookup_table_v2", embedding, "Ids W"),
    RENAMED("lookup_table", embedding, "Ids W", .adjust = cr_drop_id_column),
    RENAMED("where_index", nonzero, "Condition"),
    SAME(masked_select, "X Mask", .outputs = "Y"),

    RENAMED("nearest_interp_v2", nearest_interp, RESIZE_SLOTS),
    RENAMED("bilinear_interp_v2", bilinear_interp, RESIZE_SLOTS),
    RENAMED("bicubic_interp_v2", bicubic_interp, RESIZE_SLOTS),
    RENAMED("nearest_interp", nearest_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    RENAMED("bilinear_interp", bilinear_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    RENAMED("grid_sampler", grid_sample, "X Grid", .outputs = "Output"),

    SAME(yolo_box, "X ImgSize", .outputs = "Boxes Scores"),
    SAME(prior_box, "Input Image", .outputs = "Boxes Variances"),
    SAME(box_coder, "PriorBox PriorBoxVar TargetBox", .outputs = "OutputBox"),
    SAME(multiclass_nms3, "BBoxes Scores RoisNum", .outputs = "Out Index NmsRoisNum"),
    RENAMED("multiclass_nms2", multiclass_nms3, "BBoxes Scores", .outputs = "Out Index",
            EDITS(SET("index_has_lod", 1))),
    RENAMED("multiclass_nms", multiclass_nms3, "BBoxes Scores", EDITS(SET("marks_no_detections", 1))),
    SAME(matrix_nms, "BBoxes Scores", .outputs = "Out Index RoisNum"),
    RENAMED("generate_proposals_v2", generate_proposals, "Scores BboxDeltas ImShape Anchors Variances",
            .outputs = "RpnRois RpnRoiProbs RpnRoisNum",
            EDITS(RENAME("pre_nms_topN", "pre_nms_top_n"), RENAME("post_nms_topN", "post_nms_top_n"))),
    SAME(distribute_fpn_proposals, "FpnRois RoisNum", .outputs = "MultiFpnRois* MultiLevelRoIsNum* RestoreIndex"),
    SAME(roi_align, "X ROIs RoisNum"),

    SAME(rnn, "Input PreState* WeightList* SequenceLength -", .outputs = "Out - State*"),
    SAME(lstm, "Input Weight Bias H0 C0", .outputs = "Hidden Cell"),
    SAME(gru, "Input Weight Bias H0", .outputs = "Hidden"),
    SAME(sequence_pool, "X"),
    SAME(crf_decoding, "Emission Transition Label Length", .outputs = "ViterbiPath"),

    SAME(quantize_linear, "X Scale", .outputs = "Y"),
    SAME(dequantize_linear, "X Scale", .outputs = "Y"),
    SAME(fake_quantize_abs_max, "X", .outputs = "Out OutScale"),
    SAME(fake_quantize_moving_average_abs_max, "X InScale", .outputs = "Out OutScale"),
    RENAMED("fake_quantize_range_abs_max", fake_quantize_moving_average_abs_max, "X InScale",
            .outputs = "Out OutScale"),
    SAME(fake_channel_wise_quantize_abs_max, "X", .outputs = "Out OutScale", .adjust = cr_read_stored_scales),
    SAME(fake_dequantize_max_abs, "X Scale"),
    SAME(fake_channel_wise_dequantize_max_abs, "X Scales*"),
    SAME(fake_quantize_dequantize_abs_max, "X", .outputs = "Out OutScale"),
    SAME(fake_quantize_dequantize_moving_average_abs_max, "X InScale"),
    SAME(fake_channel_wise_quantize_dequantize_abs_max, "X", .outputs = "Out OutScale"),
    RENAMED("moving_average_abs_max_scale", assign, "X"),

    SAME(select_input, "X* Mask"),
    RENAMED("write_to_array", array_write, "- X I", .adjust = cr_read_written_array),
    RENAMED("read_from_array", array_read, "X I"),
    RENAMED("lod_array_length", array_length, "X"),
    RENAMED("tensor_array_to_tensor", array_to_tensor, "X", .outputs = "Out OutIndex"),
};

const cr_translation *cr_translation_at(size_t index)
{
    return index < CR_COUNT(translations) ? &translations[index] : NULL;
}

const char *cr_old_name(const cr_op *op, int index)
{
    for (size_t i = 0; i < CR_COUNT(translations); i++)
        if (translations[i].op == op && index-- == 0)
            return translations[i].old_name;
    return NULL;
}

cr_translation cr_find_translation(const char *type)
{
    for (size_t i = 0; i < CR_COUNT(translations); i++)
        if (cr_equal(translations[i].old_name, type))
            return translations[i];
    const cr_op *op = cr_op_find(type);
    if (!op || !op->elementwise || cr_op_operand_count(op) > 2)
        return (cr_translation){0};
    const bool binary = cr_op_operand_count(op) == 2 && !op->inputs[1].optional;
    if (binary)
        return (cr_translation){.old_name = type, .op = op, .inputs = "X Y", .adjust = cr_align_at_axis};
    return (cr_translation){.old_name = type, .op = op, .inputs = "X"};
}

bool cr_read_slot_choice(const char **text, cr_slot_choice *choice)
{
    if (**text == '\0')
        return false;
    *choice = (cr_slot_choice){.name = *text, .length = strcspn(*text, "*+| "), .form = CR_ONE_TENSOR};
    const char *next = *text + choice->length;
    if (*next == '*' || *next == '+')
        choice->form = *next++ == '*' ? CR_TENSOR_LIST : CR_SIZE_LIST;
    choice->has_alternative = *next == '|';
    *text = *next ? next + 1 : next;
    return true;
}
