#include "load/objections.h"

#include "ops/words.h"

/* What any operator may carry. */
static const char bookkeeping[] =
    /* Of Paddle's graphs and executors */
    "op_* @* __* name place place_type stop_gradient persistable trainable need_clip is_distributed is_parameter "
    "origin_id chunk_id sym_shape_str execution_stream scheduling_priority is_test inplace in_place force_cpu "
    /* Choices among libraries */
    "use_cudnn use_gpudnn use_mkldnn use_onednn use_quantizer use_addto mkldnn_data_type onednn_data_type "
    "exhaustive_search workspace_size_MB "
    /* Notes that quantisation tools leave for TensorRT and Paddle Lite */
    "with_quant_attr has_quant_info skip_quant enable_int8 support_int8 quantization_type bit_length activation_bits "
    "weight_bits quantize_weight_bits quant_axis out_scale weight_scale Input_scale X_scale *_threshold *_quant_scale "
    "*0_scale *.min *.max";

/* Nearly every default is. */
static bool is_zero_or_empty(const cr_attribute *attribute)
{
    bool zero = !attribute->text || !*attribute->text;
    for (int64_t i = 0; i < attribute->count; i++)
        zero &= attribute->texts ? !*attribute->texts[i] : attribute->reals[i] == 0;
    return zero;
}

static bool stands_for_operand(const cr_op *op, const char *name)
{
    for (int i = 0; i < CR_MAX_OPERANDS; i++)
        if (op->inputs[i].or_attribute && cr_equal(op->inputs[i].name, name))
            return true;
    return false;
}

static const char *spell_out_values(cr_loader *loader, cr_word word)
{
    char text[256] = "";
    for (size_t at = 0, length; at <= word.values_length; at += length + 1) {
        length = strcspn(word.values + at, "| ");
        cr_append(text, sizeof text, "%s%.*s%s", at > 0 ? " or " : "", (int)length, word.values + at,
                  length > 0 ? "" : "nothing");
    }
    return cr_arena_text(&loader->temporary, text, strlen(text));
}

const char *cr_object_to_attribute(cr_loader *loader, const cr_attribute *attribute, const char *name, const cr_op *op,
                                   cr_known_names more)
{
    if (stands_for_operand(op, name))
        return NULL;
    cr_word honoured = cr_find_word(more.honours, name);
    if (!honoured.found && cr_has_word(more.ignores, name))
        return NULL;
    if (!honoured.found)
        honoured = cr_find_word(op->honours, name);
    if (honoured.values) {
        const char *value = attribute->text
                                ? attribute->text
                                : cr_arena_printf(&loader->temporary, "%g", attribute->count ? attribute->reals[0] : 0);
        if (cr_word_value_index(honoured, value) >= 0)
            return NULL;
        return cr_arena_printf(&loader->temporary, "attribute %s is \"%s\", and only %s is implemented",
                               attribute->name, value, spell_out_values(loader, honoured));
    }
    if (honoured.found || is_zero_or_empty(attribute) || cr_has_word(op->ignores, name) ||
        cr_has_word(bookkeeping, name))
        return NULL;
    return cr_arena_printf(&loader->temporary, "attribute %s is not implemented", attribute->name);
}

/* Where Paddle has no rule for an operator's result it declares a float32 scalar, so those prove nothing. */
static const char *object_to_inputs(cr_loader *loader, const cr_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const cr_operand *operand = cr_node_operand(node, i);
        const cr_value *input = node->inputs[i];
        if (!input)
            continue;
        const bool holds_integers = cr_is_public(input->dtype) && !cr_is_real(input->dtype);
        const char *wanted = holds_integers ? cr_wanted_type(operand->type, input->dtype) : NULL;
        if (wanted)
            return cr_arena_printf(&loader->temporary, "input %s is %s, and must be %s", operand->name,
                                   cr_dtype_name(input->dtype), wanted);
        if (operand->rank > 0 && input->shape.rank > 0 && input->shape.rank != operand->rank)
            return cr_arena_printf(&loader->temporary, "input %s has rank %d, and must have %d", operand->name,
                                   input->shape.rank, operand->rank);
    }
    return NULL;
}

static const char *object_to_dtype(cr_loader *loader, const cr_node *node)
{
    if (!cr_has_word(node->op->honours, "dtype") || cr_attributes_dtype(&node->attributes, "dtype", CORACLE_FLOAT32))
        return NULL;
    const int64_t number = cr_attributes_int(&node->attributes, "dtype", 0), int16 = 1;
    const char *code = number == int16 ? "int16" : cr_arena_printf(&loader->temporary, "%" PRId64, number);
    return cr_arena_printf(&loader->temporary, "element type %s is not implemented",
                           cr_attributes_text(&node->attributes, "dtype", code));
}

const char *cr_object_to_types(cr_loader *loader, const cr_node *node)
{
    const char *objection = object_to_dtype(loader, node);
    return objection || !loader->declares_reliably ? objection : object_to_inputs(loader, node);
}
