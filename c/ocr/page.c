/* Reading a page: turn it upright, find its lines, and share them among the threads. */
#include "base/cpu.h"
#include "ocr/ocr.h"

static int64_t nearest_32(double side)
{
    return CR_MAX(32 * llrint(trunc(side) / 32), 32);
}

/* PaddleOCR's rule, except that a long strip such as a receipt is not reduced until its text is gone: it keeps a
 * width of 512 for as long as that is no more pixels than a square at the limit. */
static void detection_size(const cr_pipeline *pipeline, const cr_image *page, int64_t *width, int64_t *height)
{
    const double least_strip = 512, shorter = (double)CR_MIN(page->width, page->height),
                 most = (double)pipeline->max_side;
    const double enlarged = fmax((double)pipeline->min_side / shorter, 1);
    const double across = trunc((double)page->width * enlarged), down = trunc((double)page->height * enlarged);
    const double strip = fmin(least_strip * (double)CR_MAX(page->width, page->height) / fmax(shorter, least_strip),
                              most * most / least_strip);
    const double reduced = fmin(fmax(most, strip) / fmax(across, down), 1);
    *width = nearest_32(across * reduced);
    *height = nearest_32(down * reduced);
}

/* Leaves the boxes in the finder, in the page's pixels and in reading order. */
static cr_status detect_lines(coracle_ocr *ocr, cr_reader *reader, const cr_image *page)
{
    const cr_stage *stage = &ocr->pipeline->stages[CR_DETECTOR];
    int64_t width = stage->width, height = stage->height;
    if (width == 0)
        detection_size(ocr->pipeline, page, &width, &height);
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(ocr, reader, CR_DETECTOR, page, cr_resize_to(width), cr_resize_to(height), &output));
    const cr_text_map map = {output->data, output->shape[3], output->shape[2]};
    CR_TRY(cr_find_boxes(&ocr->finder, &map, &ocr->pipeline->boxes, &reader->error));
    const cr_point size = {(double)page->width, (double)page->height};
    for (int64_t i = 0; i < 4 * ocr->finder.box_count; i++) {
        cr_point *corner = &ocr->finder.boxes[i / 4].corners[i % 4];
        corner->x = fmin(fmax(rint(corner->x * (size.x / (double)map.width)), 0), size.x);
        corner->y = fmin(fmax(rint(corner->y * (size.y / (double)map.height)), 0), size.y);
    }
    cr_sort_for_reading(ocr->finder.boxes, ocr->finder.box_count);
    return CORACLE_OK;
}

typedef struct {
    coracle_ocr *ocr;
    const cr_image *page;
    atomic_bool failed;
} lines_job;

static void read_one_line(void *context, int64_t index, int thread)
{
    lines_job *job = context;
    cr_reader *reader = &job->ocr->readers[thread];
    if (atomic_load(&job->failed))
        return;
    const double start = cr_seconds();
    reader->status = cr_read_line(job->ocr, reader, job->page, &job->ocr->finder.boxes[index],
                                  (cr_reading *)job->ocr->readings.data + index);
    reader->seconds += cr_seconds() - start;
    if (reader->status != CORACLE_OK)
        atomic_store(&job->failed, true);
}

/* A thread takes whole lines, which needs no waiting between layers. A lone line gets all the threads instead. */
static cr_status read_lines(coracle_ocr *ocr, cr_team *team, const cr_image *page)
{
    const int threads = ocr->pipeline->threads;
    const int64_t count = ocr->finder.box_count;
    CR_TRY(cr_storage_reserve(&ocr->readings, count * (int64_t)sizeof(cr_reading), NULL, &ocr->readers->error));
    for (cr_reader *reader = ocr->readers; reader < ocr->readers + threads; reader++) {
        reader->team = count > 1 ? NULL : team;
        reader->seconds = reader->network_seconds = 0;
        reader->texts_size = 0;
        reader->status = CORACLE_OK;
    }
    const double start = cr_seconds();
    cr_team_run_long(team, count, read_one_line, &(lines_job){ocr, page, false});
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

static cr_status publish_lines(coracle_ocr *ocr, const cr_image *given)
{
    const int64_t count = ocr->finder.box_count;
    CR_TRY(cr_storage_reserve(&ocr->lines, count * (int64_t)sizeof(coracle_ocr_line), NULL, &ocr->readers->error));
    coracle_ocr_line *lines = ocr->lines.data;
    ocr->page.lines = lines;
    for (int64_t i = 0; i < count; i++) {
        const cr_reading *reading = (const cr_reading *)ocr->readings.data + i;
        if (reading->score < ocr->pipeline->min_score)
            continue;
        coracle_ocr_line *line = &lines[ocr->page.line_count++];
        *line = (coracle_ocr_line){(const char *)ocr->readers[reading->reader].texts.data + reading->text_at,
                                   reading->score, .upside_down = reading->upside_down};
        for (int corner = 0; corner < 4; corner++) {
            const cr_point point = ocr->finder.boxes[i].corners[corner];
            const int32_t x = (int32_t)point.x, y = (int32_t)point.y, right = (int32_t)given->width,
                          bottom = (int32_t)given->height;
            const int32_t unturned[4][2] = {{x, y}, {right - y, x}, {right - x, bottom - y}, {y, bottom - x}};
            memcpy(line->corners[corner], unturned[ocr->page.turn / 90], sizeof line->corners[corner]);
        }
    }
    return CORACLE_OK;
}

static cr_status read_page(coracle_ocr *ocr, cr_team *team, const cr_image *given)
{
    cr_reader *reader = ocr->readers;
    reader->team = team;
    reader->network_seconds = 0;
    cr_image page = *given;
    int quarters = 0;
    if (ocr->pipeline->stages[CR_PAGE_ORIENTER].model)
        CR_TRY(cr_orient_page(ocr, reader, given, &quarters));
    if (quarters > 0)
        CR_TRY(cr_image_turn(given, quarters, &ocr->upright, &page, &reader->error));
    CR_TRY(detect_lines(ocr, reader, &page));
    ocr->page = (coracle_ocr_page){.turn = 90 * quarters, .network_seconds = reader->network_seconds};
    CR_TRY(read_lines(ocr, team, &page));
    return publish_lines(ocr, given);
}

cr_status cr_ocr_read(coracle_ocr *ocr, const cr_image *picture, cr_error *err)
{
    const uint64_t mode = cr_float_mode_enter();
    cr_team *team = cr_team_borrow(ocr->pipeline->threads);
    const cr_status status = read_page(ocr, team, picture);
    cr_team_return(team);
    cr_float_mode_restore(mode);
    if (status != CORACLE_OK && err)
        *err = ocr->readers->error;
    return status;
}
