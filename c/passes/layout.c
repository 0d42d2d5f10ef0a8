/* Makes maps channels-last, without a second notion of layout in the graph: it only adds and moves transposes.
 *
 * A convolution or pooling is wrapped, so that it works on NHWC. Nodes are visited in order, and one that reads a
 * transpose, and can work with its axes in any order, trades places with it. The transpose sinks until it meets the
 * next convolution's, and the two cancel:
 *
 *     conv -> relu -> conv
 *     T -> conv -> T' -> relu -> T -> conv -> T'       wrapped
 *     T -> conv -> relu -> T' -> T -> conv -> T'       sunk
 *     T -> conv -> relu -> conv -> T'                  cancelled
 *
 * A node whose input was transpose(source, perm) is made to read the source, so its axis i becomes axis perm.from[i].
 * An operator that is not in the table at the end simply keeps its transpose, and its meaning. */
#include "passes/rewrite.h"

/* A new value declared as the transpose of `value`. */
static cr_value *declare_transposed(cr_pass *pass, const cr_value *value, const cr_perm *perm)
{
    cr_value *result = cr_value_new(pass->graph);
    result->dtype = value->dtype;
    result->shape.rank = perm->rank;
    const bool declared = value->shape.rank >= 0 && value->shape.rank <= perm->rank;
    const int leading_axes = perm->rank - value->shape.rank; /* gained as in broadcasting */
    for (int i = 0; i < perm->rank; i++) {
        const int64_t axis = perm->from[i] - leading_axes;
        if (!declared)
            result->shape.dims[i] = -1;
        else
            result->shape.dims[i] = axis < 0 ? 1 : value->shape.dims[axis];
    }
    return result;
}

static cr_node *insert_transpose(cr_pass *pass, const cr_node *origin, cr_node *next, cr_value *from,
                                 const cr_perm *perm, cr_value *to)
{
    cr_node *node = cr_node_new(pass->graph, &cr_op_transpose, origin);
    cr_node_add_input(pass->graph, node, from);
    cr_node_add_output(pass->graph, node, to);
    cr_attributes_set_ints(&pass->graph->arena, &node->attributes, "perm", perm->from, perm->rank);
    cr_block_insert(origin->parent, node, next);
    return node;
}

/* The value transposed, for `reader`. One of lower rank first gains leading axes, as in broadcasting. */
static cr_value *transposed(cr_pass *pass, cr_node *reader, cr_value *value, cr_perm perm, bool broadcast)
{
    cr_perm earlier;
    if (cr_node_perm(value->producer, &earlier) && earlier.rank == perm.rank) {
        for (int i = 0; i < perm.rank; i++)
            perm.from[i] = earlier.from[perm.from[i]];
        value = value->producer->inputs[0];
        broadcast = false;
    }
    if (cr_perm_is_identity(&perm) && !broadcast)
        return value;
    const cr_node *twin = value->transposed ? value->transposed->producer : NULL;
    if (twin && twin->parent == reader->parent && cr_node_perm(twin, &earlier) && cr_perm_equal(&earlier, &perm))
        return value->transposed;
    cr_node *node = insert_transpose(pass, reader, reader, value, &perm, declare_transposed(pass, value, &perm));
    cr_attributes_set_int(&pass->graph->arena, &node->attributes, "broadcast", broadcast);
    return value->transposed = node->outputs[0];
}

/* Makes input `index` the source that `perm` would turn into it. */
static void read_source(cr_pass *pass, cr_node *node, int index, const cr_perm *perm, bool broadcast)
{
    node->inputs[index] = transposed(pass, node, node->inputs[index], cr_perm_inverse(perm), broadcast);
    node->inputs[index]->uses++;
}

/* The node now computes sources: its outputs come from transposing them by `perm`. */
static void transpose_outputs(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    cr_perm back = cr_perm_inverse(perm);
    for (int i = 0; i < node->output_count && !cr_perm_is_identity(perm); i++) {
        cr_value *output = node->outputs[i];
        cr_node_set_output(node, i, declare_transposed(pass, output, &back));
        insert_transpose(pass, node, node->next, node->outputs[i], perm, output);
    }
}

static void sink(cr_pass *pass, cr_node *node, const cr_perm *in, const cr_perm *out)
{
    read_source(pass, node, 0, in, false);
    transpose_outputs(pass, node, out);
}

static void make_channels_last(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    cr_attributes_set_text(&pass->graph->arena, &node->attributes, "data_format", "NHWC");
    sink(pass, node, perm, perm);
}

static bool resolve_axis(const cr_perm *perm, int64_t *axis)
{
    *axis += *axis < 0 ? perm->rank : 0;
    return *axis >= 0 && *axis < perm->rank;
}

/* Takes away result axis `axis`, and the source axis behind it. */
static void remove_axis(cr_perm *perm, int64_t axis)
{
    const int64_t gone = perm->from[axis];
    perm->rank--;
    for (int64_t i = axis; i < perm->rank; i++)
        perm->from[i] = perm->from[i + 1];
    for (int i = 0; i < perm->rank; i++)
        if (perm->from[i] > gone)
            perm->from[i]--;
}

/* Turns a list of the result's axes into the source's. If `without` is given, takes those axes out of it. */
static bool map_axes(const cr_perm *perm, const cr_tensor *axes, cr_ints *mapped, cr_perm *without)
{
    bool listed[CR_MAX_RANK] = {false};
    if (!axes || axes->count > perm->rank)
        return false;
    for (mapped->count = 0; mapped->count < axes->count; mapped->count++) {
        int64_t axis = cr_get_int(axes, mapped->count);
        if (!resolve_axis(perm, &axis))
            return false;
        listed[axis] = true;
        mapped->items[mapped->count] = perm->from[axis];
    }
    for (int axis = perm->rank - 1; without && axis >= 0; axis--)
        if (listed[axis])
            remove_axis(without, axis);
    return true;
}

static bool map_attribute(const cr_node *node, const char *name, const cr_perm *perm, cr_ints *mapped, cr_perm *without)
{
    const cr_attribute *axes = cr_attributes_list(&node->attributes, name);
    return map_axes(perm, &(cr_tensor){.dtype = CORACLE_INT64, .count = axes->count, .data = axes->ints}, mapped,
                    without);
}

static void set_ints_attribute(cr_pass *pass, cr_node *node, const char *name, const cr_ints *list)
{
    cr_attributes_set_ints(&pass->graph->arena, &node->attributes, name, list->items, list->count);
}

/* For an operator whose last input lists axes, which it keeps or drops. Its first `tensors` inputs are data. */
static void sink_through_axes(cr_pass *pass, cr_node *node, const cr_perm *perm, int tensors, bool drops)
{
    cr_value **axes = &node->inputs[node->input_count - 1];
    cr_perm out = *perm;
    cr_ints mapped;
    if (!map_axes(perm, cr_elements(pass, *axes), &mapped, drops ? &out : NULL) || mapped.count == 0)
        return;
    *axes = cr_value_new_ints(pass->graph, mapped.items, mapped.count);
    for (int i = 0; i < tensors; i++)
        read_source(pass, node, i, perm, false);
    transpose_outputs(pass, node, &out);
}

static void sink_through_slice(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    cr_perm out = *perm;
    cr_ints axes, dropped;
    if (!map_attribute(node, "axes", perm, &axes, NULL) || !map_attribute(node, "decrease_axis", perm, &dropped, &out))
        return;
    set_ints_attribute(pass, node, "axes", &axes);
    set_ints_attribute(pass, node, "decrease_axis", &dropped);
    sink(pass, node, perm, &out);
}

/* A squeeze leaves an axis that is not 1, and networks rely on that for the batch or for a whole map. One spatial axis,
 * though, is how a map becomes a sequence, and there anything but 1 is an error. */
static void sink_through_squeeze(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    int64_t axis;
    if (!cr_constant_int(pass, node->inputs[1], &axis) || !resolve_axis(perm, &axis) || axis < 2 ||
        node->outputs[0]->shape.rank != perm->rank - 1)
        return;
    cr_attributes_set_int(&pass->graph->arena, &node->attributes, "strict", 1);
    sink_through_axes(pass, node, perm, 1, true);
}

/* The new axis goes where it keeps its right-hand neighbour, or else its left-hand one. */
static void sink_through_unsqueeze(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    cr_perm out = {.rank = perm->rank + 1};
    int64_t axis;
    if (perm->rank == 0 || out.rank > CR_MAX_RANK || !cr_constant_int(pass, node->inputs[1], &axis) ||
        !resolve_axis(&out, &axis))
        return;
    int64_t place = axis < perm->rank ? perm->from[axis] : perm->from[axis - 1] + 1;
    for (int i = 0; i < perm->rank; i++) {
        const int64_t source_axis = perm->from[i];
        out.from[i < axis ? i : i + 1] = source_axis < place ? source_axis : source_axis + 1;
    }
    out.from[axis] = place;
    node->inputs[1] = cr_value_new_ints(pass->graph, &place, 1);
    sink(pass, node, perm, &out);
}

static void sink_through_flatten(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    int64_t start = cr_attributes_int(&node->attributes, "start_axis", 1),
            stop = cr_attributes_int(&node->attributes, "stop_axis", 1);
    if (!resolve_axis(perm, &start) || !resolve_axis(perm, &stop) || start > stop)
        return;
    cr_perm out = *perm;
    for (int64_t axis = stop; axis > start; axis--) {
        if (perm->from[axis] != perm->from[axis - 1] + 1)
            return;
        remove_axis(&out, axis);
    }
    cr_attributes_set_int(&pass->graph->arena, &node->attributes, "start_axis", perm->from[start]);
    cr_attributes_set_int(&pass->graph->arena, &node->attributes, "stop_axis", perm->from[stop]);
    sink(pass, node, perm, &out);
}

/* With only a few channels, vectors are better filled along the rows of a channels-first map. */
static bool has_few_channels(const cr_value *source)
{
    int64_t channels = source->shape.rank > 0 ? source->shape.dims[source->shape.rank - 1] : -1;
    return channels > 1 && channels < 4;
}

static void sink_through_softmax(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    int64_t axis = cr_attributes_int(&node->attributes, "axis", -1);
    if (!resolve_axis(perm, &axis) || perm->from[axis] != perm->rank - 1 ||
        has_few_channels(node->inputs[0]->producer->inputs[0]))
        return;
    cr_attributes_set_int(&pass->graph->arena, &node->attributes, "axis", -1);
    sink(pass, node, perm, perm);
}

static bool is_one_number(const cr_value *value)
{
    return value->constant && value->constant->owned.tensor.count == 1;
}

static bool is_data(const cr_node *node, int index)
{
    return node->inputs[index] && !cr_node_operand(node, index)->optional;
}

/* Finds the transpose to move below an operator with several tensors. It pays if the others need no new one, or if it
 * came from a map, whose next reader is likely to want channels last again. */
static bool shared_perm(const cr_node *node, cr_perm *perm)
{
    bool found = false;
    for (int i = 0; i < node->input_count && !found; i++)
        found = is_data(node, i) && cr_node_perm(node->inputs[i]->producer, perm);
    for (int i = 0; i < node->input_count && found; i++) {
        const cr_value *input = node->inputs[i];
        cr_perm own;
        if (!is_data(node, i))
            continue;
        if (cr_node_perm(input->producer, &own))
            found = own.rank <= perm->rank;
        else
            found = input->shape.rank >= 0 && input->shape.rank <= perm->rank &&
                    (input->constant || cr_perm_equal(perm, &cr_to_channels_first));
    }
    return found;
}

static void sink_through_elementwise(cr_pass *pass, cr_node *node)
{
    cr_perm perm;
    if (!shared_perm(node, &perm))
        return;
    for (int i = 0; i < node->input_count; i++)
        if (is_data(node, i) && !is_one_number(node->inputs[i]))
            read_source(pass, node, i, &perm, node->inputs[i]->shape.rank != perm.rank);
    transpose_outputs(pass, node, &perm);
}

static void merge_transposes(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    cr_perm own;
    if (cr_node_perm(node, &own) && own.rank == perm->rank)
        cr_node_bypass(node, transposed(pass, node, node->inputs[0], own, false));
}

static void sink_through_resampling(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    if (!cr_channels_last(&node->attributes) && cr_perm_equal(perm, &cr_to_channels_first) &&
        !has_few_channels(node->inputs[0]->producer->inputs[0]))
        make_channels_last(pass, node, perm);
}

static void sink_through_per_channel(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    const bool source_is_channels_last = perm->rank > 2 && perm->from[0] == 0 && perm->from[1] == perm->rank - 1;
    if (!cr_channels_last(&node->attributes) && source_is_channels_last)
        make_channels_last(pass, node, perm);
}

static void sink_through_prelu(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    if (cr_equal(cr_attributes_text(&node->attributes, "mode", ""), "channel"))
        sink_through_per_channel(pass, node, perm);
}

static void permute_shape(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    cr_attributes_set_ints(&pass->graph->arena, &node->attributes, "perm", perm->from, perm->rank);
    read_source(pass, node, 0, perm, false);
}

static void sink_through_split(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    sink_through_axes(pass, node, perm, 1, false);
}

static void sink_through_reduction(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    if (!cr_attributes_int(&node->attributes, "reduce_all", 0))
        sink_through_axes(pass, node, perm, 1, !cr_attributes_int(&node->attributes, "keepdim", 0));
}

static void sink_through_argmax(cr_pass *pass, cr_node *node, const cr_perm *perm)
{
    if (!cr_attributes_int(&node->attributes, "flatten", 0))
        sink_through_axes(pass, node, perm, 1, !cr_attributes_int(&node->attributes, "keepdims", 0));
}

/* concat alone among them accepts an empty tensor of another rank, which could not be transposed. */
static bool has_one_rank(const cr_node *node, int rank)
{
    for (int i = 0; i < node->input_count - 1; i++)
        if (node->inputs[i]->shape.rank != rank)
            return false;
    return true;
}

static void sink_through_concat(cr_pass *pass, cr_node *node)
{
    cr_perm perm;
    if (shared_perm(node, &perm) && has_one_rank(node, perm.rank))
        sink_through_axes(pass, node, &perm, node->input_count - 1, false);
}

/* A convolution that cannot become a layer runs its reference, which gains nothing from channels-last. */
static void wrap_in_transposes(cr_pass *pass, cr_node *node)
{
    const bool grouped_and_transposed =
        cr_is(node, &cr_op_conv2d_transpose) && cr_attributes_int(&node->attributes, "groups", 1) > 1;
    if (!cr_channels_last(&node->attributes) && node->inputs[1]->constant && !grouped_and_transposed)
        make_channels_last(pass, node, &cr_to_channels_first);
}

/* The operators below which a transpose of input 0 can sink. Each function leaves alone a case that it cannot do. */
static const struct {
    const cr_op *const *ops;
    void (*sink)(cr_pass *pass, cr_node *node, const cr_perm *perm);
} sinks[] = {
    {CR_OPS(&cr_op_transpose), merge_transposes},
    {CR_OPS(&cr_op_nearest_interp, &cr_op_bilinear_interp, &cr_op_pixel_shuffle, &cr_op_channel_shuffle,
            &cr_op_temporal_shift),
     sink_through_resampling},
    {CR_OPS(&cr_op_batch_norm, &cr_op_group_norm), sink_through_per_channel},
    {CR_OPS(&cr_op_prelu), sink_through_prelu},
    {CR_OPS(&cr_op_shape, &cr_op_shape64), permute_shape},
    {CR_OPS(&cr_op_split, &cr_op_split_with_num), sink_through_split},
    {CR_OPS(&cr_op_sum, &cr_op_mean, &cr_op_max, &cr_op_min), sink_through_reduction},
    {CR_OPS(&cr_op_argmax, &cr_op_argmin), sink_through_argmax},
    {CR_OPS(&cr_op_slice, &cr_op_strided_slice), sink_through_slice},
    {CR_OPS(&cr_op_squeeze), sink_through_squeeze},
    {CR_OPS(&cr_op_unsqueeze), sink_through_unsqueeze},
    {CR_OPS(&cr_op_flatten), sink_through_flatten},
    {CR_OPS(&cr_op_softmax), sink_through_softmax},
};

static void sink_by_table(cr_pass *pass, cr_node *node)
{
    cr_perm perm;
    if (node->input_count == 0 || !node->inputs[0] || !cr_node_perm(node->inputs[0]->producer, &perm))
        return;
    for (size_t i = 0; i < CR_COUNT(sinks); i++)
        if (cr_is_one_of(node, sinks[i].ops))
            sinks[i].sink(pass, node, &perm);
}

void cr_choose_layout(cr_pass *pass, cr_node *node)
{
    if (cr_is_one_of(node, CR_OPS(&cr_op_conv2d, &cr_op_depthwise_conv2d, &cr_op_conv2d_transpose, &cr_op_pool2d)))
        wrap_in_transposes(pass, node);
    else if (node->op->elementwise)
        sink_through_elementwise(pass, node);
    else if (cr_is(node, &cr_op_concat))
        sink_through_concat(pass, node);
    else
        sink_by_table(pass, node);
}
