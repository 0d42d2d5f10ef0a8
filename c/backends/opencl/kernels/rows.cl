/* Reductions along rows. Some neighbouring work-items share a row and take its elements in turn. They combine their
 * results in local memory, always in the same order. */
#ifndef ROWS_CL
#define ROWS_CL

#include "functions.cl"

/* A work-item takes elements first, first + step and so on, before `end`. */
typedef struct {
    int row, start; /* its number, and where it lies */
    int first, step, end;
} row_share;

#define EACH_ELEMENT(i, share) _Pragma("unroll 4") for (int i = share.first; i < share.end; i += share.step)

INLINE int start_of_row(const cl_rows *rows, int row)
{
    return view_offset(&rows->starts, coordinates_in(&rows->space, row));
}

/* A spare work-item gets no elements. It cannot return, since all must reach the barriers. */
INLINE row_share own_share(const cl_rows *rows)
{
    const int row = get_global_id(0) >> rows->item_shift, step = 1 << rows->item_shift;
    const int end = row < rows->space.count ? rows->length : 0;
    return (row_share){row, start_of_row(rows, row), get_global_id(0) & (step - 1), step, end};
}

INLINE bool stores_result(const cl_rows *rows, row_share share)
{
    return share.first == 0 && share.row < rows->space.count;
}

INLINE int element_offset(const cl_rows *rows, int start, int index)
{
    const int in_run = take_digit(&index, rows->run);
    return start + index * rows->run_stride + in_run * rows->stride;
}

/* A maximum or minimum keeps NaN. */
INLINE float fold_pair(cl_fold fold, float a, float b)
{
    if (fold == CR_CL_MAXIMUM)
        return b > a || isnan(b) ? b : a;
    if (fold == CR_CL_MINIMUM)
        return b < a || isnan(b) ? b : a;
    return fold == CR_CL_SUM ? a + b : a * b;
}

/* Gives every work-item of a row the fold of all their results. `results` has a float for each of the work-group. */
INLINE float fold_row(cl_fold fold, row_share share, local float *results, float own)
{
    const int item = get_local_id(0);
    results[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = share.step / 2; distance > 0; distance /= 2) {
        if (share.first < distance)
            results[item] = own = fold_pair(fold, own, results[item + distance]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float whole = results[item - share.first];
    barrier(CLK_LOCAL_MEM_FENCE); /* so that the next fold may begin */
    return whole;
}

#endif
