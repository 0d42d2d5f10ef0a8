/* The losses that pick each label's score. Those that work element by element are in math/pointwise.c. */
#include "ops/expansion.h"

/* The scores are [outer, classes, inner], and the labels [outer, inner]. */
static cr_status labelled_lines(const cr_call *call, cr_lines *lines, int *axis)
{
    const cr_shape *shape = &call->in[0]->shape;
    CR_TRY(cr_axis(call, cr_int(call, "axis", 1), shape->rank, axis));
    *lines = cr_lines_along(shape, *axis);
    CR_REQUIRE(call, shape->rank > 0 && call->in[1]->count == lines->outer * lines->inner,
               "it needs a label for each row of scores");
    CR_REQUIRE(call, !call->in[2] || call->in[2]->count == lines->extent, "it needs a weight for each class");
    return CORACLE_OK;
}

static cr_status nll_loss_infer(cr_call *call)
{
    cr_lines lines;
    int axis, reduces;
    CR_TRY(labelled_lines(call, &lines, &axis));
    CR_TRY(cr_choice(call, "reduction", &reduces));
    cr_shape shape = call->in[0]->shape;
    shape.dims[axis] = 1;
    if (!cr_flag(call, "keepdim", false))
        cr_shape_remove(&shape, axis);
    return cr_output(call, 0, call->in[0]->dtype, reduces ? &(cr_shape){0} : &shape);
}

static cr_status nll_loss_reference(cr_call *call)
{
    enum { EACH, MEAN, SUM };
    cr_lines lines;
    int axis, reduction;
    CR_TRY(labelled_lines(call, &lines, &axis));
    CR_TRY(cr_choice(call, "reduction", &reduction));
    const int64_t ignored = cr_int(call, "ignore_index", -100);
    double total = 0, total_weight = 0;
    for (int64_t i = 0; i < call->in[1]->count; i++) {
        const int64_t label = cr_get_int(call->in[1], i);
        double loss = 0;
        if (label != ignored) {
            CR_REQUIRE(call, label >= 0 && label < lines.extent, "label %" PRId64 " is outside %" PRId64 " classes",
                       label, lines.extent);
            const double weight = call->in[2] ? cr_get_real(call->in[2], label) : 1;
            loss = -weight * cr_get_real(call->in[0], cr_line_start(lines, i) + label * lines.inner);
            total_weight += weight;
        }
        total += loss;
        if (reduction == EACH)
            cr_set_real(call->out[0], i, loss);
    }
    if (reduction != EACH)
        cr_set_real(call->out[0], 0, reduction == MEAN && total_weight != 0 ? total / total_weight : total);
    return CORACLE_OK;
}

/* It gives the probabilities, and then the loss. */
static cr_status expand_cross_entropy_with_softmax(cr_expansion *e)
{
    const int64_t axis = cr_attributes_int(e->attributes, "axis", -1);
    const bool has_logits = cr_attributes_int(e->attributes, "use_softmax", 1);
    cr_value *probabilities = has_logits ? cr_with_int(e, CR_EMIT(e, softmax, e->in[0]), "axis", axis) : e->in[0];
    if (cr_attributes_int(e->attributes, "soft_label", 0)) {
        cr_value *terms = CR_EMIT(e, multiply, CR_EMIT(e, log, probabilities), e->in[1]);
        e->results[1] = cr_emit_scale(e, cr_emit_reduction(e, &cr_op_sum, terms, CR_INTS(e, axis), true), -1, 0);
        return cr_yield(e, probabilities);
    }
    cr_value *logarithms =
        has_logits ? cr_with_int(e, CR_EMIT(e, log_softmax, e->in[0]), "axis", axis) : CR_EMIT(e, log, e->in[0]);
    cr_value *loss = cr_with_own_attributes(e, CR_EMIT(e, nll_loss, logarithms, e->in[1]));
    e->results[1] = cr_with_int(e, cr_with_int(e, loss, "axis", axis), "keepdim", 1);
    return cr_yield(e, probabilities);
}

static cr_status expand_log_loss(cr_expansion *e)
{
    const double epsilon = cr_attributes_real(e->attributes, "epsilon", 0);
    cr_value *label = e->in[1], *log_yes = CR_EMIT(e, log, cr_emit_scale(e, e->in[0], 1, epsilon));
    cr_value *log_no = CR_EMIT(e, log, cr_emit_scale(e, cr_emit_scale(e, e->in[0], -1, 1), 1, epsilon));
    cr_value *if_no = CR_EMIT(e, multiply, cr_emit_scale(e, label, 1, -1), log_no);
    return cr_yield(e, CR_EMIT(e, subtract, if_no, CR_EMIT(e, multiply, label, log_yes)));
}

static cr_status expand_label_smooth(cr_expansion *e)
{
    const double share = cr_attributes_real(e->attributes, "epsilon", 0);
    cr_value *prior = e->in[1];
    if (!prior) {
        cr_value *classes = cr_emit_item(e, CR_EMIT(e, shape64, e->in[0]), 0, -1);
        prior = CR_EMIT(e, reciprocal, cr_emit_cast(e, classes, e->in[0]->dtype));
    }
    cr_value *kept = cr_emit_scale(e, e->in[0], 1 - share, 0);
    return cr_yield(e, CR_EMIT(e, add, kept, cr_emit_scale(e, prior, share, 0)));
}

const cr_op cr_op_nll_loss = {
    .name = "nll_loss",
    .inputs = {{"input", .type = CR_REALS},
               {"label", .type = CR_INDICES},
               {"weight", .type = CR_REALS, .optional = true}},
    .outputs = 1,
    .honours = "ignore_index reduction=none|mean|sum",
    .infer = nll_loss_infer,
    .reference = nll_loss_reference,
};

const cr_op cr_op_cross_entropy_with_softmax = {
    .name = "cross_entropy_with_softmax",
    .inputs = {{"input", .type = CR_REALS}, {"label", .type = CR_ANY_TYPE}},
    .outputs = 2,
    .honours = "soft_label use_softmax ignore_index axis",
    .ignores = "numeric_stable_mode",
    .expand = expand_cross_entropy_with_softmax,
};

const cr_op cr_op_label_smooth = {
    .name = "label_smooth",
    .inputs = {{"label", .type = CR_REALS}, {"prior_dist", .type = CR_REALS, .optional = true}},
    .outputs = 1,
    .honours = "epsilon",
    .expand = expand_label_smooth,
};

const cr_op cr_op_log_loss = {
    .name = "log_loss",
    .inputs = {{"x", .type = CR_FLOAT32}, {"y", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "epsilon",
    .expand = expand_log_loss,
};
