/* The OCR pipeline behind coracle_ocr.h. */
#ifndef CR_OCR_OCR_H
#define CR_OCR_OCR_H

#include "exec/session.h"
#include "ocr/boxes.h"

typedef enum { CR_DETECTOR, CR_RECOGNIZER, CR_LINE_ORIENTER, CR_PAGE_ORIENTER, CR_STAGE_COUNT } cr_stage_kind;

typedef struct {
    const char *title;
    coracle_model *model; /* NULL if the stage is off */
    int64_t height, width;
    bool pad;
    cr_preprocessing recipe; /* without sizes */
} cr_stage;

/* What the clones of a pipeline share. It does not change once open. */
typedef struct {
    atomic_int references;
    cr_stage stages[CR_STAGE_COUNT];
    cr_box_settings boxes;
    int64_t min_side, max_side;
    float min_score;
    int threads;
    bool top_class;      /* the recognizer gives each step's class and probability, and not all of them */
    int64_t class_count; /* the blank, the dictionary and a space */
    const char **classes;
    cr_storage dictionary;
} cr_pipeline;

/* One thread's means of running the networks. */
typedef struct {
    coracle_session *sessions[CR_STAGE_COUNT];
    cr_storage planes, scratch, cut, turned;
    cr_storage texts; /* of the lines that it read from this page */
    int64_t texts_size;
    cr_team *team; /* that a network may use; NULL while the threads each read a line */
    double seconds, network_seconds;
    cr_status status;
    cr_error error;
} cr_reader;

typedef struct {
    int reader;
    int64_t text_at; /* in that reader's texts */
    float score;
    double credit; /* the score, less if there are too few characters for the line's length */
    bool upside_down;
} cr_reading;

struct coracle_ocr {
    cr_pipeline *pipeline;
    atomic_bool cancelled;
    cr_box_finder finder;
    cr_storage upright, readings, lines;
    coracle_ocr_page page;
    cr_reader readers[]; /* one for each thread */
};

/* ocr_open.c */
cr_status cr_ocr_open(const coracle_ocr_options *options, coracle_ocr **ocr, cr_error *err);
cr_status cr_ocr_clone(cr_pipeline *pipeline, coracle_ocr **ocr, cr_error *err);
void cr_ocr_close(coracle_ocr *ocr);

/* ocr_page.c: sets `ocr->page`. */
cr_status cr_ocr_read(coracle_ocr *ocr, const cr_image *picture, cr_error *err);

/* ocr_stages.c. Failures are left in the reader's error. */

/* Runs a network on the picture, stretched as the axes say. The output is float32 and has at least two axes. */
cr_status cr_run_stage(coracle_ocr *ocr, cr_reader *reader, cr_stage_kind kind, const cr_image *picture,
                       cr_resize_axis across, cr_resize_axis down, const coracle_tensor **output);
/* The quarter turns, counter-clockwise, that make the page upright. */
cr_status cr_orient_page(coracle_ocr *ocr, cr_reader *reader, const cr_image *page, int *quarters);
cr_status cr_read_line(coracle_ocr *ocr, cr_reader *reader, const cr_image *page, const cr_rectangle *box,
                       cr_reading *reading);

static inline cr_resize_axis cr_resize_to(int64_t size)
{
    return (cr_resize_axis){size, 0, size, size};
}

#endif
