/* What the handles of one OCR pipeline share: its networks, dictionary and settings. None of it changes once open. */
#ifndef CR_OCR_PIPELINE_H
#define CR_OCR_PIPELINE_H

#include "ocr/boxes.h"

#include <stdatomic.h>

typedef enum { CR_DETECTOR, CR_RECOGNIZER, CR_LINE_CLASSIFIER, CR_PAGE_CLASSIFIER, CR_STAGE_COUNT } cr_stage_kind;

/* What is true of every network of one kind. */
typedef struct {
    const char *title;
    int64_t class_count;   /* 0 unless it is fixed */
    int64_t height, width; /* of the usual input; 0 if that follows the image */
    int output_rank;
    bool bgr;
} cr_stage_traits;

extern const cr_stage_traits cr_stage_kinds[CR_STAGE_COUNT];

typedef struct {
    coracle_model *model; /* NULL if the stage is off */
    int64_t height, width;
    bool pad;                       /* a line keeps its proportions */
    cr_preprocessing preprocessing; /* without sizes */
} cr_stage;

typedef struct {
    cr_box_settings boxes;
    int64_t min_side, max_side, max_lines;
    float min_score;
    bool classifies_lines, classifies_page;
    coracle_ocr_task task;
    const int32_t *given_boxes;
    int64_t given_box_count;
} cr_ocr_settings;

enum { CR_CTC_BLANK = 0 };

typedef struct {
    atomic_int references;
    cr_stage stages[CR_STAGE_COUNT];
    cr_ocr_settings settings;
    const cr_kernels *kernels;
    int threads;
    int64_t memory_limit; /* of one handle */

    bool top_class;      /* the recognizer gives each time step's class and probability, and not all of them */
    int64_t class_count; /* the blank, the dictionary and a space */
    const char **classes;
    cr_storage dictionary;
} cr_pipeline;

/* An empty one, with one reference. */
cr_status cr_pipeline_create(cr_pipeline **pipeline, cr_error *err);
cr_status cr_pipeline_set_dictionary(cr_pipeline *pipeline, const char *const *characters, int64_t count,
                                     bool drops_empty, cr_error *err);
void cr_pipeline_retain(cr_pipeline *pipeline);
void cr_pipeline_release(cr_pipeline *pipeline);

#endif
