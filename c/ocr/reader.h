/* A reader is one thread's means of running a pipeline's networks: a session of each, and working memory. */
#ifndef CR_OCR_READER_H
#define CR_OCR_READER_H

#include "ocr/pipeline.h"

typedef struct {
    const char *text; /* the dictionary's entry */
    double centre;    /* in pixels along the line */
    float score;
    int32_t word;    /* its number from the left, or negative for a space */
    double from, to; /* where that word begins and ends */
} cr_character;

typedef struct {
    int64_t text_at; /* in its reader's texts */
    float score;
    double from, to; /* as parts of the line's length */
} cr_line_word;

typedef struct {
    const cr_pipeline *pipeline;
    const atomic_bool *cancelled;
    cr_budget *budget; /* the handle's, which all of its readers share */
    cr_team *team;     /* that a network may use; NULL while the threads each read a line */

    coracle_session *sessions[CR_STAGE_COUNT];
    cr_storage planes, scratch, crop, rotated, ink;
    cr_list characters; /* of the latest line */
    cr_list texts;      /* of char: the lines and words that it has read from this page, each with its NUL */
    cr_list words;      /* of cr_line_word, likewise */

    double seconds, network_seconds;
    cr_status status;
    cr_error error; /* where every function that takes a reader leaves its failure */
} cr_reader;

static inline cr_image_context cr_image_context_of(cr_reader *reader)
{
    return (cr_image_context){reader->pipeline->kernels, .budget = reader->budget, .err = &reader->error};
}

/* Runs a network on the image, resized as the axes say. The output is float32 of the stage's rank, and not empty. It
 * lasts until the reader next runs or trims that stage. */
cr_status cr_run_stage(cr_reader *reader, cr_stage_kind kind, const cr_image *image, cr_resize_axis x, cr_resize_axis y,
                       const coracle_tensor **output);

/* The first of the largest. */
int64_t cr_likeliest_class(const float *probabilities, int64_t count);

/* Gives back the memory of the networks and their inputs, and keeps what has been read. */
void cr_reader_trim_networks(cr_reader *reader);
/* Gives back all working memory. */
void cr_reader_trim(cr_reader *reader);
void cr_reader_close(cr_reader *reader);

#endif
