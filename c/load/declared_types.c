#include "load/declared_types.h"

/* The type of an output that does not depend on the inputs' types. Unknown for any other. */
static cr_dtype fixed_type(const cr_node *node, int output)
{
    if (cr_is(node, &cr_op_cast))
        return cr_attributes_dtype(&node->attributes, "dtype", CORACLE_UNKNOWN_DTYPE);
    if (cr_is_one_of(node, CR_OPS(&cr_op_argmax, &cr_op_argmin)))
        return cr_attributes_dtype(&node->attributes, "dtype", CORACLE_INT64);
    if (cr_is_one_of(node, CR_OPS(&cr_op_crf_decoding, &cr_op_nonzero, &cr_op_numel, &cr_op_array_length)))
        return CORACLE_INT64;
    if (cr_is_one_of(node, CR_OPS(&cr_op_topk, &cr_op_argsort)) && output == 1)
        return CORACLE_INT64;
    if (cr_is(node, &cr_op_viterbi_decode))
        return output == 0 ? CORACLE_FLOAT32 : CORACLE_INT64;
    if (cr_is_one_of(node, CR_OPS(&cr_op_unique, &cr_op_unique_consecutive)))
        return output == 0 ? node->inputs[0]->dtype : cr_index_dtype(&node->attributes);
    if (cr_is(node, &cr_op_shape))
        return CORACLE_INT32;
    if (cr_is_one_of(node, CR_OPS(&cr_op_multiclass_nms3, &cr_op_matrix_nms)) && output > 0)
        return CORACLE_INT32;
    if (cr_is_one_of(node, CR_OPS(&cr_op_equal, &cr_op_not_equal, &cr_op_less_than, &cr_op_less_equal,
                                  &cr_op_greater_than, &cr_op_greater_equal, &cr_op_isnan, &cr_op_isinf,
                                  &cr_op_isfinite, &cr_op_all, &cr_op_any, &cr_op_equal_all)))
        return CORACLE_BOOL;
    return CORACLE_UNKNOWN_DTYPE;
}

static bool keeps_first_inputs_type(const cr_node *node)
{
    const cr_op *const *movers =
        CR_OPS(&cr_op_transpose, &cr_op_concat, &cr_op_stack, &cr_op_split, &cr_op_split_with_num, &cr_op_unstack,
               &cr_op_expand, &cr_op_tile, &cr_op_flip, &cr_op_pad, &cr_op_slice, &cr_op_strided_slice, &cr_op_gather,
               &cr_op_gather_nd, &cr_op_index_select, &cr_op_max, &cr_op_min);
    const cr_op *const *arithmetic = CR_OPS(&cr_op_scale, &cr_op_clip, &cr_op_add, &cr_op_subtract, &cr_op_multiply,
                                            &cr_op_floor_divide, &cr_op_remainder, &cr_op_maximum, &cr_op_minimum);
    return node->op->view || cr_is_one_of(node, movers) || cr_is_one_of(node, arithmetic);
}

/* Only a corrected type is passed on: where two declarations merely disagree, either may be the wrong one. */
static void correct_block(cr_block *block, bool *corrected)
{
    CR_EACH_NODE(node, block) {
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            correct_block(node->blocks[i], corrected);
        const cr_value *first = node->input_count > 0 ? node->inputs[0] : NULL;
        const bool inherits = first && corrected[first->id] && keeps_first_inputs_type(node);
        for (int i = 0; i < node->output_count; i++) {
            cr_value *output = node->outputs[i];
            const cr_dtype dtype = inherits ? first->dtype : fixed_type(node, i);
            if (dtype != CORACLE_UNKNOWN_DTYPE && dtype != output->dtype) {
                output->dtype = dtype;
                corrected[output->id] = true;
            }
        }
    }
}

void cr_correct_declared_types(cr_loader *loader)
{
    correct_block(&loader->graph->main, CR_NEW(&loader->temporary, bool, loader->graph->value_count));
}
