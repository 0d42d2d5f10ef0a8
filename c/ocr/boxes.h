/* From a text detector's probability map to boxes: the post-processing of Differentiable Binarization. */
#ifndef CR_OCR_BOXES_H
#define CR_OCR_BOXES_H

#include "image/geometry.h"

typedef struct {
    float pixel_threshold, box_threshold, unclip_ratio;
    bool dilate, score_in_contours;
} cr_box_settings;

typedef struct {
    const float *probabilities;
    int64_t width, height;
} cr_text_map;

/* Memory that is kept from one map to the next. All zero is empty. */
typedef struct {
    cr_budget *budget;
    cr_storage labels, contour, mask;
    cr_list boxes; /* of cr_rectangle, in the map's coordinates and in no useful order */
} cr_box_finder;

cr_status cr_find_boxes(cr_box_finder *finder, const cr_text_map *map, const cr_box_settings *settings, cr_error *err);
void cr_box_finder_release(cr_box_finder *finder);

#endif
