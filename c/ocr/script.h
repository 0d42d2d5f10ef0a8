/* What the writing systems mean for words and for order. */
#ifndef CR_OCR_SCRIPT_H
#define CR_OCR_SCRIPT_H

#include "ocr/reader.h"

typedef enum {
    CR_SCRIPT_SPACE,
    CR_SCRIPT_NEUTRAL, /* punctuation and symbols */
    CR_SCRIPT_DIGIT,
    CR_SCRIPT_LEFT_TO_RIGHT,
    CR_SCRIPT_RIGHT_TO_LEFT,
    CR_SCRIPT_UNSPACED, /* Chinese and Japanese */
    CR_SCRIPT_COUNT
} cr_script;

/* Of the first character of some UTF-8. */
cr_script cr_script_of(const char *text);

/* From the order in which characters stand, left to right, to that in which they are read. */
void cr_order_logically(cr_character *characters, int64_t count, bool right_to_left);

#endif
