/* The families of operators. Each file exports its records as an array that ends with an empty one. */
#include "ops/op.h"

extern const cr_op cr_convolution_ops[], cr_pooling_ops[], cr_product_ops[], cr_einsum_ops[], cr_attention_ops[],
    cr_layers_ops[], cr_top_class_ops[], cr_normalization_ops[], cr_unary_ops[], cr_binary_ops[], cr_reduction_ops[],
    cr_ordering_ops[], cr_creation_ops[], cr_reshape_ops[], cr_transposing_ops[], cr_joining_ops[], cr_repeating_ops[],
    cr_padding_ops[], cr_slicing_ops[], cr_indexing_ops[], cr_resize_ops[], cr_sampling_ops[], cr_box_ops[],
    cr_suppression_ops[], cr_recurrent_ops[], cr_sequence_ops[], cr_quantization_ops[], cr_control_ops[],
    cr_random_ops[], cr_custom_ops[];

static const struct {
    const char *title;
    const cr_op *records;
} families[] = {
    {"Convolution", cr_convolution_ops},
    {"Pooling", cr_pooling_ops},
    {"Products", cr_product_ops},
    {"Products", cr_einsum_ops},
    {"Products", cr_attention_ops},
    {"Products", cr_layers_ops},
    {"Products", cr_top_class_ops},
    {"Normalisation", cr_normalization_ops},
    {"Activations and arithmetic on one tensor", cr_unary_ops},
    {"Arithmetic, comparison and logic", cr_binary_ops},
    {"Reduction and ordering", cr_reduction_ops},
    {"Reduction and ordering", cr_ordering_ops},
    {"Making tensors", cr_creation_ops},
    {"Making tensors", cr_random_ops},
    {"Making tensors", cr_custom_ops},
    {"Shape and layout", cr_reshape_ops},
    {"Shape and layout", cr_transposing_ops},
    {"Shape and layout", cr_joining_ops},
    {"Shape and layout", cr_repeating_ops},
    {"Shape and layout", cr_padding_ops},
    {"Indexing", cr_slicing_ops},
    {"Indexing", cr_indexing_ops},
    {"Resampling", cr_resize_ops},
    {"Resampling", cr_sampling_ops},
    {"Detection", cr_box_ops},
    {"Detection", cr_suppression_ops},
    {"Sequences", cr_recurrent_ops},
    {"Sequences", cr_sequence_ops},
    {"Simulated quantisation", cr_quantization_ops},
    {"Control flow and tensor arrays", cr_control_ops},
};

const cr_op *cr_op_find(const char *name)
{
    for (size_t i = 0; i < CR_COUNT(families); i++)
        for (const cr_op *op = families[i].records; op->name; op++)
            if (cr_equal(op->name, name))
                return op;
    return NULL;
}

const cr_op *cr_op_at(int index, const char **family)
{
    for (size_t i = 0; i < CR_COUNT(families); i++) {
        *family = families[i].title;
        for (const cr_op *op = families[i].records; op->name; op++)
            if (index-- == 0)
                return op;
    }
    return NULL;
}
