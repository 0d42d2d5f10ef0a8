/* What some operators of Paddle 1.x and 2.x need beyond new names. The rows of old_names.c call for them. */
#ifndef CR_LOAD_OLD_ADJUSTMENTS_H
#define CR_LOAD_OLD_ADJUSTMENTS_H

#include "load/old_slots.h"

/* Runs once the node has its inputs and attributes. It may add nodes before it, or finish it and leave another. */
typedef cr_status cr_adjustment(cr_loader *loader, const cr_old_operator *old, cr_node **node);

cr_adjustment cr_align_at_axis, cr_scale_by_alpha, cr_flatten_operands, cr_drop_id_column, cr_prefer_text_value,
    cr_gather_values, cr_choose_set_value, cr_choose_slice, cr_choose_triangle, cr_read_written_array,
    cr_read_stored_scales, cr_divide_by_length, cr_flatten_input, cr_parse_tolerances, cr_choose_repeats,
    cr_tile_to_target, cr_count_levels;

#endif
