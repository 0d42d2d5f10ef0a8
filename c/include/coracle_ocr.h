/* Text recognition with PaddleOCR's models: pixels in, lines of text out. See docs/ocr.md. */
#ifndef CORACLE_OCR_H
#define CORACLE_OCR_H

#include "coracle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum coracle_pixel_format {
    CORACLE_PIXELS_RGB = 0,
    CORACLE_PIXELS_BGR = 1,
    CORACLE_PIXELS_RGBX = 2, /* four bytes, of which the last is ignored */
    CORACLE_PIXELS_BGRX = 3,
    CORACLE_PIXELS_GRAY = 4
} coracle_pixel_format;

/* A view of a picture with 8 bits to a channel, top row first. */
typedef struct coracle_image {
    const uint8_t *pixels;
    int32_t width, height;
    size_t stride; /* bytes from one row to the next, or 0 if the rows are packed */
    coracle_pixel_format format;
} coracle_image;

/* One network of the pipeline. Start from `{sizeof stage}`. Zero selects what PaddleOCR 3's models of that kind take.
 */
typedef struct coracle_ocr_stage {
    size_t struct_size;
    const char *path;          /* as for coracle_model_open; or else */
    const coracle_file *files; /* as for coracle_model_open_memory */
    size_t file_count;
    /* The size of its input. A detector's follows the picture unless these are set, and a recognizer's width is the
     * least that it is given. */
    int32_t height, width;
    /* The input is (pixel / 255 - mean) / deviation, for its channels in order. Both apply if a deviation is set. */
    float mean[3], deviation[3];
    bool swap_channels; /* detectors and recognizers take BGR and classifiers RGB, unless this is set */
    bool pad;           /* a line classifier of PaddleOCR 2: the line keeps its proportions, and is padded */
    uint16_t : 16;      /* padding, which callers need not clear; a later field must come after it */
    uint32_t : 32;
} coracle_ocr_stage;

/* Start from `coracle_ocr_options options = {sizeof options};`. Zero selects the default of PaddleOCR 3's pipeline. */
typedef struct coracle_ocr_options {
    size_t struct_size;
    const coracle_ocr_stage *detector, *recognizer;               /* one may be NULL, if no call needs it */
    const coracle_ocr_stage *line_orientation, *page_orientation; /* each may be NULL */
    /* The recognizer's dictionary in UTF-8, without the blank that comes before it or the space that comes after. */
    const char *const *characters;
    size_t character_count;
    /* For all the networks; may be NULL. Its memory limit holds for all that one handle works with. */
    const coracle_options *engine;

    int32_t min_side;       /* 64: the detector sees a picture enlarged until its shorter side is this long */
    int32_t max_side;       /* 4000: and then reduced until its longer side is no longer than this */
    float pixel_threshold;  /* 0.3: the probability above which a pixel is text */
    float box_threshold;    /* 0.6: the mean probability that a box needs */
    float unclip_ratio;     /* 1.5: how much a box is grown */
    float min_score;        /* 0: the score that a line needs; at 0, lines without text are kept too */
    int32_t max_lines;      /* no limit: only so many lines are read, the first in reading order */
    bool dilate;            /* thicken the text pixels before tracing them */
    bool score_in_contours; /* take a box's mean inside its traced outline, not its rectangle */
    uint16_t : 16;          /* padding, as in coracle_ocr_stage */
} coracle_ocr_options;

typedef struct coracle_ocr_line {
    const char *text; /* UTF-8 */
    float score;      /* the mean probability of its characters, or 0 if there are none */
    /* (x, y) in the picture as it was given, clockwise from the corner that is top left when the page is upright. */
    int32_t corners[4][2];
    bool upside_down; /* on the upright page */
} coracle_ocr_line;

/* A run of characters between spaces or wide gaps; or one Chinese or Japanese character. */
typedef struct coracle_ocr_word {
    const char *text;
    size_t line; /* its index among the page's lines */
    float score;
    int32_t corners[4][2]; /* around its ink, along its line, and in the order of the line's */
} coracle_ocr_word;

typedef struct coracle_ocr_page {
    const coracle_ocr_line *lines; /* in reading order */
    size_t line_count;
    int32_t turn;           /* degrees counter-clockwise that make the page upright: 0, 90, 180 or 270 */
    double network_seconds; /* the part of the call that the networks took */
} coracle_ocr_page;

typedef enum coracle_ocr_task {
    CORACLE_OCR_READ = 0,
    CORACLE_OCR_DETECT = 1,   /* the lines have no text, and their score is the detector's */
    CORACLE_OCR_RECOGNIZE = 2 /* the lines are the request's boxes; if those are NULL, the whole picture is one */
} coracle_ocr_task;

/* What one call does differently. Start from `{sizeof request}`. Zero selects the pipeline's own setting. */
typedef struct coracle_ocr_request {
    size_t struct_size;
    /* Eight numbers for each: the corners as in coracle_ocr_line, within the picture. The lines keep their order. */
    const int32_t *boxes;
    size_t box_count;
    coracle_ocr_task task;
    int32_t min_side, max_side;
    float pixel_threshold, box_threshold, unclip_ratio, min_score;
    int32_t max_lines;
    bool skip_line_orientation, skip_page_orientation; /* leave out those classifiers */
    uint16_t : 16;                                     /* padding, as in coracle_ocr_stage */
    uint32_t : 32;
} coracle_ocr_request;

/* A pipeline and one caller's working memory. It serves one call at a time, from any thread. */
typedef struct coracle_ocr coracle_ocr;

/* Returns NULL on failure, and keeps nothing of its arguments. */
CORACLE_API coracle_ocr *coracle_ocr_open(const coracle_ocr_options *options, coracle_error *error);
/* Another caller's handle to the same networks. `ocr` may be in use, and the two may be closed in any order. */
CORACLE_API coracle_ocr *coracle_ocr_clone(const coracle_ocr *ocr, coracle_error *error);
/* Accepts NULL. */
CORACLE_API void coracle_ocr_close(coracle_ocr *ocr);

/* Returns NULL on failure. The page is valid until the handle's next read or its close. */
CORACLE_API const coracle_ocr_page *coracle_ocr_read(coracle_ocr *ocr, const coracle_image *image,
                                                     coracle_error *error);
/* The same; `request` may be NULL. */
CORACLE_API const coracle_ocr_page *coracle_ocr_read_with(coracle_ocr *ocr, const coracle_image *image,
                                                          const coracle_ocr_request *request, coracle_error *error);

/* These take a page that a read returned. Its words are in reading order. */
CORACLE_API const coracle_ocr_word *coracle_ocr_page_words(const coracle_ocr_page *page, size_t *count);
/* The lines that max_lines and min_score left out. */
CORACLE_API size_t coracle_ocr_page_left_out(const coracle_ocr_page *page);
/* Whether it is written in columns, which are read from the right. */
CORACLE_API bool coracle_ocr_page_is_vertical(const coracle_ocr_page *page);

/* Gives back the handle's working memory, and with it the page. Accepts NULL. */
CORACLE_API void coracle_ocr_trim(coracle_ocr *ocr);
/* As coracle_session_set_cancelled. */
CORACLE_API void coracle_ocr_set_cancelled(coracle_ocr *ocr, bool cancelled);

#ifdef __cplusplus
}
#endif
#endif
