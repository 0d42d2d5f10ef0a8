#include "ocr/reader.h"

#include "base/system.h"
#include "exec/session.h"

static cr_status prepare_input(cr_reader *reader, cr_stage_kind kind, const cr_image *image, cr_resize_axis x,
                               cr_resize_axis y, coracle_tensor *input)
{
    cr_preprocessing preprocessing = reader->pipeline->stages[kind].preprocessing;
    preprocessing.x = x;
    preprocessing.y = y;
    cr_image_context context = cr_image_context_of(reader);
    cr_team_adjust(reader->team);
    if (kind == CR_DETECTOR) /* the others' inputs are too small to share */
        context.team = reader->team;

    const int64_t size = cr_size_mul(cr_size_mul(x.padded, y.padded), 3 * sizeof(float));
    CR_TRY(cr_storage_reserve(&reader->planes, size, reader->budget, &reader->error));
    *input = (coracle_tensor){.dtype = CORACLE_FLOAT32,
                              .rank = 4,
                              .shape = {1, 3, y.padded, x.padded},
                              .data = reader->planes.data,
                              .size = (size_t)size};
    return cr_image_to_planes(&context, image, &preprocessing, reader->planes.data, &reader->scratch);
}

static cr_status run_network(cr_reader *reader, cr_stage_kind kind, const coracle_tensor *input,
                             const coracle_tensor **output)
{
    coracle_session **session = &reader->sessions[kind];
    if (!*session) {
        CR_TRY(cr_session_create(reader->pipeline->stages[kind].model, session, &reader->error));
        cr_session_share_budget(*session, reader->budget);
    }
    const cr_enclosing_call call = {.team = reader->team, .cancelled = reader->cancelled};
    const double start = cr_seconds();
    CR_TRY(cr_session_run_within(*session, call, input, 1, &reader->error));
    reader->network_seconds += cr_seconds() - start;

    *output = cr_session_output(*session, 0);
    const int rank = cr_stage_kinds[kind].output_rank;
    if ((*output)->dtype != CORACLE_FLOAT32 || (*output)->rank != rank || (*output)->size == 0)
        return CR_FAIL(&reader->error, CORACLE_BAD_MODEL, "its output must be float32 of rank %d, and not empty", rank);
    return CORACLE_OK;
}

cr_status cr_run_stage(cr_reader *reader, cr_stage_kind kind, const cr_image *image, cr_resize_axis x, cr_resize_axis y,
                       const coracle_tensor **output)
{
    coracle_tensor input;
    cr_status status = prepare_input(reader, kind, image, x, y, &input);
    if (status == CORACLE_OK)
        status = run_network(reader, kind, &input, output);
    if (status != CORACLE_OK && status != CORACLE_CANCELLED)
        cr_error_prefix(&reader->error, "%s", cr_stage_kinds[kind].title);
    return status;
}

int64_t cr_likeliest_class(const float *probabilities, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (probabilities[i] > probabilities[best])
            best = i;
    return best;
}

void cr_reader_trim_networks(cr_reader *reader)
{
    for (int kind = 0; kind < CR_STAGE_COUNT; kind++)
        if (reader->sessions[kind])
            cr_session_trim(reader->sessions[kind]);
    cr_storage_release(&reader->planes, reader->budget);
    cr_storage_release(&reader->scratch, reader->budget);
}

void cr_reader_trim(cr_reader *reader)
{
    cr_reader_trim_networks(reader);
    cr_storage_release(&reader->crop, reader->budget);
    cr_storage_release(&reader->rotated, reader->budget);
    cr_storage_release(&reader->ink, reader->budget);
    cr_list_release(&reader->characters, reader->budget);
    cr_list_release(&reader->texts, reader->budget);
    cr_list_release(&reader->words, reader->budget);
}

void cr_reader_close(cr_reader *reader)
{
    cr_reader_trim(reader);
    for (int kind = 0; kind < CR_STAGE_COUNT; kind++)
        if (reader->sessions[kind])
            cr_session_destroy(reader->sessions[kind]);
}
