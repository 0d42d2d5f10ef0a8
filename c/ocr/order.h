/* The order in which a page's lines are read: row by row. */
#ifndef CR_OCR_ORDER_H
#define CR_OCR_ORDER_H

#include "ocr/line.h"

typedef enum { CR_ROWS_FROM_LEFT, CR_ROWS_FROM_RIGHT, CR_COLUMNS_FROM_RIGHT } cr_writing;

cr_status cr_sort_for_reading(cr_line *lines, int64_t count, cr_writing writing, cr_budget *budget, cr_error *err);

#endif
