/* These lists never change. */
#include "load/first_names.h"

#include "ops/words.h"

static const char first_in_both[] =
    "conv2d depthwise_conv2d conv2d_transpose depthwise_conv2d_transpose pool2d max_pool2d_with_index matmul bmm "
    "einsum batch_norm group_norm instance_norm layer_norm softmax log_softmax relu relu6 leaky_relu elu selu "
    "celu gelu sigmoid logsigmoid swish silu mish softplus softsign softshrink tanh_shrink thresholded_relu stanh "
    "tanh scale clip pow abs sign floor ceil round trunc square sqrt rsqrt reciprocal exp expm1 log log2 log10 "
    "log1p erf sin cos tan asin acos atan sinh cosh logical_not bitwise_not cast dropout elementwise_pow equal "
    "not_equal less_than less_equal greater_than greater_equal logical_and logical_or logical_xor bitwise_and "
    "bitwise_or bitwise_xor where prelu sum mean logsumexp p_norm cumsum argsort assign_value linspace eye "
    "meshgrid one_hot shape randint reshape flatten squeeze unsqueeze assign transpose pixel_shuffle "
    "pixel_unshuffle channel_shuffle concat stack split unbind unstack expand broadcast_tensors tile flip roll "
    "pad pad3d slice strided_slice set_value gather index_select repeat_interleave gather_nd take_along_axis "
    "index_sample put_along_axis scatter scatter_nd_add index_put masked_select nearest_interp bilinear_interp "
    "roi_align deformable_conv box_coder prior_box yolo_box distribute_fpn_proposals multiclass_nms3 matrix_nms "
    "rnn quantize_linear dequantize_linear fake_quantize_abs_max fake_quantize_moving_average_abs_max "
    "fake_channel_wise_quantize_abs_max fake_dequantize_max_abs fake_channel_wise_dequantize_max_abs "
    "fake_quantize_dequantize_abs_max fake_quantize_dequantize_moving_average_abs_max "
    "fake_channel_wise_quantize_dequantize_abs_max while share_data increment sync_batch_norm";

static const char first_in_json[] =
    "hardtanh hardsigmoid hardswish hardshrink isnan isinf isfinite add subtract multiply divide maximum minimum "
    "floor_divide remainder fmax fmin add_n prod max min amax amin all any argmax argmin topk full full_int_array "
    "full_batch_size_like full_with_tensor full_like arange tril triu shape64 numel uniform gaussian "
    "split_with_num expand_as set_value_with_tensor embedding nonzero bicubic_interp grid_sample "
    "generate_proposals if create_array array_write array_read slice_array_dense array_length array_to_tensor "
    "assign_out memcpy print shadow_feed";

static const char first_in_protobuf[] =
    "matmul_v2 mul affine_channel brelu hard_sigmoid hard_swish hard_shrink isnan_v2 isinf_v2 isfinite_v2 "
    "elementwise_add elementwise_sub elementwise_mul norm elementwise_div elementwise_max elementwise_min "
    "elementwise_floordiv elementwise_mod elementwise_fmax elementwise_fmin reduce_sum reduce_mean reduce_prod "
    "reduce_max reduce_min reduce_amax reduce_amin reduce_all reduce_any arg_max arg_min top_k_v2 top_k "
    "fill_constant_batch_size_like fill_constant fill_any_like fill_zeros_like range one_hot_v2 tril_triu size "
    "uniform_random gaussian_random reshape2 flatten_contiguous_range squeeze2 unsqueeze2 "
    "moving_average_abs_max_scale flatten2 transpose2 shuffle_channel expand_v2 expand_as_v2 lookup_table_v2 "
    "lookup_table where_index nearest_interp_v2 bilinear_interp_v2 bicubic_interp_v2 grid_sampler "
    "deformable_conv_v1 multiclass_nms2 multiclass_nms generate_proposals_v2 lstm gru sequence_pool crf_decoding "
    "fake_quantize_range_abs_max conditional_block select_input write_to_array read_from_array lod_array_length "
    "tensor_array_to_tensor";

bool cr_was_first_json_name(const char *name)
{
    return cr_has_word(first_in_both, name) || cr_has_word(first_in_json, name);
}

bool cr_was_first_protobuf_name(const char *name)
{
    return cr_has_word(first_in_both, name) || cr_has_word(first_in_protobuf, name);
}
