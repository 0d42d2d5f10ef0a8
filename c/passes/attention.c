/* Recognises softmax(q k + mask) v, and takes in the scalings and transposes around it. */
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

/* Adds an operand as it was before its transpose, and records that. A query's rows must stay dense. */
static void add_operand(cr_pass *pass, cr_node *node, cr_value *value, const char *perm_name, int rank, bool flipped,
                        double *scale)
{
    cr_perm perm;
    bool is_query = node->input_count == 0;
    if (cr_node_perm(value->producer, &perm) && perm.rank == rank && (!is_query || perm.from[rank - 1] == rank - 1))
        value = value->producer->inputs[0];
    else
        perm = (cr_perm){rank, {0, 1, 2, 3, 4, 5, 6, 7, 8}};
    if (flipped) {
        int64_t last = perm.from[rank - 1];
        perm.from[rank - 1] = perm.from[rank - 2];
        perm.from[rank - 2] = last;
    }
    cr_attributes_set_ints(&pass->graph->arena, &node->attributes, perm_name, perm.from, rank);
    cr_node_add_input(pass->graph, node, scale ? before_scaling(value, scale) : value);
}

static bool flips(const cr_node *product, const char *which)
{
    return cr_attributes_int(&product->attributes, which, 0) != 0;
}

static void absorb_transpose(cr_pass *pass, cr_node *node)
{
    cr_node *attention = cr_sole_producer(node, node->inputs[0], &cr_op_attention);
    cr_perm perm;
    if (!attention || !cr_node_perm(node, &perm) || perm.rank != cr_attributes_int(&attention->attributes, "rank", 0) ||
        perm.from[perm.rank - 1] != perm.rank - 1 || cr_attributes_find(&attention->attributes, "out_perm"))
        return;
    cr_attributes_set_ints(&pass->graph->arena, &attention->attributes, "out_perm", perm.from, perm.rank);
    cr_node_set_output(attention, 0, node->outputs[0]);
    cr_node_remove(node);
}

void cr_fuse_attention(cr_pass *pass, cr_node *node)
{
    if (cr_is(node, &cr_op_transpose))
        absorb_transpose(pass, node);
    const cr_node *softmax = cr_is(node, &cr_op_matmul) && !flips(node, "transpose_x")
                                 ? cr_sole_producer(node, node->inputs[0], &cr_op_softmax)
                                 : NULL;
    if (!softmax)
        return;
    const cr_node *masking = cr_sole_producer(node, softmax->inputs[0], &cr_op_add);
    cr_value *mask = masking ? masking->inputs[1] : NULL, *values = node->inputs[1];
    double scale = 1;
    const cr_node *scores =
        cr_sole_producer(node, before_scaling((masking ? masking : softmax)->inputs[0], &scale), &cr_op_matmul);
    int rank = values->shape.rank;
    int64_t axis = cr_attributes_int(&softmax->attributes, "axis", -1);
    if (!scores || flips(scores, "transpose_x") || rank < 3 || scores->inputs[0]->shape.rank != rank ||
        scores->inputs[1]->shape.rank != rank || (axis != -1 && axis != rank - 1) || values->dtype != CORACLE_FLOAT32 ||
        (mask && (mask->dtype != CORACLE_FLOAT32 || mask->shape.rank < 0 || mask->shape.rank > rank)))
        return;
    cr_node *attention = cr_node_new(pass->graph, &cr_op_attention, node);
    add_operand(pass, attention, scores->inputs[0], "q_perm", rank, false, &scale);
    add_operand(pass, attention, scores->inputs[1], "k_perm", rank, flips(scores, "transpose_y"), &scale);
    add_operand(pass, attention, values, "v_perm", rank, flips(node, "transpose_y"), NULL);
    cr_node_add_input(pass->graph, attention, mask);
    cr_node_add_output(pass->graph, attention, node->outputs[0]);
    cr_attributes_set_int(&pass->graph->arena, &attention->attributes, "rank", rank);
    cr_attributes_set_real(&pass->graph->arena, &attention->attributes, "scale", scale);
    cr_block_insert(node->parent, attention, node);
    cr_node_remove(node);
}
