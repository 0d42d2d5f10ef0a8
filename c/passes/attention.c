/* Recognises softmax(query key + mask) value, and takes in the scalings and transposes around it. */
#include "fused/attention.h"
#include "ops/math/elementwise.h"
#include "passes/rewrite.h"

/* The value before any scaling without a bias, whose factor goes into `scale`. */
static cr_value *before_scaling(cr_value *value, double *scale)
{
    cr_activation activation;
    if (value->uses != 1 || !cr_node_activation(value->producer, &activation) || activation.kind != CR_LINEAR ||
        activation.b != 0)
        return value;
    *scale *= activation.a;
    return value->producer->inputs[0];
}

static bool keeps_last_axis(const cr_perm *perm)
{
    return perm->from[perm->rank - 1] == perm->rank - 1;
}

static bool transposes(const cr_node *matmul, const char *which)
{
    return cr_attributes_int(&matmul->attributes, which, 0) != 0;
}

/* Adds the next operand as it was before its transpose. A query's rows must stay dense. */
static void add_operand(cr_pass *pass, cr_node *node, cr_value *value, bool transposed_by_matmul)
{
    cr_attention *attention = node->fused;
    const int operand = node->input_count, rank = attention->out_perm.rank;
    cr_perm *perm = &attention->perms[operand];
    if (cr_node_perm(value->producer, perm) && perm->rank == rank && (operand != CR_QUERY || keeps_last_axis(perm)))
        value = value->producer->inputs[0];
    else
        *perm = cr_perm_identity(rank);
    if (transposed_by_matmul) {
        const int64_t last = perm->from[rank - 1];
        perm->from[rank - 1] = perm->from[rank - 2];
        perm->from[rank - 2] = last;
    }
    if (operand != CR_VALUE)
        value = before_scaling(value, &attention->scale);
    cr_node_add_input(pass->graph, node, value);
}

static void absorb_transpose(cr_node *transpose)
{
    cr_node *producer = cr_sole_producer(transpose, transpose->inputs[0], &cr_op_attention);
    cr_perm perm;
    if (!producer || !cr_node_perm(transpose, &perm))
        return;
    cr_attention *attention = producer->fused;
    if (perm.rank != attention->out_perm.rank || !keeps_last_axis(&perm) || !cr_perm_is_identity(&attention->out_perm))
        return;
    attention->out_perm = perm;
    cr_node_set_output(producer, 0, transpose->outputs[0]);
    cr_node_remove(transpose);
}

static bool suits_attention(const cr_node *scores, const cr_node *softmax, const cr_value *mask, const cr_value *values)
{
    const int rank = values->shape.rank;
    const int64_t axis = cr_attributes_int(&softmax->attributes, "axis", -1);
    const bool one_rank = rank >= 3 && scores->inputs[0]->shape.rank == rank && scores->inputs[1]->shape.rank == rank;
    const bool mask_fits =
        !mask || (mask->dtype == CORACLE_FLOAT32 && mask->shape.rank >= 0 && mask->shape.rank <= rank);
    return one_rank && mask_fits && values->dtype == CORACLE_FLOAT32 && (axis == -1 || axis == rank - 1) &&
           !transposes(scores, "transpose_x");
}

/* Works back from the matmul with the values. */
static void recognize_attention(cr_pass *pass, cr_node *weighing)
{
    const cr_node *softmax = cr_sole_producer(weighing, weighing->inputs[0], &cr_op_softmax);
    if (!softmax || transposes(weighing, "transpose_x"))
        return;
    const cr_node *masking = cr_sole_producer(weighing, softmax->inputs[0], &cr_op_add);
    cr_value *mask = masking ? masking->inputs[1] : NULL, *values = weighing->inputs[1];
    cr_value *scaled_scores = masking ? masking->inputs[0] : softmax->inputs[0];
    double scale = 1;
    const cr_node *scores = cr_sole_producer(weighing, before_scaling(scaled_scores, &scale), &cr_op_matmul);
    if (!scores || !suits_attention(scores, softmax, mask, values))
        return;

    cr_node *node = cr_node_new(pass->graph, &cr_op_attention, weighing);
    cr_attention *attention = node->fused = CR_NEW(&pass->graph->arena, cr_attention, 1);
    *attention = (cr_attention){.out_perm = cr_perm_identity(values->shape.rank), .scale = scale};
    add_operand(pass, node, scores->inputs[0], false);
    add_operand(pass, node, scores->inputs[1], transposes(scores, "transpose_y"));
    add_operand(pass, node, values, transposes(weighing, "transpose_y"));
    cr_node_add_input(pass->graph, node, mask);
    cr_node_add_output(pass->graph, node, weighing->outputs[0]);
    cr_block_insert(weighing->parent, node, weighing);
    cr_node_remove(weighing);
}

void cr_fuse_attention(cr_pass *pass, cr_node *node)
{
    if (cr_is(node, &cr_op_transpose))
        absorb_transpose(node);
    else if (cr_is(node, &cr_op_matmul))
        recognize_attention(pass, node);
}
