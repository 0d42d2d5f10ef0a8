/* The likeliest path through a sequence of scores, and the paths of a beam search. */
#include "ops/groups.h"

/* Inputs: emissions; transitions, after a row for starting and one for ending; optional labels; optional lengths, with
 * which the emissions are [batch, time, tags] and have no LoD. */
static cr_status crf_infer(cr_call *call)
{
    const cr_tensor *x = call->in[0], *lengths = call->in[3];
    int64_t tags = cr_last_dim(x);
    CR_REQUIRE(call,
               x->shape.rank == (lengths ? 3 : 2) && tags > 0 &&
                   cr_shape_equal(&call->in[1]->shape, &CR_SHAPE(tags + 2, tags)),
               "the emissions do not fit the transitions");
    CR_REQUIRE(call, !call->in[2] || call->in[2]->count == x->count / tags, "it needs a label for each step");
    CR_REQUIRE(call, !lengths || lengths->count == x->shape.dims[0], "it needs a length for each sequence");
    return cr_output(call, 0, CORACLE_INT64, &CR_SHAPE(x->shape.dims[0], lengths ? x->shape.dims[1] : 1));
}

static int64_t best_tag(const float *scores, const float *extra, int64_t step, int64_t tags)
{
    int64_t best = 0;
    for (int64_t i = 1; i < tags; i++)
        best = scores[i] + extra[i * step] > scores[best] + extra[best * step] ? i : best;
    return best;
}

/* The scores for beginning with each tag, for going from each to each, and for ending with each. */
typedef struct {
    const float *starts, *moves, *ends;
    int64_t tags;
} transitions;

/* Viterbi's algorithm. `scores` has room for every step and tag. Returns the path's score. */
static float decode_path(int64_t *path, const float *x, int64_t length, transitions model, float *scores)
{
    const float *moves = model.moves;
    const int64_t tags = model.tags;
    for (int64_t t = 0; t < length; t++) {
        for (int64_t i = 0; i < tags; i++) {
            int64_t from = t ? best_tag(scores + (t - 1) * tags, moves + i, tags, tags) : 0;
            scores[t * tags + i] =
                (t ? scores[(t - 1) * tags + from] + moves[from * tags + i] : model.starts[i]) + x[t * tags + i];
        }
    }
    for (int64_t t = length - 1; t >= 0; t--)
        path[t] = t == length - 1 ? best_tag(scores + t * tags, model.ends, 1, tags)
                                  : best_tag(scores + t * tags, moves + path[t + 1], tags, tags);
    return length > 0 ? scores[(length - 1) * tags + path[length - 1]] + model.ends[path[length - 1]] : 0;
}

static cr_status crf_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *labels = call->in[2];
    cr_groups sequences = {.count = x->shape.dims[0], .sizes = call->in[3]};
    if (!call->in[3])
        CR_TRY(cr_sequences_of(call, x, &sequences));
    float *scores;
    CR_TRY(cr_scratch(call, x->count, sizeof *scores, &scores));
    int64_t *path = call->out[0]->data, tags = cr_last_dim(x);
    const float *rows = call->in[1]->data;
    const transitions model = {rows, rows + 2 * tags, rows + tags, tags};
    cr_fill(call->out[0], 0);
    for (int64_t sequence = 0, first = 0; sequence < sequences.count; sequence++) {
        int64_t length = cr_group_size(&sequences, sequence), room = call->in[3] ? x->shape.dims[1] : length;
        CR_REQUIRE(call, length >= 0 && length <= room, "length %" PRId64 " is outside the time axis", length);
        decode_path(path + first, (const float *)x->data + first * tags, length, model, scores);
        for (int64_t t = first; labels && t < first + length; t++)
            path[t] = path[t] == cr_get_int(labels, t);
        first += room;
    }
    return CORACLE_OK;
}

/* It gives each path's score, and the paths, padded with 0 to the longest. If the tags include those for beginning and
 * ending, they are the last and the one before. */
static cr_status viterbi_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *lengths = call->in[2];
    const int64_t batch = x->shape.dims[0], steps = x->shape.dims[1], tags = x->shape.dims[2];
    const bool has_ends = cr_flag(call, "include_bos_eos_tag", true);
    CR_REQUIRE(call, tags > has_ends && cr_shape_equal(&call->in[1]->shape, &CR_SHAPE(tags, tags)),
               "the emissions do not fit the transitions");
    CR_REQUIRE(call, lengths->count == batch, "it needs a length for each sequence");
    int64_t longest = 0;
    for (int64_t i = 0; i < batch; i++) {
        const int64_t length = cr_get_int(lengths, i);
        CR_REQUIRE(call, length >= 0 && length <= steps, "length %" PRId64 " is outside the time axis", length);
        longest = CR_MAX(longest, length);
    }
    CR_TRY(cr_allocate_output(call, 0, CORACLE_FLOAT32, &CR_SHAPE(batch)));
    CR_TRY(cr_allocate_output(call, 1, CORACLE_INT64, &CR_SHAPE(batch, longest)));
    cr_fill(call->out[1], 0);
    float *zeros;
    CR_TRY(cr_scratch(call, (longest + 1) * tags, sizeof *zeros, &zeros));
    memset(zeros, 0, (size_t)tags * sizeof *zeros);
    const float *moves = call->in[1]->data;
    const transitions model = {has_ends ? moves + (tags - 1) * tags : zeros, moves,
                               has_ends ? moves + (tags - 2) * tags : zeros, tags};
    for (int64_t i = 0; i < batch; i++) {
        int64_t *path = longest > 0 ? (int64_t *)call->out[1]->data + i * longest : NULL;
        const float *emissions = longest > 0 ? (const float *)x->data + i * steps * tags : NULL;
        cr_set_real(call->out[0], i, decode_path(path, emissions, cr_get_int(lengths, i), model, zeros + tags));
    }
    return CORACLE_OK;
}

/* The ids and their parents are [time, batch, beams]. Each beam is followed back from its last step. */
static cr_status gather_tree_reference(cr_call *call)
{
    const int64_t *dims = call->in[0]->shape.dims, step_size = dims[1] * dims[2];
    CR_REQUIRE(call, cr_shape_equal(&call->in[0]->shape, &call->in[1]->shape), "it needs a parent for each id");
    for (int64_t i = 0; i < step_size; i++) {
        const int64_t first_beam = i - i % dims[2];
        for (int64_t t = dims[0] - 1, beam = i % dims[2]; t >= 0; t--) {
            const int64_t at = t * step_size + first_beam + beam;
            cr_set_int(call->out[0], t * step_size + i, cr_get_int(call->in[0], at));
            if (t > 0)
                CR_TRY(cr_index(call, cr_get_int(call->in[1], at), dims[2], &beam));
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_crf_decoding = {
    .name = "crf_decoding",
    .inputs = {{"emission", .type = CR_FLOAT32},
               {"transition", .type = CR_FLOAT32, .rank = 2},
               {"label", .type = CR_INDICES, .optional = true},
               {"length", .type = CR_INDICES, .optional = true}},
    .outputs = 1,
    .internal = true,
    .infer = crf_infer,
    .reference = crf_reference,
};

const cr_op cr_op_viterbi_decode = {
    .name = "viterbi_decode",
    .inputs = {{"potentials", .type = CR_FLOAT32, .rank = 3},
               {"transition_params", .type = CR_FLOAT32, .rank = 2},
               {"lengths", .type = CR_INDICES}},
    .outputs = 2,
    .honours = "include_bos_eos_tag",
    .reference = viterbi_reference,
};

const cr_op cr_op_gather_tree = {
    .name = "gather_tree",
    .inputs = {{"ids", .type = CR_INDICES, .rank = 3}, {"parents", .type = CR_INDICES}},
    .outputs = 1,
    .infer = cr_infer_same,
    .reference = gather_tree_reference,
};
