/* Rows are grown from the left. Each box joins the row that, continued along its own slant, passes nearest to the box's
 * centre or top, if that is within a part of their height. A row's slant starts as the page's, and follows its long
 * boxes, so rows may converge as they do in a photograph. Other kinds of writing are mirrored or turned into this one.
 */
#include "ocr/order.h"

#include <stdlib.h>

typedef struct {
    int64_t line, row;
    cr_point centre; /* on the straightened page */
    double length, height, slope;
    double row_y;
} placed_box;

typedef struct {
    const placed_box *last;
    double slope_sum, slope_weight; /* the weight of a box is the square of its length in heights */
    double y_sum, count;
} text_row;

static cr_point as_rows_from_left(cr_point p, cr_writing writing)
{
    if (writing == CR_COLUMNS_FROM_RIGHT)
        return (cr_point){p.y, -p.x};
    return writing == CR_ROWS_FROM_RIGHT ? (cr_point){-p.x, p.y} : p;
}

static placed_box place_box(const cr_rectangle *box, cr_writing writing)
{
    cr_point c[4];
    for (int i = 0; i < 4; i++)
        c[i] = as_rows_from_left(box->corners[i], writing);
    cr_point along = cr_vector(cr_between(c[0], c[3], 0.5), cr_between(c[1], c[2], 0.5));
    cr_point across = cr_vector(cr_between(c[0], c[1], 0.5), cr_between(c[3], c[2], 0.5));
    if (writing == CR_COLUMNS_FROM_RIGHT) {
        const cr_point spare = along;
        along = across;
        across = spare;
    }
    return (placed_box){.centre = cr_between(c[0], c[2], 0.5),
                        .length = hypot(along.x, along.y),
                        .height = fmax(hypot(across.x, across.y), 1),
                        .slope = fabs(along.x) > fabs(along.y) ? along.y / along.x : 0};
}

/* The slant of a short box says little. */
static double slope_weight_of(const placed_box *box)
{
    const double heights = box->length / box->height;
    return heights < 2.5 ? 0 : heights * heights;
}

static int compare_keys(double a, double b, const placed_box *first, const placed_box *second)
{
    return a != b ? (a > b) - (a < b) : (first->line > second->line) - (first->line < second->line);
}

static int compare_slopes(const void *a, const void *b)
{
    return compare_keys(((const placed_box *)a)->slope, ((const placed_box *)b)->slope, a, b);
}

static int compare_across(const void *a, const void *b)
{
    return compare_keys(((const placed_box *)a)->centre.x, ((const placed_box *)b)->centre.x, a, b);
}

static int compare_rows(const void *first, const void *second)
{
    const placed_box *a = first, *b = second;
    if (a->row == b->row)
        return compare_across(a, b);
    return a->row_y != b->row_y ? compare_keys(a->row_y, b->row_y, a, b) : (a->row > b->row) - (a->row < b->row);
}

/* Turns the page by the weighted median of the slants. */
static void straighten(placed_box *boxes, int64_t count)
{
    qsort(boxes, (size_t)count, sizeof *boxes, compare_slopes);
    double total = 0, below = 0, slope = 0;
    for (int64_t i = 0; i < count; i++)
        total += slope_weight_of(&boxes[i]);
    for (int64_t i = 0; i < count && 2 * below < total; i++) {
        below += slope_weight_of(&boxes[i]);
        slope = boxes[i].slope;
    }
    const double angle = atan(slope), sine = sin(angle), cosine = cos(angle);
    for (placed_box *box = boxes; box < boxes + count; box++) {
        const cr_point p = box->centre;
        box->centre = (cr_point){p.x * cosine + p.y * sine, p.y * cosine - p.x * sine};
        box->slope = tan(atan(box->slope) - angle);
    }
}

/* How far the box lies from the row's continuation, in heights; infinite if it cannot follow the row's last box. */
static double distance_from_row(const text_row *row, const placed_box *box)
{
    const double page_weight = 100;
    const placed_box *last = row->last;
    const double advance = box->centre.x - last->centre.x, weight = slope_weight_of(box);
    const double overlap = (box->length + last->length) / 2 - advance;
    if (overlap > fmin(box->length, last->length) / 2)
        return INFINITY;
    const double slope = (row->slope_sum + weight * box->slope) / (row->slope_weight + weight + page_weight);
    const double smaller = fmin(box->height, last->height), larger = fmin(fmax(box->height, last->height), 2 * smaller);
    const double by_centres = box->centre.y - last->centre.y - slope * advance;
    const double by_tops = by_centres - (box->height - last->height) / 2;
    return fmin(fabs(by_centres), fabs(by_tops)) / ((smaller + larger) / 2);
}

static void grow_rows(placed_box *boxes, int64_t count, text_row *rows)
{
    const double farthest = 0.42;
    qsort(boxes, (size_t)count, sizeof *boxes, compare_across);
    int64_t row_count = 0;
    for (placed_box *box = boxes; box < boxes + count; box++) {
        double nearest = farthest;
        box->row = row_count;
        for (int64_t row = 0; row < row_count; row++) {
            const double distance = distance_from_row(&rows[row], box);
            if (distance < nearest) {
                nearest = distance;
                box->row = row;
            }
        }
        if (box->row == row_count)
            rows[row_count++] = (text_row){0};
        text_row *row = &rows[box->row];
        row->last = box;
        row->slope_sum += slope_weight_of(box) * box->slope;
        row->slope_weight += slope_weight_of(box);
        row->y_sum += box->centre.y - box->height / 2;
        row->count++;
    }
    for (placed_box *box = boxes; box < boxes + count; box++)
        box->row_y = rows[box->row].y_sum / rows[box->row].count;
}

cr_status cr_sort_for_reading(cr_line *lines, int64_t count, cr_writing writing, cr_budget *budget, cr_error *err)
{
    if (count < 2)
        return CORACLE_OK;
    cr_storage memory = {0};
    const int64_t size_of_each = sizeof(placed_box) + sizeof(text_row) + sizeof(cr_line);
    CR_TRY(cr_storage_reserve(&memory, cr_size_mul(count, size_of_each), budget, err));
    placed_box *boxes = memory.data;
    text_row *rows = (text_row *)(boxes + count);
    cr_line *unsorted = (cr_line *)(rows + count);
    for (int64_t i = 0; i < count; i++) {
        unsorted[i] = lines[i];
        boxes[i] = place_box(&lines[i].box, writing);
        boxes[i].line = i;
    }
    straighten(boxes, count);
    grow_rows(boxes, count, rows);
    qsort(boxes, (size_t)count, sizeof *boxes, compare_rows);
    for (int64_t i = 0; i < count; i++)
        lines[i] = unsorted[boxes[i].line];
    cr_storage_release(&memory, budget);
    return CORACLE_OK;
}
