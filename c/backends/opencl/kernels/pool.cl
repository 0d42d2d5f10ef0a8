/* Maximum and average pooling, with a work-item for each quad of the output. */
#include "common.cl"

typedef struct {
    int first, end;
} span;

/* (place * in + rounding) / out. Dividing in 64 bits is slow, and only an axis of over 65,535 needs it. */
INLINE int scaled_place(int place, int in, int out, int rounding)
{
    const ulong product = (ulong)place * in + rounding;
    return product >> 32 ? product / out : (uint)product / out;
}

/* The rows or columns under the window, its padding included. */
INLINE span window_span(const cl_pool_parameters *p, int axis, int place)
{
    const int in = p->in.size[axis], out = p->out.size[axis];
    if (p->adaptive)
        return (span){scaled_place(place, in, out, 0), scaled_place(place + 1, in, out, out - 1)};
    const int first = under_tap(&p->window, axis, place, 0);
    return (span){first, min(first + p->window.taps[axis], in + p->window.before[axis])};
}

INLINE span without_padding(span padded, int size)
{
    return (span){max(padded.first, 0), min(padded.end, size)};
}

INLINE float window_area(span rows, span columns)
{
    return (float)(rows.end - rows.first) * (columns.end - columns.first);
}

KERNEL void pool(global void *restrict out, const global void *restrict in, cl_pool_parameters p)
{
    const position at = numbered_position(&p.numbering, get_global_id(0));
    if (at.image >= p.out.batch)
        return;
    const span padded_rows = window_span(&p, 0, at.y), padded_columns = window_span(&p, 1, at.x);
    const span rows = without_padding(padded_rows, p.in.size[0]);
    const span columns = without_padding(padded_columns, p.in.size[1]);

    float4 result = p.average ? 0 : -FLT_MAX;
    for (int y = rows.first; y < rows.end; y++) {
        for (int x = columns.first; x < columns.end; x++) {
            const float4 quad = load_from_map(in, &p.in, (position){at.image, y, x, at.channel});
            result = p.average ? result + quad : select(quad, result, result > quad);
        }
    }
    if (p.average)
        result /= p.exclusive ? window_area(rows, columns) : window_area(padded_rows, padded_columns);
    store_in_map(out, &p.out, at, result);
}
