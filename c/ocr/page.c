/* Reading a page: turn it upright, find its lines, and share them among the threads. */
#include "base/cpu.h"
#include "base/system.h"
#include "ocr/detect.h"
#include "ocr/line.h"
#include "ocr/ocr.h"
#include "ocr/orientation.h"

typedef struct {
    coracle_ocr *ocr;
    const cr_image *page;
    atomic_bool failed;
} lines_job;

static void read_one_line(void *context, int64_t index, int thread)
{
    lines_job *job = context;
    if (atomic_load(&job->failed))
        return;
    cr_reader *reader = &job->ocr->readers[thread];
    const cr_rectangle *boxes = job->ocr->finder.boxes.items.data;
    cr_reading *readings = job->ocr->readings.data;
    const double start = cr_seconds();
    reader->status = cr_read_line(reader, job->page, &boxes[index], &readings[index]);
    reader->seconds += cr_seconds() - start;
    if (reader->status != CORACLE_OK)
        atomic_store(&job->failed, true);
}

/* A thread takes whole lines, which needs no waiting between layers. A lone line gets all the threads instead. */
static cr_status read_lines(coracle_ocr *ocr, cr_team *team, const cr_image *page)
{
    const int threads = ocr->pipeline->threads;
    const int64_t count = ocr->finder.boxes.count;
    const bool one_at_a_time = count == 1 || ocr->frugal;
    CR_TRY(cr_storage_reserve(&ocr->readings, count * (int64_t)sizeof(cr_reading), &ocr->budget, &ocr->readers->error));
    for (cr_reader *reader = ocr->readers; reader < ocr->readers + threads; reader++) {
        reader->team = one_at_a_time ? team : NULL;
        reader->seconds = reader->network_seconds = 0;
        reader->texts.count = 0;
        reader->status = CORACLE_OK;
    }
    const double start = cr_seconds();
    cr_team_run_long(one_at_a_time ? NULL : team, count, read_one_line, &(lines_job){.ocr = ocr, .page = page});
    double seconds = 1e-9, network_seconds = 0;
    for (const cr_reader *reader = ocr->readers; reader < ocr->readers + threads; reader++) {
        if (reader->status != CORACLE_OK) {
            ocr->readers->error = reader->error;
            return reader->status;
        }
        seconds += reader->seconds;
        network_seconds += reader->network_seconds;
    }
    ocr->page.network_seconds += (cr_seconds() - start) * network_seconds / seconds;
    return CORACLE_OK;
}

/* From the upright page to the image as it was given. */
static void unrotate_point(cr_point point, int quarters, const cr_image *given, int32_t result[2])
{
    const int32_t x = (int32_t)point.x, y = (int32_t)point.y;
    const int32_t right = (int32_t)given->width, bottom = (int32_t)given->height;
    const int32_t by_quarters[4][2] = {{x, y}, {right - y, x}, {right - x, bottom - y}, {y, bottom - x}};
    result[0] = by_quarters[quarters][0];
    result[1] = by_quarters[quarters][1];
}

static cr_status publish_lines(coracle_ocr *ocr, const cr_image *given)
{
    const int64_t count = ocr->finder.boxes.count;
    const cr_rectangle *boxes = ocr->finder.boxes.items.data;
    const cr_reading *readings = ocr->readings.data;
    CR_TRY(
        cr_storage_reserve(&ocr->lines, count * (int64_t)sizeof(coracle_ocr_line), &ocr->budget, &ocr->readers->error));
    coracle_ocr_line *lines = ocr->lines.data;
    ocr->page.lines = lines;
    for (int64_t i = 0; i < count; i++) {
        const cr_reading *reading = &readings[i];
        if (reading->score < ocr->pipeline->settings.min_score)
            continue;
        coracle_ocr_line *line = &lines[ocr->page.line_count++];
        *line = (coracle_ocr_line){.text = (const char *)reading->reader->texts.items.data + reading->text_at,
                                   .score = reading->score,
                                   .upside_down = reading->upside_down};
        for (int corner = 0; corner < 4; corner++)
            unrotate_point(boxes[i].corners[corner], ocr->page.turn / 90, given, line->corners[corner]);
    }
    return CORACLE_OK;
}

static cr_status read_page(coracle_ocr *ocr, cr_team *team, const cr_image *given)
{
    cr_reader *reader = ocr->readers;
    const cr_image_context context = cr_image_context_of(reader);
    reader->team = team;
    reader->network_seconds = 0;
    cr_image page = *given;
    int quarters = 0;
    if (ocr->pipeline->stages[CR_PAGE_CLASSIFIER].model)
        CR_TRY(cr_classify_page(reader, given, &quarters));
    if (quarters > 0)
        CR_TRY(cr_image_rotate(&context, given, quarters, &ocr->upright, &page));
    CR_TRY(cr_detect_lines(reader, &ocr->finder, &page, &ocr->pipeline->settings));
    if (ocr->frugal)
        cr_reader_trim_networks(reader);
    cr_sort_for_reading(ocr->finder.boxes.items.data, ocr->finder.boxes.count);
    ocr->page = (coracle_ocr_page){.turn = 90 * quarters, .network_seconds = reader->network_seconds};
    CR_TRY(read_lines(ocr, team, &page));
    return publish_lines(ocr, given);
}

/* Neither what earlier pages left nor the number of threads may decide whether a page fits in the memory limit. */
static cr_status read_or_retry_frugally(coracle_ocr *ocr, cr_team *team, const cr_image *image)
{
    ocr->frugal = false;
    const cr_status status = read_page(ocr, team, image);
    if (status != CORACLE_OUT_OF_MEMORY)
        return status;
    cr_ocr_trim(ocr);
    ocr->frugal = true;
    return read_page(ocr, team, image);
}

cr_status cr_ocr_read(coracle_ocr *ocr, const cr_image *image, cr_error *err)
{
    const uint64_t mode = cr_float_mode_enter();
    cr_team *team = cr_team_borrow(ocr->pipeline->threads);
    const cr_status status = read_or_retry_frugally(ocr, team, image);
    cr_team_return(team);
    cr_float_mode_restore(mode);
    if (status != CORACLE_OK) {
        cr_ocr_trim(ocr);
        if (err)
            *err = ocr->readers->error;
    }
    return status;
}
