/* Maximum and average pooling, with a work-item for each quad of the output. */
#include "common.cl"

typedef struct {
    int first, end;
} span;

/* The rows or columns under the window, its padding included. */
span window_span(const cl_pool_parameters *p, int axis, long place)
{
    const int in = p->in.size[axis], out = p->out.size[axis];
    if (p->adaptive)
        return (span){place * in / out, ((place + 1) * in + out - 1) / out};
    const int first = under_tap(&p->window, axis, place, 0);
    return (span){first, min(first + p->window.taps[axis], in + p->window.before[axis])};
}

span without_padding(span padded, int size)
{
    return (span){max(padded.first, 0), min(padded.end, size)};
}

float window_area(span rows, span columns)
{
    return (float)(rows.end - rows.first) * (columns.end - columns.first);
}

KERNEL void pool(global float *restrict out, const global float *restrict in, cl_pool_parameters p)
{
    const position at = own_quad(p.out);
    if (at.image >= p.out.batch)
        return;
    const int count = p.out.channels - at.channel;
    const span padded_rows = window_span(&p, 0, at.y), padded_columns = window_span(&p, 1, at.x);
    const span rows = without_padding(padded_rows, p.in.size[0]);
    const span columns = without_padding(padded_columns, p.in.size[1]);

    float4 result = p.average ? 0 : -FLT_MAX;
    for (int y = rows.first; y < rows.end; y++) {
        for (int x = columns.first; x < columns.end; x++) {
            const float4 quad =
                load_quad(in + map_offset(p.in, at.image, y, x, at.channel), p.in.channel_stride, count);
            result = p.average ? result + quad : select(quad, result, result > quad);
        }
    }
    if (p.average)
        result /= p.exclusive ? window_area(rows, columns) : window_area(padded_rows, padded_columns);
    store_quad(out + map_offset(p.out, at.image, at.y, at.x, at.channel), p.out.channel_stride, count, result);
}
