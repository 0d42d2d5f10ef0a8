/* Reading a page: turn it upright, find its lines, and share them among the threads. */
#include "base/cpu.h"
#include "base/system.h"
#include "ocr/detect.h"
#include "ocr/ocr.h"
#include "ocr/order.h"
#include "ocr/orientation.h"

typedef struct {
    coracle_ocr *ocr;
    cr_team *team;
    const cr_ocr_settings *settings;
    const cr_image *given;
    cr_image upright;
    int quarters; /* from the given image to the upright one */
    cr_writing writing;
    cr_error *err;
    int64_t probes; /* so many lines at the front are probes */
    atomic_bool failed;
} page_job;

static cr_line *lines_of(const page_job *job)
{
    return job->ocr->lines.items.data;
}

static void read_one_line(void *context, int64_t index, int thread)
{
    page_job *job = context;
    cr_line *line = &lines_of(job)[index];
    if (atomic_load(&job->failed) || line->text.reader)
        return;
    cr_reader *reader = &job->ocr->readers[thread];
    const double start = cr_seconds();
    const cr_line_method method = {.classifies = job->settings->classifies_lines,
                                   .probes = index < job->probes,
                                   .stands_alone = job->settings->task == CORACLE_OCR_RECOGNIZE};
    reader->status = cr_read_line(reader, &job->upright, method, line);
    reader->seconds += cr_seconds() - start;
    if (reader->status != CORACLE_OK)
        atomic_store(&job->failed, true);
}

/* Reads those of the first `count` lines that are not read yet. A thread takes whole lines, which needs no waiting
 * between layers. A lone line gets all the threads instead. */
static cr_status read_lines(page_job *job, int64_t count)
{
    coracle_ocr *ocr = job->ocr;
    const int threads = ocr->pipeline->threads;
    const bool one_at_a_time = count == 1 || ocr->frugal;
    ocr->page.network_seconds += ocr->readers->network_seconds;
    for (cr_reader *reader = ocr->readers; reader < ocr->readers + threads; reader++) {
        reader->team = one_at_a_time ? job->team : NULL;
        reader->seconds = reader->network_seconds = 0;
        reader->status = CORACLE_OK;
    }
    const double start = cr_seconds();
    cr_team_run_long(one_at_a_time ? NULL : job->team, count, read_one_line, job);
    double seconds = 1e-9, network_seconds = 0;
    for (const cr_reader *reader = ocr->readers; reader < ocr->readers + threads; reader++) {
        if (reader->status != CORACLE_OK) {
            *job->err = reader->error;
            return reader->status;
        }
        seconds += reader->seconds;
        network_seconds += reader->network_seconds;
    }
    ocr->page.network_seconds += (cr_seconds() - start) * network_seconds / seconds;
    ocr->readers->network_seconds = 0;
    ocr->readers->team = job->team;
    return CORACLE_OK;
}

static cr_status add_line(page_job *job, cr_rectangle box)
{
    const cr_line line = {.box = box};
    return CR_APPEND(&job->ocr->lines, line, &job->ocr->budget, job->err);
}

static cr_status take_given_boxes(page_job *job)
{
    const int32_t right = (int32_t)job->given->width, bottom = (int32_t)job->given->height;
    const int32_t whole[] = {0, 0, right, 0, right, bottom, 0, bottom};
    const int32_t *given = job->settings->given_boxes;
    const int32_t *coordinates = given ? given : whole;
    const int64_t count = given ? job->settings->given_box_count : 1;
    job->ocr->lines.count = 0;
    for (int64_t i = 0; i < count; i++) {
        cr_rectangle box = {0};
        for (int corner = 0; corner < 4; corner++, coordinates += 2)
            box.corners[corner] = (cr_point){coordinates[0], coordinates[1]};
        CR_TRY(add_line(job, box));
    }
    return CORACLE_OK;
}

/* Turns the page further, and finds its lines. */
static cr_status detect_turned(page_job *job, int quarters)
{
    coracle_ocr *ocr = job->ocr;
    const cr_image_context context = cr_image_context_of(ocr->readers);
    job->quarters = (job->quarters + quarters) % 4;
    job->upright = *job->given;
    if (job->quarters > 0)
        CR_TRY(cr_image_rotate(&context, job->given, job->quarters, &ocr->upright, &job->upright));
    CR_TRY(cr_detect_lines(ocr->readers, &ocr->finder, &job->upright, job->settings));
    if (ocr->frugal)
        cr_reader_trim_networks(ocr->readers);
    ocr->lines.count = 0;
    for (int64_t i = 0; i < ocr->finder.boxes.count; i++)
        CR_TRY(add_line(job, ((const cr_rectangle *)ocr->finder.boxes.items.data)[i]));
    return CORACLE_OK;
}

static cr_writing writing_of(const cr_line *lines, int64_t count)
{
    int64_t backward = 0;
    for (const cr_line *line = lines; line < lines + count; line++)
        backward += line->text.counts[CR_SCRIPT_RIGHT_TO_LEFT] - line->text.counts[CR_SCRIPT_LEFT_TO_RIGHT];
    return backward > 0 ? CR_ROWS_FROM_RIGHT : CR_ROWS_FROM_LEFT;
}

/* On an upright page the probes' readings are kept, so it pays nothing. Threads that have no probe read other lines. */
static cr_status turn_by_text(page_job *job)
{
    coracle_ocr *ocr = job->ocr;
    const int64_t chosen =
        cr_choose_probes(lines_of(job), ocr->lines.count, CR_MAX(CR_MOST_PROBES, ocr->pipeline->threads));
    const int64_t probes = job->probes = CR_MIN(chosen, CR_MOST_PROBES);
    CR_TRY(read_lines(job, chosen));
    job->probes = 0;
    int quarters;
    bool vertical;
    CR_TRY(cr_judge_probes(ocr->readers, &job->upright, lines_of(job), probes, &quarters, &vertical));
    job->writing = vertical ? CR_COLUMNS_FROM_RIGHT : writing_of(lines_of(job), probes);
    return quarters > 0 ? detect_turned(job, quarters) : CORACLE_OK;
}

static cr_status sort_lines(page_job *job)
{
    return cr_sort_for_reading(lines_of(job), job->ocr->lines.count, job->writing, &job->ocr->budget, job->err);
}

static cr_status find_lines(page_job *job)
{
    if (job->settings->task == CORACLE_OCR_RECOGNIZE)
        return take_given_boxes(job);
    int quarters = 0;
    if (job->settings->classifies_page)
        CR_TRY(cr_classify_page(job->ocr->readers, job->given, &quarters));
    CR_TRY(detect_turned(job, quarters));
    if (job->settings->task == CORACLE_OCR_READ)
        CR_TRY(turn_by_text(job));
    return sort_lines(job);
}

/* From the upright page to the image as it was given. */
static void unrotate_box(const page_job *job, const cr_rectangle *box, int32_t corners[4][2])
{
    const int32_t right = (int32_t)job->given->width, bottom = (int32_t)job->given->height;
    for (int i = 0; i < 4; i++) {
        const int32_t x = (int32_t)box->corners[i].x, y = (int32_t)box->corners[i].y;
        const int32_t by_quarters[4][2] = {{x, y}, {right - y, x}, {right - x, bottom - y}, {y, bottom - x}};
        memcpy(corners[i], by_quarters[job->quarters], sizeof corners[i]);
    }
}

static cr_status publish_line(page_job *job, const cr_line *line)
{
    coracle_ocr *ocr = job->ocr;
    const cr_recognition *text = &line->text;
    coracle_ocr_line shown = {.text = "", .score = line->box.score, .upside_down = line->quarters >= 2};
    if (text->reader) {
        shown.text = cr_text_at(text, text->text_at);
        shown.score = text->score;
    }
    if (shown.score < job->settings->min_score)
        return CORACLE_OK;
    unrotate_box(job, &line->box, shown.corners);
    for (int64_t i = 0; text->reader && i < text->word_count; i++) {
        const cr_line_word *word = cr_word_of(text, i);
        cr_rectangle box = cr_word_box(line, word);
        cr_grow_over_ink(&job->upright, text->contrast, fmin(cr_width_of(&line->box), cr_height_of(&line->box)), &box);
        coracle_ocr_word shown_word = {
            cr_text_at(text, word->text_at), (size_t)ocr->page_lines.count, word->score, {{0}}};
        unrotate_box(job, &box, shown_word.corners);
        CR_TRY(CR_APPEND(&ocr->page_words, shown_word, &ocr->budget, job->err));
    }
    return CR_APPEND(&ocr->page_lines, shown, &ocr->budget, job->err);
}

static cr_status publish_page(page_job *job, int64_t count)
{
    coracle_ocr *ocr = job->ocr;
    ocr->page_lines.count = ocr->page_words.count = 0;
    for (int64_t i = 0; i < count; i++)
        CR_TRY(publish_line(job, &lines_of(job)[i]));
    ocr->page = (coracle_ocr_page){.lines = ocr->page_lines.items.data,
                                   .line_count = (size_t)ocr->page_lines.count,
                                   .turn = 90 * job->quarters,
                                   .network_seconds = ocr->page.network_seconds + ocr->readers->network_seconds};
    ocr->is_vertical = job->writing == CR_COLUMNS_FROM_RIGHT;
    return CORACLE_OK;
}

static cr_status read_page(coracle_ocr *ocr, cr_team *team, const cr_image *given, const cr_ocr_settings *settings)
{
    page_job job = {ocr, team, settings, given, *given, .err = &ocr->readers->error};
    for (cr_reader *reader = ocr->readers; reader < ocr->readers + ocr->pipeline->threads; reader++)
        reader->texts.count = reader->words.count = 0;
    ocr->readers->team = team;
    ocr->page.network_seconds = ocr->readers->network_seconds = 0;
    CR_TRY(find_lines(&job));
    const int64_t count = CR_MIN(ocr->lines.count, settings->max_lines);
    if (settings->task != CORACLE_OCR_DETECT)
        CR_TRY(read_lines(&job, count));
    const bool may_reorder = settings->task == CORACLE_OCR_READ && job.writing != CR_COLUMNS_FROM_RIGHT;
    if (may_reorder && count == ocr->lines.count && job.writing != writing_of(lines_of(&job), count)) {
        job.writing = writing_of(lines_of(&job), count); /* all of the lines know better than the probes */
        CR_TRY(sort_lines(&job));
    }
    return publish_page(&job, count);
}

/* Neither what earlier pages left nor the number of threads may decide whether a page fits in the memory limit. */
static cr_status read_or_retry_frugally(coracle_ocr *ocr, cr_team *team, const cr_image *image,
                                        const cr_ocr_settings *settings)
{
    ocr->frugal = false;
    const cr_status status = read_page(ocr, team, image, settings);
    if (status != CORACLE_OUT_OF_MEMORY)
        return status;
    cr_ocr_trim(ocr);
    ocr->frugal = true;
    return read_page(ocr, team, image, settings);
}

cr_status cr_ocr_read(coracle_ocr *ocr, const cr_image *image, const cr_ocr_settings *settings, cr_error *err)
{
    const uint64_t mode = cr_float_mode_enter();
    cr_team *team = cr_team_borrow(ocr->pipeline->threads);
    const cr_status status = read_or_retry_frugally(ocr, team, image, settings);
    cr_team_return(team);
    cr_float_mode_restore(mode);
    if (status != CORACLE_OK) {
        cr_ocr_trim(ocr);
        if (err)
            *err = ocr->readers->error;
    }
    return status;
}
