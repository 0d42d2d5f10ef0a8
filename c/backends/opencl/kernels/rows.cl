/* Reductions along rows. A few neighbouring work-items share a row and take its elements in turn. They put their
 * results in local memory, where each combines them all in the same order, so no atomics are needed. */
#ifndef ROWS_CL
#define ROWS_CL

#include "functions.cl"

/* A work-item takes elements first, first + items_per_row and so on, before `end`. */
typedef struct {
    int row, first, end;
} row_share;

/* A spare work-item gets no elements. It cannot return, since all must reach the barriers. */
row_share own_share(const cl_rows *rows)
{
    const int row = get_global_id(0) / rows->items_per_row;
    return (row_share){row, get_global_id(0) % rows->items_per_row, row < rows->count ? rows->length : 0};
}

int element_offset(const cl_rows *rows, int row, int index)
{
    const int block = row / rows->interleaved * rows->length * rows->interleaved;
    const int run = index / rows->run * rows->interleaved + row % rows->interleaved;
    return block + run * rows->run + index % rows->run;
}

/* Gives the results of all the work-items of this one's row. */
const local float *exchange(const cl_rows *rows, local float *results, float own)
{
    barrier(CLK_LOCAL_MEM_FENCE); /* the last exchange may still be being read */
    results[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    return results + get_local_id(0) / rows->items_per_row * rows->items_per_row;
}

float row_sum(const cl_rows *rows, local float *results, float own)
{
    const local float *parts = exchange(rows, results, own);
    float sum = parts[0];
    for (int i = 1; i < rows->items_per_row; i++)
        sum += parts[i];
    return sum;
}

float row_maximum(const cl_rows *rows, local float *results, float own)
{
    const local float *parts = exchange(rows, results, own);
    float largest = parts[0];
    for (int i = 1; i < rows->items_per_row; i++)
        largest = fmax(largest, parts[i]);
    return largest;
}

#endif
