/* Elements whose size or type a kernel is told as it runs. */
#ifndef ELEMENTS_CL
#define ELEMENTS_CL

#include "common.cl"

INLINE void move_unit(global void *out, int to, const global void *in, int from, int bytes)
{
    if (bytes == 16)
        ((global uint4 *)out)[to] = ((const global uint4 *)in)[from];
    else if (bytes == 8)
        ((global uint2 *)out)[to] = ((const global uint2 *)in)[from];
    else if (bytes == 4)
        ((global uint *)out)[to] = ((const global uint *)in)[from];
    else if (bytes == 2)
        ((global ushort *)out)[to] = ((const global ushort *)in)[from];
    else
        ((global uchar *)out)[to] = ((const global uchar *)in)[from];
}

INLINE long load_integer(const global void *data, int offset, int type)
{
    if (type == CR_CL_INT64)
        return ((const global long *)data)[offset];
    if (type == CR_CL_INT32)
        return ((const global int *)data)[offset];
    return type == CR_CL_INT8 ? ((const global char *)data)[offset] : ((const global uchar *)data)[offset];
}

INLINE void store_integer(global void *data, int offset, int type, long value)
{
    if (type == CR_CL_INT64)
        ((global long *)data)[offset] = value;
    else if (type == CR_CL_INT32)
        ((global int *)data)[offset] = value;
    else
        ((global uchar *)data)[offset] = value;
}

/* As load_quad, from any type. */
INLINE float4 load_converted(const global void *data, int offset, int stride, int count, int type)
{
    if (type == CR_CL_FLOAT32)
        return load_quad(data, offset, stride, count, false);
    float4 quad = 0;
    for (int i = min(count, 4) - 1; i >= 0; i--)
        quad = (float4)((float)load_integer(data, offset + i * stride, type), quad.s012);
    return quad;
}

INLINE void store_bools(global uchar *data, int offset, int count, float4 quad)
{
    for (int i = 0; i < min(count, 4); i++, quad = quad.s1230)
        data[offset + i] = quad.s0 != 0;
}

/* The first to call it in a run is heard. */
INLINE void report_failure(global cl_report *report, int operation, long index, int extent)
{
    if (atomic_cmpxchg(&report->failed_operation, 0, operation + 1) != 0)
        return;
    report->index_low = index;
    report->index_high = index >> 32;
    report->extent = extent;
}

#endif
