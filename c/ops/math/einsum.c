/* Einstein summation, with at most nine distinct indices. More than three operands are taken two at a time. */
#include "ops/expansion.h"
#include "ops/geometry.h"

#include <ctype.h>

enum { EINSUM_OPERANDS = CR_WALK_VIEWS - 1, LABELS = 128 };

/* The axes under an ellipsis get the labels 1, 2, ... counted from its right, which no letter has. */
typedef struct {
    int count;
    unsigned char labels[CR_MAX_RANK];
} einsum_term;

/* Reads one term. Its ellipsis stands for the axes of `rank` that the letters leave, or for `hidden` if rank is -1. */
static cr_status read_term(const cr_call *call, const char **text, int rank, int *hidden, einsum_term *term)
{
    size_t length = strcspn(*text, ",-");
    int letters = 0;
    for (size_t i = 0; i < length; i++)
        letters += (*text)[i] != '.' && (*text)[i] != ' ';
    term->count = 0;
    for (const char *end = *text + length; *text < end; ++*text) {
        unsigned char c = (unsigned char)**text;
        if (strncmp(*text, "...", 3) == 0) {
            int axes = rank < 0 ? *hidden : rank - letters;
            CR_REQUIRE(call, term->count + axes <= CR_MAX_RANK, "a term of the equation is too long");
            *hidden = CR_MAX(*hidden, axes);
            for (; axes > 0; axes--)
                term->labels[term->count++] = (unsigned char)axes;
            *text += 2;
        } else if (c != ' ') {
            CR_REQUIRE(call, c < LABELS && isalpha(c) && term->count < CR_MAX_RANK, "the equation is malformed");
            term->labels[term->count++] = c;
        }
    }
    CR_REQUIRE(call, rank < 0 || term->count == rank, "the equation does not fit an operand of rank %d", rank);
    return CORACLE_OK;
}

cr_status cr_read_einsum(const cr_call *call, cr_einsum *plan)
{
    CR_REQUIRE(call, call->in_count <= EINSUM_OPERANDS, "it takes up to %d operands", EINSUM_OPERANDS);
    const char *text = cr_attributes_text(call->attributes, "equation", "");
    einsum_term terms[EINSUM_OPERANDS] = {0}, result = {0};
    int64_t extents[LABELS] = {0};
    int uses[LABELS] = {0}, axis_of[LABELS] = {0}, hidden = 0;
    for (int i = 0; i < call->in_count; i++) {
        CR_TRY(read_term(call, &text, call->in[i]->shape.rank, &hidden, &terms[i]));
        text += *text == ',' && i + 1 < call->in_count;
        for (int j = 0; j < terms[i].count; j++) {
            int64_t extent = call->in[i]->shape.dims[j], *known = &extents[terms[i].labels[j]];
            if (uses[terms[i].labels[j]]++ == 0 || *known == 1)
                *known = extent;
            CR_REQUIRE(call, extent == *known || extent == 1, "an index has the sizes %" PRId64 " and %" PRId64, *known,
                       extent);
        }
    }
    CR_REQUIRE(call, strncmp(text, "->", 2) == 0, "the equation needs a term for each operand, then \"->\"");
    text += 2;
    CR_TRY(read_term(call, &text, -1, &hidden, &result));
    *plan = (cr_einsum){.out_rank = result.count};
    for (int i = 0; i < result.count + LABELS; i++) {
        int label = i < result.count ? result.labels[i] : i - result.count;
        CR_REQUIRE(call, uses[label] || i >= result.count, "the output has a repeated or unknown index");
        if (uses[label] == 0)
            continue;
        if (plan->space.rank == CR_MAX_RANK)
            return CR_NOT_IMPLEMENTED(call, "more than %d indices are not implemented", CR_MAX_RANK);
        uses[label] = 0;
        axis_of[label] = plan->space.rank;
        plan->space.dims[plan->space.rank++] = extents[label];
    }
    for (int i = 0; i < call->in_count; i++) {
        cr_view own = cr_view_broadcast(call->in[i], &call->in[i]->shape);
        for (int j = 0; j < terms[i].count; j++)
            plan->views[i].strides[axis_of[terms[i].labels[j]]] += own.strides[j];
    }
    CR_REQUIRE(call, cr_shape_product(&plan->space, 0, plan->space.rank) < CR_TOO_LARGE, "the sum is too large");
    return CORACLE_OK;
}

static cr_status einsum_infer(cr_call *call)
{
    cr_einsum plan;
    CR_TRY(cr_read_einsum(call, &plan));
    call->flops = 2.0 * (double)cr_shape_product(&plan.space, 0, plan.space.rank);
    plan.space.rank = plan.out_rank;
    return cr_output(call, 0, CORACLE_FLOAT32, &plan.space);
}

static cr_status einsum_reference(cr_call *call)
{
    cr_einsum plan;
    CR_TRY(cr_read_einsum(call, &plan));
    static const float one = 1;
    const float *in[EINSUM_OPERANDS];
    for (int i = 0; i < EINSUM_OPERANDS; i++)
        in[i] = i < call->in_count ? call->in[i]->data : &one;
    float *out = call->out[0]->data;
    plan.views[EINSUM_OPERANDS] = cr_view_of(call->out[0]);
    cr_fill(call->out[0], 0);
    for (cr_walk w = cr_walk_begin(&plan.space, plan.views, CR_WALK_VIEWS); w.rows_left > 0; cr_walk_next(&w))
        for (int64_t i = 0; i < w.length; i++)
            out[w.at[3] + i * w.stride[3]] +=
                in[0][w.at[0] + i * w.stride[0]] * in[1][w.at[1] + i * w.stride[1]] * in[2][w.at[2] + i * w.stride[2]];
    return CORACLE_OK;
}

/* The indices of the first two terms that `rest`, the remainder of the equation, still needs. */
static const char *shared_term(cr_arena *arena, const char *pair, const char *rest)
{
    char term[LABELS + 4] = "";
    cr_append(term, sizeof term, "%s", strchr(pair, '.') ? "..." : "");
    for (const char *c = pair; *c; c++)
        if ((unsigned char)*c < LABELS && isalpha(*c) && strchr(rest, *c) && !strchr(term, *c))
            term[strlen(term)] = *c;
    return cr_arena_text(arena, term, strlen(term));
}

static int count_letters(const char *equation)
{
    int count = 0;
    for (int c = 1; c < LABELS; c++)
        count += isalpha(c) && strchr(equation, c);
    return count;
}

static cr_status expand_einsum(cr_expansion *e)
{
    enum { LONGEST_EQUATION = 1024 };
    cr_arena *arena = &e->graph->arena;
    const char *equation = cr_attributes_text(e->attributes, "equation", "");
    const int count = e->node->input_count;
    CR_REFUSE_UNLESS(e, strstr(equation, "->") && strlen(equation) <= LONGEST_EQUATION,
                     "the equation needs \"->\", and at most %d characters", LONGEST_EQUATION);
    if (count <= EINSUM_OPERANDS) {
        CR_REFUSE_UNLESS(e, count_letters(equation) <= CR_MAX_RANK, "more than %d indices are not implemented",
                         CR_MAX_RANK);
        return CORACLE_OK;
    }
    cr_value *product = e->in[0];
    for (int i = 1; i < count; i++) {
        const char *step = equation;
        if (i < count - 1) {
            const char *first_comma = strchr(equation, ','), *rest = first_comma ? strchr(first_comma + 1, ',') : NULL;
            CR_REFUSE_UNLESS(e, rest, "the equation needs a term for each operand");
            const char *pair = cr_arena_text(arena, equation, (size_t)(rest - equation)),
                       *shared = shared_term(arena, pair, rest);
            step = cr_arena_printf(arena, "%s->%s", pair, shared);
            equation = cr_arena_printf(arena, "%s%s", shared, rest);
        }
        CR_REFUSE_UNLESS(e, count_letters(step) <= CR_MAX_RANK, "more than %d indices are not implemented",
                         CR_MAX_RANK);
        product = cr_with_text(e, CR_EMIT(e, einsum, product, e->in[i]), "equation", step);
    }
    return cr_yield(e, product);
}

const cr_op cr_op_einsum = {
    .name = "einsum",
    .inputs = {{"x", .type = CR_FLOAT32, .list = true}},
    .outputs = 1,
    .honours = "equation",
    .expand = expand_einsum,
    .infer = einsum_infer,
    .reference = einsum_reference,
};
