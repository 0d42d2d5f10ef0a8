/* Operators that rearrange sequences, which lie end to end with their offsets in the LoD. Most have no shape rules,
 * since a plan with sequences is never used twice anyway. */
#include "ops/groups.h"

/* An output that is put together from rows of inputs. Its sequences are counted first, and then filled. */
typedef struct {
    cr_call *call;
    size_t *offsets;
    int64_t count, row_size, rows_made;
} sequence_builder;

static cr_status begin_sequences(cr_call *call, int64_t count, sequence_builder *b)
{
    *b = (sequence_builder){.call = call};
    CR_TRY(cr_scratch(call, cr_size_add(count, 1), sizeof *b->offsets, &b->offsets));
    b->offsets[0] = 0;
    return CORACLE_OK;
}

static void count_sequence(sequence_builder *b, int64_t length)
{
    b->offsets[b->count + 1] = (size_t)cr_size_add((int64_t)b->offsets[b->count], length);
    b->count++;
}

static cr_status set_counted_lod(const sequence_builder *b)
{
    return cr_set_output_lod(b->call, 0, (cr_lod){&(coracle_lod_level){b->offsets, (size_t)b->count + 1}, 1});
}

/* The output's rows are like those of `shape`. */
static cr_status allocate_sequences(sequence_builder *b, cr_shape shape)
{
    shape.dims[0] = (int64_t)b->offsets[b->count];
    b->row_size = cr_shape_product(&shape, 1, shape.rank);
    CR_TRY(cr_allocate_output(b->call, 0, b->call->in[0]->dtype, &shape));
    return set_counted_lod(b);
}

static void append_rows(sequence_builder *b, const cr_tensor *from, int64_t first, int64_t count)
{
    cr_copy_elements(b->call->out[0], b->rows_made * b->row_size, from, first * b->row_size, count * b->row_size);
    b->rows_made += count;
}

static int64_t start_of(const cr_groups *sequences, int64_t index)
{
    return (int64_t)sequences->offsets[index];
}

/* The new offsets are the second input's LoD, or else its elements, or else the attribute. */
static cr_status lod_reset_reference(cr_call *call)
{
    enum { MOST_LEVELS = 16 };
    const cr_tensor *x = call->in[0], *y = call->in[1];
    const cr_attribute *target = cr_attributes_list(call->attributes, "target_lod");
    coracle_lod_level levels[MOST_LEVELS];
    cr_lod lod = y ? y->lod : (cr_lod){0};
    if (lod.count == 0) {
        const size_t kept = cr_flag(call, "append", false) ? x->lod.count : 0;
        const int64_t count = y ? y->count : target->count;
        CR_REQUIRE(call, kept < MOST_LEVELS, "the LoD would be over the limit of %d levels", MOST_LEVELS);
        size_t *offsets;
        CR_TRY(cr_scratch(call, count, sizeof *offsets, &offsets));
        for (int64_t i = 0; i < count; i++)
            offsets[i] = (size_t)(y ? cr_get_int(y, i) : target->ints[i]);
        for (size_t i = 0; i < kept; i++)
            levels[i] = x->lod.levels[i];
        levels[kept] = (coracle_lod_level){offsets, (size_t)count};
        lod = (cr_lod){levels, kept + 1};
    }
    cr_tensor result = *x;
    result.lod = lod;
    CR_TRY(cr_sequences_of(call, &result, &(cr_groups){0}));
    return cr_copy_to_output(call, 0, &result);
}

/* The lengths of one level of the second input's LoD, by which the first is repeated. */
static cr_status read_repeats(const cr_call *call, int64_t level, cr_groups *repeats)
{
    const cr_lod lod = call->in[1]->lod;
    level = level == -1 ? (int64_t)lod.count - 1 : level;
    CR_REQUIRE(call, level >= 0 && level < (int64_t)lod.count && lod.levels[level].count > 0,
               "the second input's LoD has no such level");
    *repeats = (cr_groups){.count = (int64_t)lod.levels[level].count - 1, .offsets = lod.levels[level].offsets};
    for (int64_t i = 0; i < repeats->count; i++) {
        CR_REQUIRE(call, cr_group_size(repeats, i) >= 0, "the second input's LoD must rise");
        repeats->rows = cr_size_add(repeats->rows, cr_group_size(repeats, i));
    }
    CR_REQUIRE(call, call->in[0]->shape.rank > 0, "a scalar has no rows");
    return CORACLE_OK;
}

/* Repeats each sequence, or without a LoD each row. */
static cr_status sequence_expand_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    cr_groups repeats, own;
    CR_TRY(read_repeats(call, cr_int(call, "ref_level", -1), &repeats));
    if (repeats.count == 0)
        return cr_copy_to_output(call, 0, x);
    const bool by_sequence = x->lod.count > 0 && cr_is(call->node, &cr_op_sequence_expand);
    own = (cr_groups){.count = x->shape.dims[0], .rows = 1};
    if (by_sequence)
        CR_TRY(cr_sequences_of(call, x, &own));
    CR_REQUIRE(call, own.count == repeats.count, "it has %" PRId64 " repeat counts for %" PRId64, repeats.count,
               own.count);
    sequence_builder b;
    CR_TRY(begin_sequences(call, by_sequence ? repeats.rows : repeats.count, &b));
    for (int64_t i = 0; i < own.count; i++) {
        for (int64_t left = cr_group_size(&repeats, i); by_sequence && left > 0; left--)
            count_sequence(&b, cr_group_size(&own, i));
        if (!by_sequence)
            count_sequence(&b, cr_group_size(&repeats, i));
    }
    CR_TRY(allocate_sequences(&b, x->shape));
    for (int64_t i = 0; i < own.count && b.row_size > 0; i++)
        for (int64_t left = cr_group_size(&repeats, i); left > 0; left--)
            append_rows(&b, x, by_sequence ? start_of(&own, i) : i, cr_group_size(&own, i));
    if (!by_sequence && cr_is(call->node, &cr_op_sequence_expand))
        call->out[0]->lod = (cr_lod){0};
    return CORACLE_OK;
}

static cr_status sequence_concat_reference(cr_call *call)
{
    cr_groups first, sequences;
    CR_TRY(cr_sequences_of(call, call->in[0], &first));
    for (int k = 1; k < call->in_count; k++) {
        cr_shape shape = call->in[k]->shape;
        shape.dims[0] = first.rows;
        CR_TRY(cr_sequences_of(call, call->in[k], &sequences));
        CR_REQUIRE(call,
                   sequences.count == first.count && call->in[k]->dtype == call->in[0]->dtype &&
                       cr_shape_equal(&shape, &call->in[0]->shape),
                   "the inputs need as many sequences, of like rows");
    }
    sequence_builder b;
    CR_TRY(begin_sequences(call, first.count, &b));
    for (int64_t i = 0; i < first.count; i++) {
        int64_t length = 0;
        for (int k = 0; k < call->in_count; k++)
            length += (int64_t)(cr_last_offsets(call->in[k])[i + 1] - cr_last_offsets(call->in[k])[i]);
        count_sequence(&b, length);
    }
    CR_TRY(allocate_sequences(&b, call->in[0]->shape));
    for (int64_t i = 0; i < first.count; i++) {
        for (int k = 0; k < call->in_count; k++) {
            const size_t *offsets = cr_last_offsets(call->in[k]);
            append_rows(&b, call->in[k], (int64_t)offsets[i], (int64_t)(offsets[i + 1] - offsets[i]));
        }
    }
    return CORACLE_OK;
}

static cr_status sequence_reverse_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, x, &sequences));
    sequence_builder b = {call, .row_size = cr_shape_product(&x->shape, 1, x->shape.rank)};
    for (int64_t i = 0; i < sequences.count; i++)
        for (int64_t row = start_of(&sequences, i + 1) - 1; row >= start_of(&sequences, i); row--)
            append_rows(&b, x, row, 1);
    return CORACLE_OK;
}

static cr_status sequence_slice_reference(cr_call *call)
{
    const cr_tensor *firsts = call->in[1], *lengths = call->in[2];
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, call->in[0], &sequences));
    CR_REQUIRE(call, firsts->count == sequences.count && lengths->count == sequences.count,
               "it needs an offset and a length for each sequence");
    sequence_builder b;
    CR_TRY(begin_sequences(call, sequences.count, &b));
    for (int64_t i = 0; i < sequences.count; i++) {
        CR_REQUIRE(call, cr_size_add(cr_get_int(firsts, i), cr_get_int(lengths, i)) <= cr_group_size(&sequences, i),
                   "the part lies outside sequence %" PRId64, i);
        count_sequence(&b, cr_get_int(lengths, i));
    }
    CR_TRY(allocate_sequences(&b, call->in[0]->shape));
    for (int64_t i = 0; i < sequences.count; i++)
        append_rows(&b, call->in[0], start_of(&sequences, i) + cr_get_int(firsts, i), cr_get_int(lengths, i));
    return CORACLE_OK;
}

static cr_status sequence_reshape_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    const int64_t width = cr_int(call, "new_dim", 0);
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, x, &sequences));
    sequence_builder b;
    CR_TRY(begin_sequences(call, sequences.count, &b));
    for (int64_t i = 0; i < sequences.count; i++) {
        const int64_t elements = cr_group_size(&sequences, i) * cr_last_dim(x);
        CR_REQUIRE(call, width > 0 && elements % width == 0, "sequence %" PRId64 " does not fill rows of %" PRId64, i,
                   width);
        count_sequence(&b, elements / width);
    }
    CR_TRY(allocate_sequences(&b, CR_SHAPE(0, width)));
    cr_copy_elements(call->out[0], 0, x, 0, x->count);
    return CORACLE_OK;
}

/* It gives [sequences, length, ...], and each sequence's own length. The filler is one number, or a whole row. */
static cr_status sequence_pad_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *filler = call->in[1], *out = call->out[0];
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, x, &sequences));
    const int64_t row_size = cr_shape_product(&x->shape, 1, x->shape.rank), wanted = cr_int(call, "padded_length", -1);
    CR_REQUIRE(call, x->shape.rank < CR_MAX_RANK && (filler->count == 1 || filler->count == row_size),
               "the filler must be one number, or one row");
    int64_t length = CR_MAX(wanted, 0);
    for (int64_t i = 0; i < sequences.count; i++)
        length = CR_MAX(length, cr_group_size(&sequences, i));
    CR_REQUIRE(call, wanted < 0 || length == wanted, "a sequence is longer than padded_length");
    cr_shape shape = x->shape;
    shape.dims[0] = length;
    cr_shape_insert(&shape, 0, sequences.count);
    CR_TRY(cr_allocate_output(call, 0, x->dtype, &shape));
    CR_TRY(cr_allocate_output(call, 1, CORACLE_INT64, &CR_SHAPE(sequences.count)));
    for (int64_t i = 0; i < sequences.count; i++) {
        const int64_t own = cr_group_size(&sequences, i), first_padded = (i * length + own) * row_size;
        cr_set_int(call->out[1], i, own);
        cr_copy_elements(out, i * length * row_size, x, start_of(&sequences, i) * row_size, own * row_size);
        for (int64_t j = 0; own < length && j < row_size; j++)
            cr_convert_element(out, first_padded + j, filler, filler->count == 1 ? 0 : j);
        for (int64_t row = 1; row < length - own && row_size > 0; row++)
            cr_copy_elements(out, first_padded + row * row_size, out, first_padded, row_size);
    }
    return CORACLE_OK;
}

static cr_status sequence_unpad_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *lengths = call->in[1];
    CR_REQUIRE(call, x->shape.rank >= 2 && lengths->count == x->shape.dims[0],
               "it needs a length for each padded sequence");
    sequence_builder b;
    CR_TRY(begin_sequences(call, lengths->count, &b));
    for (int64_t i = 0; i < lengths->count; i++) {
        const int64_t length = cr_get_int(lengths, i);
        CR_REQUIRE(call, length >= 0 && length <= x->shape.dims[1], "length %" PRId64 " is outside the time axis",
                   length);
        count_sequence(&b, length);
    }
    cr_shape shape = x->shape.rank == 2 ? CR_SHAPE(0, 0, 1) : x->shape;
    cr_shape_remove(&shape, 0);
    CR_TRY(allocate_sequences(&b, shape));
    for (int64_t i = 0; i < lengths->count; i++)
        append_rows(&b, x, i * x->shape.dims[1], cr_get_int(lengths, i));
    return CORACLE_OK;
}

/* Each id with those that follow it in its sequence. */
static cr_status sequence_enumerate_reference(cr_call *call)
{
    const int64_t window = cr_int(call, "win_size", 1), filler = cr_int(call, "pad_value", 0);
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, call->in[0], &sequences));
    CR_REQUIRE(call, call->in[0]->count == sequences.rows, "the ids must be one column");
    CR_TRY(cr_allocate_output(call, 0, call->in[0]->dtype, &CR_SHAPE(sequences.rows, window)));
    for (int64_t i = 0; i < sequences.count; i++)
        for (int64_t row = start_of(&sequences, i), end = start_of(&sequences, i + 1); row < end; row++)
            for (int64_t j = 0; j < window; j++)
                cr_set_int(call->out[0], row * window + j, row + j < end ? cr_get_int(call->in[0], row + j) : filler);
    return cr_set_output_lod(call, 0, call->in[0]->lod);
}

/* Which ids go: those that sequence_erase lists, or the blanks and repeats of CTC. */
typedef struct {
    const cr_attribute *erased;
    int64_t blank;
    bool drops_blanks, merges_repeats;
} id_filter;

/* Copies the ids of [first, end) that stay, to `to` in the output. Returns how many. */
static int64_t filter_ids(const cr_call *call, const id_filter *filter, int64_t first, int64_t end, int64_t to)
{
    int64_t kept = 0;
    for (int64_t i = first; i < end; i++) {
        const int64_t id = cr_get_int(call->in[0], i);
        bool goes = (filter->drops_blanks && id == filter->blank) ||
                    (filter->merges_repeats && i > first && id == cr_get_int(call->in[0], i - 1));
        for (int64_t j = 0; j < filter->erased->count; j++)
            goes |= id == filter->erased->ints[j];
        if (!goes)
            cr_set_int(call->out[0], to + kept++, id);
    }
    return kept;
}

static cr_status align_padded(cr_call *call, const id_filter *filter)
{
    const cr_tensor *x = call->in[0], *lengths = call->in[1];
    CR_REQUIRE(call, x->shape.rank == 2 && lengths->count == x->shape.dims[0], "it needs a length for each row of ids");
    CR_TRY(cr_allocate_output(call, 1, x->dtype, &CR_SHAPE(lengths->count, 1)));
    cr_fill(call->out[0], cr_real(call, "padding_value", 0));
    for (int64_t i = 0, width = cr_last_dim(x); i < lengths->count; i++) {
        const int64_t length = cr_get_int(lengths, i);
        CR_REQUIRE(call, length >= 0 && length <= width, "length %" PRId64 " is outside the time axis", length);
        cr_set_int(call->out[1], i, filter_ids(call, filter, i * width, i * width + length, i * width));
    }
    return CORACLE_OK;
}

static cr_status filter_sequences_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    const bool is_ctc = cr_is(call->node, &cr_op_ctc_align);
    const id_filter filter = {cr_attributes_list(call->attributes, "tokens"), cr_int(call, "blank", 0), is_ctc,
                              is_ctc && cr_flag(call, "merge_repeated", true)};
    CR_TRY(cr_allocate_output(call, 0, x->dtype, &x->shape));
    if (is_ctc && call->in[1] && x->lod.count == 0)
        return align_padded(call, &filter);
    if (is_ctc)
        CR_TRY(cr_allocate_output(call, 1, x->dtype, &CR_SHAPE(0)));
    cr_groups sequences;
    sequence_builder b;
    CR_TRY(cr_sequences_of(call, x, &sequences));
    CR_REQUIRE(call, x->count == sequences.rows, "the ids must be one column");
    CR_TRY(begin_sequences(call, sequences.count, &b));
    for (int64_t i = 0; i < sequences.count; i++)
        count_sequence(
            &b, filter_ids(call, &filter, start_of(&sequences, i), start_of(&sequences, i + 1), (int64_t)b.offsets[i]));
    const int64_t kept = (int64_t)b.offsets[b.count];
    if (kept == 0 && is_ctc) { /* Paddle's mark for nothing */
        CR_TRY(cr_allocate_output(call, 0, x->dtype, &CR_SHAPE(1, 1)));
        cr_set_int(call->out[0], 0, -1);
    } else {
        CR_TRY(cr_output(call, 0, x->dtype, &CR_SHAPE(kept, 1)));
    }
    return set_counted_lod(&b);
}

/* Sequence i of the updates is added to row i, at the columns that the ids give. */
static cr_status sequence_scatter_reference(cr_call *call)
{
    const cr_tensor *ids = call->in[1], *out = call->out[0];
    cr_groups sequences;
    CR_TRY(cr_sequences_of(call, ids, &sequences));
    CR_REQUIRE(
        call, sequences.count == out->shape.dims[0] && ids->count == sequences.rows && call->in[2]->count == ids->count,
        "it needs a sequence of ids for each row, and an update for each id");
    cr_copy_elements(out, 0, call->in[0], 0, out->count);
    for (int64_t row = 0; row < sequences.count; row++) {
        for (int64_t i = start_of(&sequences, row), column; i < start_of(&sequences, row + 1); i++) {
            CR_TRY(cr_index(call, cr_get_int(ids, i), cr_last_dim(out), &column));
            const int64_t at = row * cr_last_dim(out) + column;
            cr_set_real(out, at, cr_get_real(out, at) + cr_get_real(call->in[2], i));
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_lod_reset = {
    .name = "lod_reset",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE, .optional = true}},
    .outputs = 1,
    .honours = "target_lod append",
    .internal = true,
    .reference = lod_reset_reference,
};

const cr_op cr_op_sequence_expand = {
    .name = "sequence_expand",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "ref_level",
    .internal = true,
    .reference = sequence_expand_reference,
};

const cr_op cr_op_sequence_expand_as = {
    .name = "sequence_expand_as",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .internal = true,
    .reference = sequence_expand_reference,
};

const cr_op cr_op_sequence_concat = {
    .name = "sequence_concat",
    .inputs = {{"x", .type = CR_ANY_TYPE, .list = true}},
    .outputs = 1,
    .internal = true,
    .reference = sequence_concat_reference,
};

const cr_op cr_op_sequence_reverse = {
    .name = "sequence_reverse",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .internal = true,
    .infer = cr_infer_same,
    .reference = sequence_reverse_reference,
};

const cr_op cr_op_sequence_slice = {
    .name = "sequence_slice",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"offset", .type = CR_INDICES}, {"length", .type = CR_INDICES}},
    .outputs = 1,
    .internal = true,
    .reference = sequence_slice_reference,
};

const cr_op cr_op_sequence_reshape = {
    .name = "sequence_reshape",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 2}},
    .outputs = 1,
    .honours = "new_dim",
    .internal = true,
    .reference = sequence_reshape_reference,
};

const cr_op cr_op_sequence_pad = {
    .name = "sequence_pad",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"pad_value", .type = CR_ANY_TYPE}},
    .outputs = 2,
    .honours = "padded_length",
    .internal = true,
    .reference = sequence_pad_reference,
};

const cr_op cr_op_sequence_unpad = {
    .name = "sequence_unpad",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"length", .type = CR_INDICES}},
    .outputs = 1,
    .internal = true,
    .reference = sequence_unpad_reference,
};

const cr_op cr_op_sequence_enumerate = {
    .name = "sequence_enumerate",
    .inputs = {{"x", .type = CR_INDICES}},
    .outputs = 1,
    .honours = "win_size pad_value",
    .internal = true,
    .reference = sequence_enumerate_reference,
};

const cr_op cr_op_sequence_erase = {
    .name = "sequence_erase",
    .inputs = {{"x", .type = CR_INDICES}},
    .outputs = 1,
    .honours = "tokens",
    .internal = true,
    .reference = filter_sequences_reference,
};

const cr_op cr_op_ctc_align = {
    .name = "ctc_align",
    .inputs = {{"input", .type = CR_INDICES}, {"input_length", .type = CR_INDICES, .optional = true}},
    .outputs = 2,
    .honours = "blank merge_repeated padding_value",
    .internal = true,
    .reference = filter_sequences_reference,
};

const cr_op cr_op_sequence_scatter = {
    .name = "sequence_scatter",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 2}, {"ids", .type = CR_INDICES}, {"updates", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .internal = true,
    .infer = cr_infer_same,
    .reference = sequence_scatter_reference,
};
