/* The operators of Paddle 1.x and 2.x: what each is called now, and what else must change. */
#include "load/json.h"
#include "load/old_operators.h"

static void set_int(cr_loader *loader, cr_node *node, const char *name, int64_t number)
{
    cr_attributes_set_int(&loader->graph->arena, &node->attributes, name, number);
}

static cr_status require_inputs(cr_loader *loader, const cr_node *node, int count)
{
    for (int i = 0; i < count; i++)
        if (i >= node->input_count || !node->inputs[i])
            return CR_BAD_PROGRAM(loader, "input %d is missing", i);
    return CORACLE_OK;
}

/* `axis` places the operand of lower rank among the other's axes, where NumPy would put it last. */
static cr_status align_at_axis(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 2));
    int64_t axis = cr_attributes_int(&old->attributes, "axis", -1), axes[CR_MAX_RANK];
    cr_value **inputs = (*node)->inputs, **shorter = &inputs[inputs[1]->shape.rank <= inputs[0]->shape.rank];
    int rank = CR_MAX(inputs[0]->shape.rank, inputs[1]->shape.rank);
    cr_shape shape = (*shorter)->shape;
    if (axis < 0 || axis >= rank || shape.rank <= 0 || axis + shape.rank >= rank)
        return CORACLE_OK;
    int added = (int)(rank - axis - shape.rank);
    for (int i = 0; i < added; i++) {
        axes[i] = -1;
        cr_shape_insert(&shape, shape.rank, 1);
    }
    cr_value *aligned =
        cr_append_node(loader, &cr_op_unsqueeze, *shorter, cr_value_new_ints(loader->graph, axes, added))->outputs[0];
    aligned->dtype = (*shorter)->dtype;
    aligned->shape = shape;
    *shorter = aligned;
    return CORACLE_OK;
}

static cr_status scale_by_alpha(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    double alpha = cr_attributes_real(&old->attributes, "alpha", 1);
    if (alpha == 1)
        return CORACLE_OK;
    cr_value *product = cr_node_add_output(loader->graph, *node, NULL);
    CR_TRY(cr_finish_node(loader, *node));
    *node = cr_begin_node(loader, &cr_op_scale);
    cr_node_add_input(loader->graph, *node, product);
    cr_node_add_input(loader->graph, *node, cr_value_new_real(loader->graph, alpha));
    return CORACLE_OK;
}

static cr_status flatten_operands(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 2));
    for (int i = 0; i < 2; i++) {
        int64_t axis = cr_attributes_int(&old->attributes, i ? "y_num_col_dims" : "x_num_col_dims", 1);
        cr_value **factor = &(*node)->inputs[i];
        if (i == 1 && axis != (*factor)->shape.rank - 1)
            return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "y_num_col_dims must leave one axis");
        if (axis == (*factor)->shape.rank - 1 && (i == 0 || axis == 1))
            continue;
        cr_node *flat = cr_append_node(loader, &cr_op_as_matrix, *factor, NULL);
        set_int(loader, flat, "axis", axis);
        set_int(loader, flat, "merge", i);
        *factor = flat->outputs[0];
    }
    return CORACLE_OK;
}

/* The first versions of some operators take their ids as a column. */
static cr_status drop_id_column(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    (void)old;
    CR_TRY(require_inputs(loader, *node, 1));
    (*node)->inputs[0] =
        cr_append_node(loader, &cr_op_squeeze, (*node)->inputs[0], cr_value_new_ints(loader->graph, (int64_t[]){-1}, 1))
            ->outputs[0];
    return CORACLE_OK;
}

/* `value` is only a float32; the text beside it has all the digits. */
static cr_status prefer_text_value(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const char *text = cr_attributes_text(&old->attributes, "str_value", "");
    if (cr_is_int_text(text))
        set_int(loader, *node, "value", cr_parse_int(text));
    else if (*text)
        cr_attributes_set_real(&loader->graph->arena, &(*node)->attributes, "value", cr_parse_real(text));
    return CORACLE_OK;
}

/* There is an attribute for each type, and one of them has the numbers. */
static cr_status gather_values(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    for (cr_attribute *attribute = old->attributes.first; attribute; attribute = attribute->next) {
        if (cr_ends_with(attribute->name, "_values") && attribute->count > 0) {
            cr_attribute *values = cr_attribute_add(&loader->graph->arena, &(*node)->attributes, "values");
            *values = (cr_attribute){
                values->name,        NULL, attribute->count, attribute->ints, attribute->reals, attribute->is_real,
                .next = values->next};
        }
    }
    return CORACLE_OK;
}

static cr_status choose_set_value(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    cr_node *n = *node;
    if (n->inputs[1])
        return CORACLE_OK;
    n->op = &cr_op_set_value;
    memmove(n->inputs + 1, n->inputs + 2, (size_t)(--n->input_count - 1) * sizeof(cr_value *));
    return gather_values(loader, old, node);
}

static cr_status choose_slice(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *out = cr_slot_find(old->outputs, "Out");
    CR_TRY(require_inputs(loader, *node, 1));
    if (out && out->variables[0]->dtype == CR_ARRAY)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "taking several items of a tensor array is not implemented");
    if ((*node)->inputs[0]->dtype == CR_ARRAY) {
        (*node)->op = &cr_op_slice_array_dense;
        (*node)->input_count = 2;
    }
    set_int(loader, *node, "no_scalars", out && out->variables[0]->shape.rank == 1);
    return CORACLE_OK;
}

static cr_status choose_triangle(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    (void)loader;
    (*node)->op = cr_attributes_int(&old->attributes, "lower", 0) ? &cr_op_tril : &cr_op_triu;
    return CORACLE_OK;
}

static cr_status read_written_array(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *out = cr_slot_find(old->outputs, "Out");
    return out ? cr_variable_read(loader, out->variables[0], &(*node)->inputs[0]) : CORACLE_OK;
}

/* At inference the scales are not measured: the output that would get them is a weight that already has them. */
static cr_status read_stored_scales(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *scales = cr_slot_find(old->outputs, "OutScale");
    if (scales && cr_attributes_int(&old->attributes, "is_test", 0))
        cr_node_add_input(loader->graph, *node, scales->variables[0]->value);
    return CORACLE_OK;
}

/* x / sqrt(sum of squares + epsilon) */
static cr_status divide_by_length(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 1));
    int64_t axis = cr_attributes_int(&old->attributes, "axis", 1);
    cr_value *squares = cr_append_node(loader, &cr_op_square, (*node)->inputs[0], NULL)->outputs[0];
    cr_node *total = cr_append_node(loader, &cr_op_sum, squares, cr_value_new_ints(loader->graph, &axis, 1));
    set_int(loader, total, "keepdim", 1);
    cr_node *padded = cr_append_node(loader, &cr_op_scale, total->outputs[0], NULL);
    cr_attributes_set_real(&loader->graph->arena, &padded->attributes, "bias",
                           cr_attributes_real(&old->attributes, "epsilon", 1e-10));
    cr_node_add_input(loader->graph, *node, cr_append_node(loader, &cr_op_sqrt, padded->outputs[0], NULL)->outputs[0]);
    return CORACLE_OK;
}

#define SAME(name, ...)                                                                                                \
    {                                                                                                                  \
        .old_name = #name, &cr_op_##name, __VA_ARGS__                                                                  \
    }
#define RENAMED(old, name, ...)                                                                                        \
    {                                                                                                                  \
        .old_name = old, &cr_op_##name, __VA_ARGS__                                                                    \
    }
#define BROADCAST(old, name) RENAMED(old, name, "X Y", .adjust = align_at_axis)
#define REDUCED(old, name) RENAMED(old, name, "X dim+", .edits = "dim>axis keep_dim>keepdim out_dtype>dtype")
#define INTERPOLATED(old, name, edits) RENAMED(old, name, "X OutSize SizeTensor* Scale", NULL, edits)
#define STARTS_ENDS "Input StartsTensor|StartsTensorList+ EndsTensor|EndsTensorList+"

/* An elementwise operator that kept its name needs no row. */
static const cr_translation translations[] = {
    SAME(conv2d, "Input Filter", "Output"),
    SAME(depthwise_conv2d, "Input Filter", "Output"),
    SAME(conv2d_transpose, "Input Filter output_size+", "Output"),
    SAME(depthwise_conv2d_transpose, "Input Filter output_size+", "Output"),
    SAME(deformable_conv, "Input Offset Filter Mask", "Output"),
    RENAMED("deformable_conv_v1", deformable_conv, "Input Offset Filter", "Output"),
    SAME(pool2d, "X ksize+", .edits = "ksize>kernel_size"),
    SAME(max_pool2d_with_index, .edits = "ksize>kernel_size"),

    RENAMED("matmul_v2", matmul, "X Y", .edits = "trans_x>transpose_x trans_y>transpose_y"),
    SAME(matmul, "X Y", NULL, "transpose_X>transpose_x transpose_Y>transpose_y", scale_by_alpha),
    RENAMED("mul", matmul, "X Y", .adjust = flatten_operands),
    SAME(bmm, "X Y"),
    SAME(einsum, "Operands*"),

    SAME(batch_norm, "X Mean Variance Scale Bias", "Y"),
    RENAMED("sync_batch_norm", batch_norm, "X Mean Variance Scale Bias", "Y"),
    RENAMED("affine_channel", batch_norm, "X - - Scale Bias"),
    SAME(layer_norm, "X Scale Bias", "Y"),
    SAME(group_norm, "X Scale Bias", "Y"),
    SAME(instance_norm, "X Scale Bias", "Y"),
    RENAMED("norm", divide, .adjust = divide_by_length),
    SAME(softmax, "X"),
    SAME(log_softmax, "X"),
    SAME(dropout, "X - dropout_prob", .edits = "dropout_prob>p dropout_implementation>mode"),

    SAME(leaky_relu, .edits = "alpha>negative_slope"),
    SAME(prelu, "X Alpha"),
    SAME(mish, .edits = "threshold>lambda"),
    SAME(softshrink, .edits = "lambda>threshold"),
    RENAMED("hard_sigmoid", hardsigmoid, "X"),
    RENAMED("hard_swish", hardswish, "X"),
    RENAMED("hard_shrink", hardshrink, "X"),
    RENAMED("brelu", hardtanh, "X"),
    SAME(scale, "X ScaleTensor"),
    RENAMED("increment", scale, .edits = "step>bias"),
    SAME(clip, "X Min Max"),
    SAME(pow, "X FactorTensor", .edits = "factor>y"),
    SAME(cast, .edits = "out_dtype>dtype"),
    SAME(round, .edits = "half_away_from_zero=1"),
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
    SAME(mean, .edits = "reduce_all=1"),
    SAME(logsumexp, "X"),
    SAME(p_norm, "X"),
    SAME(cumsum, "X axis"),
    RENAMED("arg_max", argmax, "X axis"),
    RENAMED("arg_min", argmin, "X axis"),
    SAME(argsort, "X", "Out Indices"),
    RENAMED("top_k_v2", topk, "X K", "Out Indices"),
    RENAMED("top_k", topk, "X K", "Out Indices"),

    RENAMED("fill_constant", full_with_tensor, "ValueTensor ShapeTensor|ShapeTensorList+", .adjust = prefer_text_value),
    RENAMED("fill_constant_batch_size_like", full_batch_size_like, "Input", .adjust = prefer_text_value),
    RENAMED("fill_any_like", full_like, "X value"),
    RENAMED("fill_zeros_like", full_like, .edits = "value=0"),
    SAME(assign_value, "-", .adjust = gather_values),
    RENAMED("range", arange, "Start End Step"),
    SAME(linspace, "Start Stop Num"),
    SAME(eye, "num_rows num_columns"),
    SAME(meshgrid, "X*", "Out*"),
    RENAMED("one_hot_v2", one_hot, "X depth_tensor", .edits = "depth>num_classes"),
    SAME(one_hot, "X depth_tensor", NULL, "depth>num_classes", drop_id_column),
    RENAMED("tril_triu", tril, .adjust = choose_triangle),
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
    RENAMED("squeeze2", squeeze, "X axes+", .edits = "axes>axis"),
    SAME(squeeze, .edits = "axes>axis"),
    RENAMED("unsqueeze2", unsqueeze, "X AxesTensorList+|AxesTensor", .edits = "axes>axis"),
    SAME(unsqueeze, .edits = "axes>axis"),
    RENAMED("transpose2", transpose, .edits = "axis>perm"),
    SAME(transpose, .edits = "axis>perm"),
    SAME(concat, "X* AxisTensor"),
    SAME(stack, "X*", "Y"),
    SAME(split, "X SectionsTensorList+ AxisTensor", "Out*"),
    SAME(unbind, "X", "Out*"),
    SAME(unstack, "X", "Y*"),
    RENAMED("expand_v2", expand, "X Shape|expand_shapes_tensor+"),
    RENAMED("expand_as_v2", expand_as, "X Y"),
    RENAMED("expand", tile, "X ExpandTimes|expand_times_tensor+", .edits = "expand_times>repeat_times"),
    SAME(tile, "X RepeatTimes|repeat_times_tensor+|repeat_times+"),
    SAME(broadcast_tensors, "X*", "Out*"),
    SAME(flip, "X"),
    SAME(roll, "X ShiftsTensor"),
    SAME(pad, "X pad_value"),

    SAME(pad3d, "X Paddings", .edits = "value>pad_value"),
    SAME(pixel_shuffle, "X"),
    SAME(pixel_unshuffle, "X"),
    SAME(channel_shuffle, "X"),
    RENAMED("shuffle_channel", channel_shuffle, .edits = "group>groups"),

    SAME(slice, STARTS_ENDS, .adjust = choose_slice),
    SAME(strided_slice, STARTS_ENDS " StridesTensor|StridesTensorList+", NULL,
         "open_end_is_minus_one=1 stops_before_first=1", choose_slice),
    RENAMED("set_value", set_value_with_tensor, "Input ValueTensor StartsTensorList+ EndsTensorList+ StepsTensorList+",
            NULL, "open_end_is_minus_one=1", choose_set_value),
    SAME(gather, "X Index Axis"),
    SAME(gather_nd, "X Index"),
    SAME(index_select, "X Index", .edits = "dim>axis"),
    SAME(index_sample, "X Index"),
    SAME(take_along_axis, "Input Index", "Result", "Axis>axis"),
    SAME(put_along_axis, "Input Index Value", "Result", "Axis>axis Reduce>reduce Include_self>include_self"),
    SAME(index_put, "x indices* value", "out"),
    SAME(scatter, "X Ids Updates"),
    SAME(scatter_nd_add, "X Index Updates"),
    SAME(repeat_interleave, "X - RepeatsTensor", .edits = "Repeats>repeats dim>axis"),
    RENAMED("lookup_table_v2", embedding, "Ids W"),
    RENAMED("lookup_table", embedding, "Ids W", .adjust = drop_id_column),
    RENAMED("where_index", nonzero, "Condition"),
    SAME(masked_select, "X Mask", "Y"),

    INTERPOLATED("nearest_interp_v2", nearest_interp, NULL),
    INTERPOLATED("bilinear_interp_v2", bilinear_interp, NULL),
    INTERPOLATED("bicubic_interp_v2", bicubic_interp, NULL),
    INTERPOLATED("nearest_interp", nearest_interp, "ratio_from_sizes=1"),
    INTERPOLATED("bilinear_interp", bilinear_interp, "ratio_from_sizes=1"),
    RENAMED("grid_sampler", grid_sample, "X Grid", "Output"),

    SAME(yolo_box, "X ImgSize", "Boxes Scores"),
    SAME(prior_box, "Input Image", "Boxes Variances"),
    SAME(box_coder, "PriorBox PriorBoxVar TargetBox", "OutputBox"),
    SAME(multiclass_nms3, "BBoxes Scores RoisNum", "Out Index NmsRoisNum"),
    RENAMED("multiclass_nms2", multiclass_nms3, "BBoxes Scores", "Out Index", .edits = "index_has_lod=1"),
    RENAMED("multiclass_nms", multiclass_nms3, "BBoxes Scores", .edits = "marks_no_detections=1"),
    SAME(matrix_nms, "BBoxes Scores", "Out Index RoisNum"),
    RENAMED("generate_proposals_v2", generate_proposals, "Scores BboxDeltas ImShape Anchors Variances",
            "RpnRois RpnRoiProbs RpnRoisNum", "pre_nms_topN>pre_nms_top_n post_nms_topN>post_nms_top_n"),
    SAME(distribute_fpn_proposals, "FpnRois RoisNum", "MultiFpnRois* MultiLevelRoIsNum* RestoreIndex"),
    SAME(roi_align, "X ROIs RoisNum"),

    SAME(rnn, "Input PreState* WeightList* SequenceLength -", "Out - State*"),
    SAME(lstm, "Input Weight Bias H0 C0", "Hidden Cell"),
    SAME(gru, "Input Weight Bias H0", "Hidden"),
    SAME(sequence_pool, "X"),
    SAME(crf_decoding, "Emission Transition Label Length", "ViterbiPath"),

    SAME(quantize_linear, "X Scale", "Y"),
    SAME(dequantize_linear, "X Scale", "Y"),
    SAME(fake_quantize_abs_max, "X", "Out OutScale"),
    SAME(fake_quantize_moving_average_abs_max, "X InScale", "Out OutScale"),
    RENAMED("fake_quantize_range_abs_max", fake_quantize_moving_average_abs_max, "X InScale", "Out OutScale"),
    SAME(fake_channel_wise_quantize_abs_max, "X", "Out OutScale", .adjust = read_stored_scales),
    SAME(fake_dequantize_max_abs, "X Scale"),
    SAME(fake_channel_wise_dequantize_max_abs, "X Scales*"),
    SAME(fake_quantize_dequantize_abs_max, "X", "Out OutScale"),
    SAME(fake_quantize_dequantize_moving_average_abs_max, "X InScale"),
    SAME(fake_channel_wise_quantize_dequantize_abs_max, "X", "Out OutScale"),
    RENAMED("moving_average_abs_max_scale", assign, "X"),

    SAME(select_input, "X* Mask"),
    RENAMED("write_to_array", array_write, "- X I", .adjust = read_written_array),
    RENAMED("read_from_array", array_read, "X I"),
    RENAMED("lod_array_length", array_length, "X"),
    RENAMED("tensor_array_to_tensor", array_to_tensor, "X", "Out OutIndex"),
};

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
    if (!op || !op->elementwise)
        return (cr_translation){0};
    const bool binary = cr_op_operand_count(op) == 2 && !op->inputs[1].optional;
    return binary ? (cr_translation){type, op, "X Y", .adjust = align_at_axis}
                  : (cr_translation){type, op, .inputs = "X"};
}
