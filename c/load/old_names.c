/* The operators of Paddle 1.x and 2.x: what each is called now, and what else must change. old_names.h explains a row.
 */
#include "load/old_names.h"

#include "load/old_onednn.h"

/* clang-format off */
#define SAME(name, ...) {.old_name = #name, .op = &cr_op_##name, .inputs = __VA_ARGS__}
#define RENAMED(old, name, ...) {.old_name = old, .op = &cr_op_##name, .inputs = __VA_ARGS__}

#define EDITS(...) .edits = (const cr_attribute_edit[]){__VA_ARGS__, {0}}
#define RENAME(old, new) {.name = new, .old_name = old}
#define SET(attribute, number) {.name = attribute, .value = number}
#define DEFAULT(attribute, number) {.name = attribute, .value = number, .if_absent = true}
#define QUIRK(attribute, version) {.name = attribute, .value = 1, .until = version}
/* clang-format on */

/* Versions as programs give them. The betas of 3.0.0 have its number. */
enum { PADDLE_3_0 = 3000000, AFTER_PADDLE_3_0, PADDLE_3_1 = 3001000 };

#define BROADCAST(old, name)                                                                                           \
    RENAMED(old, name, "X Y", .adjust = cr_align_at_axis, .honours = "axis", .ignores = "fuse_*")
#define REDUCED_BY(old, name, keepdim, ...)                                                                            \
    RENAMED(old, name, "X dim+|AxisTensorList+",                                                                       \
            EDITS(RENAME("dim", "axis"), RENAME("keep_dim", keepdim), RENAME("out_dtype", "dtype")),                   \
            .ignores = "in_dtype", __VA_ARGS__)
#define REDUCED(old, name) REDUCED_BY(old, name, "keepdim", .honours = "dtype=-1")
#define CONVOLUTION(old, name)                                                                                         \
    RENAMED(old, name, "Input Filter", .outputs = "Output",                                                            \
            .honours = CR_FUSED_ACTIVATION " Bias ResidualData fuse_residual_connection Scale_* force_fp32_output",    \
            .ignores = "fuse_relu fuse_brelu fuse_relu_before_depthwise_conv")
#define TRANSPOSED(name)                                                                                               \
    SAME(name, "Input Filter output_size+", .outputs = "Output", .honours = "Bias", .ignores = "fuse_*")
#define OF_PARAMETER_SERVERS                                                                                           \
    "is_sparse remote_prefetch entry entry_config table_* trainer_id slot grad_inplace epmap height_sections"
#define OF_TRAINING "InAccum InState Iter ZeroPoint window_size"
#define RESIZE_SLOTS "X OutSize SizeTensor* Scale"
#define STARTS_ENDS "Input StartsTensor|StartsTensorList+ EndsTensor|EndsTensorList+"

/* An elementwise operator of one or two tensors that kept its name needs no row. */
static const cr_translation translations[] = {
    CONVOLUTION("conv2d", conv2d),
    CONVOLUTION("depthwise_conv2d", depthwise_conv2d),
    CONVOLUTION("fused_conv2d", conv2d),
    TRANSPOSED(conv2d_transpose),
    TRANSPOSED(depthwise_conv2d_transpose),
    SAME(conv3d, "Input Filter", .outputs = "Output"),
    SAME(conv3d_transpose, "Input Filter", .outputs = "Output"),
    SAME(unfold, "X", .outputs = "Y"),
    SAME(fold, "X", .outputs = "Y"),
    SAME(deformable_conv, "Input Offset Filter Mask", .outputs = "Output"),
    RENAMED("deformable_conv_v1", deformable_conv, "Input Offset Filter", .outputs = "Output"),
    SAME(pool2d, "X ksize+", EDITS(RENAME("ksize", "kernel_size"))),
    SAME(max_pool2d_with_index, "X", .outputs = "Out Mask", EDITS(RENAME("ksize", "kernel_size"))),
    SAME(pool3d, "X", EDITS(RENAME("ksize", "kernel_size"))),
    SAME(max_pool3d_with_index, "X", .outputs = "Out Mask", EDITS(RENAME("ksize", "kernel_size"))),
    SAME(unpool, "X Indices output_size+", EDITS(RENAME("paddings", "padding")), .honours = "unpooling_type=max"),
    SAME(unpool3d, "X Indices", .honours = "unpooling_type=max"),
    SAME(maxout, "X"),

    RENAMED("matmul_v2", matmul, "X Y", EDITS(RENAME("trans_x", "transpose_x"), RENAME("trans_y", "transpose_y"))),
    SAME(matmul, "X Y", EDITS(RENAME("transpose_X", "transpose_x"), RENAME("transpose_Y", "transpose_y")),
         .adjust = cr_scale_by_alpha, .honours = "alpha head_number=1 Scale_* force_fp32_output",
         .ignores = "fuse_activation"),
    RENAMED("mul", matmul, "X Y", .adjust = cr_flatten_operands, .honours = "x_num_col_dims y_num_col_dims"),
    SAME(bmm, "X Y"),
    SAME(einsum, "Operands*"),
    RENAMED("fc", matmul, "Input W", .adjust = cr_flatten_input,
            .honours = "in_num_col_dims activation_type=|relu Bias " CR_FUSED_ACTIVATION),
    SAME(addmm, "Input X Y", EDITS(RENAME("Alpha", "alpha"), RENAME("Beta", "beta"))),
    SAME(mv, "X Vec"),
    SAME(dot, "X Y"),
    SAME(multi_dot, "X*"),
    SAME(kron, "X Y"),
    SAME(cross, "X Y", EDITS(RENAME("dim", "axis"))),
    RENAMED("bilinear_tensor_product", bilinear, "X Y Weight Bias"),
    SAME(cos_sim, "X Y"),
    SAME(inverse, "Input", .outputs = "Output"),
    RENAMED("determinant", det, "Input"),
    RENAMED("slogdeterminant", slogdet, "Input"),
    SAME(solve, "X Y"),
    SAME(triangular_solve, "X Y"),
    SAME(matrix_power, "X"),

    SAME(batch_norm, "X Mean Variance Scale Bias", .outputs = "Y", .honours = "fuse_with_relu",
         .ignores = "MomentumTensor"),
    RENAMED("sync_batch_norm", batch_norm, "X Mean Variance Scale Bias", .outputs = "Y", .ignores = "MomentumTensor"),
    RENAMED("affine_channel", batch_norm, "X - - Scale Bias"),
    SAME(layer_norm, "X Scale Bias", .outputs = "Y"),
    SAME(group_norm, "X Scale Bias", .outputs = "Y"),
    SAME(instance_norm, "X Scale Bias", .outputs = "Y"),
    SAME(lrn, "X"),
    SAME(spectral_norm, "Weight U V"),
    RENAMED("norm", divide, "X", .adjust = cr_divide_by_length, .honours = "axis epsilon"),
    SAME(softmax, "X"),
    SAME(log_softmax, "X"),
    SAME(dropout, "X - dropout_prob", EDITS(RENAME("dropout_prob", "p"), RENAME("dropout_implementation", "mode")),
         .ignores = "Seed"),

    SAME(leaky_relu, "X", EDITS(RENAME("alpha", "negative_slope"))),
    SAME(prelu, "X Alpha"),
    SAME(mish, "X", EDITS(RENAME("threshold", "lambda"))),
    SAME(softshrink, "X", EDITS(RENAME("lambda", "threshold"))),
    RENAMED("hard_sigmoid", hardsigmoid, "X"),
    RENAMED("hard_swish", hardswish, "X", .ignores = "threshold scale offset"),
    RENAMED("hard_shrink", hardshrink, "X"),
    RENAMED("brelu", hardtanh, "X"),
    SAME(relu6, "X", .ignores = "threshold"),
    SAME(swish, "X", .ignores = "beta"),
    SAME(rrelu, "X"),
    SAME(soft_relu, "X"),
    SAME(lgamma, "X"),
    SAME(digamma, "X"),
    SAME(erfinv, "X"),
    SAME(polygamma, "x", .outputs = "out"),
    SAME(i0, "x", .outputs = "out"),
    SAME(i0e, "x", .outputs = "out"),
    SAME(i1, "x", .outputs = "out"),
    SAME(i1e, "x", .outputs = "out"),
    SAME(scale, "X ScaleTensor"),
    RENAMED("increment", scale, "X", EDITS(RENAME("step", "bias"))),
    SAME(clip, "X Min Max"),
    SAME(pow, "X FactorTensor", EDITS(RENAME("factor", "y"))),
    SAME(cast, "X", EDITS(RENAME("out_dtype", "dtype")), .ignores = "in_dtype"),
    SAME(round, "X", EDITS(QUIRK("half_away_from_zero", PADDLE_3_1))),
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
    BROADCAST("elementwise_heaviside", heaviside),
    RENAMED("minus", subtract, "X Y"),
    SAME(atan2, "X1 X2"),
    SAME(nextafter, "x y", .outputs = "out"),
    SAME(lerp, "X Y Weight"),
    SAME(isclose, "Input Other Rtol Atol", .adjust = cr_parse_tolerances),
    SAME(allclose, "Input Other Rtol Atol", .adjust = cr_parse_tolerances),
    SAME(equal_all, "X Y"),
    SAME(is_empty, "X"),
    RENAMED("sum", add_n, "X*"),
    SAME(where, "Condition X Y"),

    REDUCED_BY("reduce_sum", sum, "keepdim", .honours = NULL),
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
    REDUCED_BY("frobenius_norm", frobenius_norm, "keep_dim", .honours = "dtype=-1"),
    SAME(dist, "X Y"),
    SAME(renorm, "X"),
    SAME(cumsum, "X axis"),
    SAME(cumprod, "X"),
    SAME(logcumsumexp, "X"),
    SAME(cummax, "x", .outputs = "out indices"),
    SAME(cummin, "x", .outputs = "out indices"),
    RENAMED("arg_max", argmax, "X axis"),
    RENAMED("arg_min", argmin, "X axis"),
    SAME(argsort, "X", .outputs = "Out Indices"),
    RENAMED("top_k_v2", topk, "X K", .outputs = "Out Indices"),
    RENAMED("top_k", topk, "X K", .outputs = "Out Indices"),
    SAME(kthvalue, "X", .outputs = "Out Indices", EDITS(DEFAULT("axis", -1))),
    SAME(mode, "X", .outputs = "Out Indices", EDITS(DEFAULT("axis", -1))),
    SAME(nanmedian, "X", .outputs = "Out MedianIndex"),
    SAME(searchsorted, "SortedSequence Values"),
    SAME(unique, "X", .outputs = "Out Indices Index Counts", EDITS(DEFAULT("is_sorted", 0))),
    RENAMED("unique_with_counts", unique, "X", .outputs = "Out - Index Count", EDITS(SET("is_sorted", 0))),
    SAME(unique_consecutive, "X", .outputs = "Out Index Counts"),
    SAME(bincount, "X Weights minlength"),
    SAME(histogram, "X Weight"),

    RENAMED("fill_constant", full_with_tensor, "ValueTensor ShapeTensor|ShapeTensorList+",
            .adjust = cr_prefer_text_value, .honours = "str_value"),
    RENAMED("fill_constant_batch_size_like", full_batch_size_like, "Input", .adjust = cr_prefer_text_value,
            .honours = "str_value"),
    RENAMED("fill_any_like", full_like, "X value"),
    RENAMED("fill_zeros_like", full_like, "X", EDITS(SET("value", 0))),
    SAME(assign_value, "-", .adjust = cr_gather_values, .honours = "*_values"),
    RENAMED("range", arange, "Start End Step"),
    SAME(linspace, "Start Stop Num"),
    SAME(logspace, "Start Stop Num Base"),
    SAME(empty, "ShapeTensor|ShapeTensorList+"),
    SAME(sequence_mask, "X MaxLenTensor", .outputs = "Y", EDITS(RENAME("maxlen", "max_len"))),
    SAME(tril_indices, "-", .outputs = "out"),
    SAME(triu_indices, "-", .outputs = "out"),
    SAME(eye, "num_rows num_columns"),
    SAME(meshgrid, "X*", .outputs = "Out*"),
    RENAMED("one_hot_v2", one_hot, "X depth_tensor", EDITS(RENAME("depth", "num_classes"))),
    SAME(one_hot, "X depth_tensor", EDITS(RENAME("depth", "num_classes")), .adjust = cr_drop_id_column),
    RENAMED("tril_triu", tril, "X", .adjust = cr_choose_triangle, .honours = "lower"),
    RENAMED("uniform_random", uniform, "ShapeTensor|ShapeTensorList+ min max", .ignores = "diag_step diag_val"),
    RENAMED("gaussian_random", gaussian, "ShapeTensor|ShapeTensorList+"),
    SAME(randint, "ShapeTensor|ShapeTensorList+"),
    SAME(randperm, "-"),
    SAME(bernoulli, "X"),
    SAME(poisson, "X"),
    SAME(binomial, "count prob", .outputs = "out"),
    SAME(multinomial, "X num_samples"),
    SAME(gumbel_softmax, "X"),
    SAME(shape, "Input"),
    RENAMED("size", numel, "Input"),

    SAME(assign, "X"),
    RENAMED("share_data", assign, "X"),
    RENAMED("print", assign, "In", .ignores = "*"),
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
    RENAMED("expand_as", tile, "X", .adjust = cr_tile_to_target, .honours = "target_tensor"),
    RENAMED("expand", tile, "X ExpandTimes|expand_times_tensor+", EDITS(RENAME("expand_times", "repeat_times"))),
    SAME(tile, "X RepeatTimes|repeat_times_tensor+|repeat_times+"),
    SAME(broadcast_tensors, "X*", .outputs = "Out*"),
    SAME(flip, "X", EDITS(RENAME("dims", "axis"))),
    RENAMED("reverse", flip, "X"),
    SAME(roll, "X ShiftsTensor", EDITS(RENAME("dims", "axis"))),
    SAME(pad, "X pad_value"),
    SAME(pad2d, "X Paddings"),
    SAME(pad_constant_like, "X Y"),
    SAME(pad3d, "X Paddings", EDITS(RENAME("value", "pad_value"))),
    SAME(pixel_shuffle, "X"),
    SAME(pixel_unshuffle, "X"),
    SAME(channel_shuffle, "X"),
    RENAMED("shuffle_channel", channel_shuffle, "X", EDITS(RENAME("group", "groups"))),
    SAME(temporal_shift, "X"),

    SAME(slice, STARTS_ENDS, .adjust = cr_choose_slice),
    SAME(strided_slice, STARTS_ENDS " StridesTensor|StridesTensorList+",
         EDITS(QUIRK("open_end_is_minus_one", AFTER_PADDLE_3_0), QUIRK("stops_before_first", PADDLE_3_0)),
         .adjust = cr_choose_slice),
    SAME(crop, "X - Offsets Y"),
    RENAMED("crop_tensor", crop, "X Shape|ShapeTensor+ Offsets|OffsetsTensor+"),
    SAME(diagonal, "Input"),
    RENAMED("diag_v2", diag, "X"),
    SAME(diag, "Diagonal"),
    SAME(diag_embed, "Input"),
    SAME(trace, "Input", EDITS(RENAME("dim1", "axis1"), RENAME("dim2", "axis2"), QUIRK("orders_axes", PADDLE_3_1))),
    SAME(fill_diagonal_tensor, "X Y"),
    RENAMED("set_value", set_value_with_tensor, "Input ValueTensor StartsTensorList+ EndsTensorList+ StepsTensorList+",
            EDITS(QUIRK("open_end_is_minus_one", AFTER_PADDLE_3_0)), .adjust = cr_choose_set_value,
            .honours = "shape values *_values", .ignores = "dtype"),
    SAME(gather, "X Index Axis", .ignores = "overwrite"),
    SAME(gather_nd, "X Index"),
    SAME(index_select, "X Index", EDITS(RENAME("dim", "axis"))),
    SAME(index_sample, "X Index"),
    SAME(take_along_axis, "Input Index", .outputs = "Result", EDITS(RENAME("Axis", "axis"))),
    SAME(put_along_axis, "Input Index Value", .outputs = "Result",
         EDITS(RENAME("Axis", "axis"), RENAME("Reduce", "reduce"), RENAME("Include_self", "include_self"))),
    SAME(index_put, "x indices* value", .outputs = "out"),
    SAME(scatter, "X Ids Updates"),
    SAME(scatter_nd_add, "X Index Updates"),
    SAME(index_add, "X Index AddValue"),
    SAME(multiplex, "X* Ids"),
    SAME(shard_index, "X"),
    SAME(repeat_interleave, "X", EDITS(RENAME("Repeats", "repeats"), RENAME("dim", "axis")),
         .adjust = cr_choose_repeats, .honours = "RepeatsTensor"),
    RENAMED("lookup_table_v2", embedding, "Ids W", .ignores = OF_PARAMETER_SERVERS),
    RENAMED("lookup_table", embedding, "Ids W", .adjust = cr_drop_id_column, .ignores = OF_PARAMETER_SERVERS),
    RENAMED("where_index", nonzero, "Condition"),
    SAME(masked_select, "X Mask", .outputs = "Y"),

    RENAMED("nearest_interp_v2", nearest_interp, RESIZE_SLOTS),
    RENAMED("bilinear_interp_v2", bilinear_interp, RESIZE_SLOTS),
    RENAMED("bicubic_interp_v2", bicubic_interp, RESIZE_SLOTS),
    RENAMED("nearest_interp", nearest_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    RENAMED("bilinear_interp", bilinear_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    RENAMED("bicubic_interp", bicubic_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    RENAMED("linear_interp_v2", linear_interp, RESIZE_SLOTS),
    RENAMED("trilinear_interp_v2", trilinear_interp, RESIZE_SLOTS),
    SAME(linear_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    SAME(trilinear_interp, RESIZE_SLOTS, EDITS(SET("ratio_from_sizes", 1))),
    SAME(affine_grid, "Theta OutputShape", .outputs = "Output"),
    RENAMED("grid_sampler", grid_sample, "X Grid", .outputs = "Output"),

    SAME(yolo_box, "X ImgSize", .outputs = "Boxes Scores"),
    SAME(prior_box, "Input Image", .outputs = "Boxes Variances"),
    SAME(density_prior_box, "Input Image", .outputs = "Boxes Variances"),
    SAME(anchor_generator, "Input", .outputs = "Anchors Variances"),
    SAME(box_clip, "Input ImInfo", .outputs = "Output"),
    SAME(iou_similarity, "X Y"),
    SAME(box_decoder_and_assign, "PriorBox PriorBoxVar TargetBox BoxScore", .outputs = "DecodeBox OutputAssignBox"),
    SAME(polygon_box_transform, "Input", .outputs = "Output"),
    SAME(nms, "Boxes", .outputs = "KeepBoxesIdxs", EDITS(RENAME("iou_threshold", "threshold"))),
    SAME(box_coder, "PriorBox PriorBoxVar TargetBox", .outputs = "OutputBox"),
    SAME(multiclass_nms3, "BBoxes Scores RoisNum", .outputs = "Out Index NmsRoisNum"),
    RENAMED("multiclass_nms2", multiclass_nms3, "BBoxes Scores", .outputs = "Out Index",
            EDITS(SET("column_has_lod", 1))),
    RENAMED("multiclass_nms", multiclass_nms3, "BBoxes Scores", EDITS(SET("marks_no_detections", 1))),
    SAME(matrix_nms, "BBoxes Scores", .outputs = "Out Index RoisNum"),
    RENAMED("generate_proposals_v2", generate_proposals, "Scores BboxDeltas ImShape Anchors Variances",
            .outputs = "RpnRois RpnRoiProbs RpnRoisNum",
            EDITS(RENAME("pre_nms_topN", "pre_nms_top_n"), RENAME("post_nms_topN", "post_nms_top_n"))),
    SAME(generate_proposals, "Scores BboxDeltas ImInfo Anchors Variances", .outputs = "RpnRois RpnRoiProbs RpnRoisNum",
         EDITS(RENAME("pre_nms_topN", "pre_nms_top_n"), RENAME("post_nms_topN", "post_nms_top_n"),
               SET("sizes_have_zoom", 1), SET("column_has_lod", 1))),
    SAME(collect_fpn_proposals, "MultiLevelRois* MultiLevelScores* MultiLevelRoIsNum*", .outputs = "FpnRois RoisNum",
         .adjust = cr_count_levels),
    SAME(distribute_fpn_proposals, "FpnRois RoisNum", .outputs = "MultiFpnRois* MultiLevelRoIsNum* RestoreIndex"),
    SAME(roi_align, "X ROIs RoisNum", .ignores = "RoisLod"),
    SAME(roi_pool, "X ROIs RoisNum", .ignores = "RoisLod"),
    SAME(psroi_pool, "X ROIs RoisNum"),

    SAME(rnn, "Input PreState* WeightList* SequenceLength -", .outputs = "Out - State*"),
    SAME(lstm, "Input Weight Bias H0 C0", .outputs = "Hidden Cell"),
    SAME(gru, "Input Weight Bias H0", .outputs = "Hidden"),
    SAME(sequence_pool, "X"),
    SAME(lstm_unit, "X C_prev", .outputs = "C H"),
    SAME(gru_unit, "Input HiddenPrev Weight Bias", .outputs = "Hidden"),
    SAME(sequence_softmax, "X"),
    SAME(sequence_conv, "X PaddingData Filter"),
    SAME(row_conv, "X Filter"),
    SAME(add_position_encoding, "X"),
    SAME(lod_reset, "X Y"),
    SAME(sequence_expand, "X Y"),
    SAME(sequence_expand_as, "X Y"),
    SAME(sequence_concat, "X*"),
    SAME(sequence_reverse, "X", .outputs = "Y"),
    SAME(sequence_slice, "X Offset Length"),
    SAME(sequence_reshape, "X"),
    SAME(sequence_pad, "X PadValue", .outputs = "Out Length"),
    SAME(sequence_unpad, "X Length"),
    SAME(sequence_enumerate, "X"),
    SAME(sequence_erase, "X"),
    SAME(sequence_scatter, "X Ids Updates"),
    SAME(im2sequence, "X"),
    SAME(ctc_align, "Input InputLength", .outputs = "Output OutputLength"),
    SAME(viterbi_decode, "Input Transition Length", .outputs = "Scores Path"),
    SAME(gather_tree, "Ids Parents"),
    SAME(crf_decoding, "Emission Transition Label Length", .outputs = "ViterbiPath"),

    SAME(fft_c2c, "X"),
    SAME(fft_r2c, "X"),
    SAME(fft_c2r, "X"),
    SAME(frame, "X"),
    SAME(overlap_add, "X"),
    SAME(as_complex, "X"),
    SAME(as_real, "X"),
    SAME(real, "X"),
    SAME(imag, "X"),
    SAME(conj, "X"),
    SAME(angle, "X"),
    SAME(stft, "X Window"),
    SAME(complex, "X Y"),

    RENAMED("softmax_with_cross_entropy", cross_entropy_with_softmax, "Logits Label", .outputs = "Softmax Loss"),
    SAME(nll_loss, "X Label Weight"),
    SAME(bce_loss, "X Label"),
    SAME(logit, "X"),
    SAME(sigmoid_cross_entropy_with_logits, "X Label pos_weight", EDITS(QUIRK("weighs_magnitude", PADDLE_3_0))),
    SAME(log_loss, "Predicted Labels", .outputs = "Loss"),
    SAME(huber_loss, "X Y"),
    SAME(kldiv_loss, "X Target", .outputs = "Loss"),
    SAME(label_smooth, "X PriorDist"),

    RENAMED("quantize", assign, "Input", .outputs = "Output", .honours = "Scale Shift is_negative_input bfloat16",
            .ignores = "output_format"),
    RENAMED("requantize", assign, "Input", .outputs = "Output", .honours = "Scale_in Scale_out Shift_in Shift_out"),
    RENAMED("dequantize", assign, "Input", .outputs = "Output", .honours = "Scale Shift"),
    SAME(quantize_linear, "X Scale", .outputs = "Y", .ignores = OF_TRAINING),
    SAME(dequantize_linear, "X Scale", .outputs = "Y", .ignores = OF_TRAINING),
    SAME(fake_quantize_abs_max, "X", .outputs = "Out OutScale"),
    SAME(fake_quantize_moving_average_abs_max, "X InScale", .outputs = "Out OutScale", .ignores = OF_TRAINING),
    RENAMED("fake_quantize_range_abs_max", fake_quantize_moving_average_abs_max, "X InScale", .outputs = "Out OutScale",
            .ignores = OF_TRAINING),
    SAME(fake_channel_wise_quantize_abs_max, "X", .outputs = "Out OutScale", .adjust = cr_read_stored_scales,
         .honours = "is_test"),
    SAME(fake_dequantize_max_abs, "X Scale"),
    SAME(fake_channel_wise_dequantize_max_abs, "X Scales*"),
    SAME(fake_quantize_dequantize_abs_max, "X", .outputs = "Out OutScale"),
    SAME(fake_quantize_dequantize_moving_average_abs_max, "X InScale", .ignores = OF_TRAINING),
    SAME(fake_channel_wise_quantize_dequantize_abs_max, "X", .outputs = "Out OutScale"),
    RENAMED("moving_average_abs_max_scale", assign, "X", .ignores = OF_TRAINING " moving_rate"),

    /* Only Paddle 3 writes these, when it is told to save the older format. */
    SAME(baddbmm, "Input X Y", EDITS(RENAME("Alpha", "alpha"), RENAME("Beta", "beta"))),
    SAME(bitwise_left_shift, "x y", .outputs = "out"),
    SAME(bitwise_right_shift, "x y", .outputs = "out"),
    SAME(copysign, "x y", .outputs = "out"),
    SAME(gammaincc, "x y", .outputs = "out"),
    RENAMED("gammaln", lgamma, "x", .outputs = "out"),
    SAME(masked_fill, "x mask value", .outputs = "out"),
    SAME(reduce_as, "x target", .outputs = "out"),
    SAME(standard_gamma, "x", .outputs = "out"),
    SAME(swiglu, "x y", .outputs = "out"),
    SAME(lp_pool2d, "x KernelSizeTensor|KernelSizeTensorList+", .outputs = "out"),
    SAME(fractional_max_pool2d, "x", .outputs = "out mask"),
    SAME(fractional_max_pool3d, "x", .outputs = "out mask"),

    SAME(select_input, "X* Mask"),
    RENAMED("write_to_array", array_write, "- X I", .adjust = cr_read_written_array),
    RENAMED("read_from_array", array_read, "X I", .ignores = "X_W"),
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
        return (cr_translation){
            .old_name = type, .op = op, .inputs = "X Y", .adjust = cr_align_at_axis, .honours = "axis"};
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
