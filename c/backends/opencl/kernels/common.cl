/* Addressing, loading and storing. The host defines GROUP, the work-items of every work-group, and HALVES, which is 0
 * unless some buffer may be in half precision.
 *
 * No kernel indexes a private array, or its parameters, by a variable, or passes their address to a real call: either
 * would move them from registers to memory. So loops over them are unrolled, and functions inlined. */
#ifndef COMMON_CL
#define COMMON_CL

#include "parameters.h"

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

/* ---- Addressing ---- */

INLINE int quotient(int n, cl_divisor divisor)
{
    return (mul_hi((uint)n, divisor.multiplier) + n) >> divisor.shift;
}

/* Gives the remainder, and leaves the quotient in `n`. */
INLINE int take_digit(int *n, cl_divisor base)
{
    const int whole = *n;
    *n = quotient(whole, base);
    return whole - *n * base.value;
}

typedef struct {
    int along[CR_CL_MAX_RANK];
} coordinates;

INLINE coordinates coordinates_in(const cl_space *space, int index)
{
    coordinates place;
    UNROLL
    for (int axis = 0; axis < CR_CL_MAX_RANK; axis++)
        place.along[axis] = axis < space->rank ? take_digit(&index, space->dims[axis]) : 0;
    return place;
}

INLINE int view_offset(const cl_view *view, coordinates place)
{
    int offset = view->offset;
    UNROLL
    for (int axis = 0; axis < CR_CL_MAX_RANK; axis++)
        offset += place.along[axis] * view->strides[axis];
    return offset;
}

typedef struct {
    int image, y, x, channel;
} position;

/* A number past the last gets an image past the batch. */
INLINE position numbered_position(const cl_numbering *numbering, int number)
{
    const int quad = take_digit(&number, numbering->quads);
    const int x = take_digit(&number, numbering->width);
    const int y = take_digit(&number, numbering->height);
    return (position){number, y, x, 4 * quad};
}

INLINE int map_offset(const cl_map *map, int image, int y, int x, int channel)
{
    return image * map->batch_stride + y * map->stride[0] + x * map->stride[1] + channel * map->channel_stride;
}

INLINE bool is_inside(const cl_map *map, int y, int x)
{
    return (uint)y < map->size[0] && (uint)x < map->size[1];
}

/* The row or column of the input that lies under this tap, with the window at this place. */
INLINE int under_tap(const cl_window *window, int axis, int place, int tap)
{
    return place * window->stride[axis] - window->before[axis] + tap * window->dilation[axis];
}

/* ---- Reals, which are stored as floats or halves ---- */

/* A quad as it is stored. A kernel that loads ahead keeps it so, since converting it would wait for the load. */
typedef uint4 stored_quad;

/* `offset` is a multiple of 4. This is one access, where vload4 would be four on some devices. */
INLINE stored_quad fetch_aligned(const global void *data, int offset, bool halves)
{
    if (HALVES && halves)
        return (uint4)(*(const global uint2 *)((const global ushort *)data + offset), 0, 0);
    return *(const global uint4 *)((const global uint *)data + offset);
}

/* Only the first `count` elements exist, and at least one does. The others read as zero. */
INLINE stored_quad fetch_quad(const global void *data, int offset, int stride, int count, bool halves)
{
    if (stride == 1 && count >= 4 && (offset & 3) == 0)
        return fetch_aligned(data, offset, halves);
    if (HALVES && halves) {
        const global ushort *from = (const global ushort *)data + offset;
        const ushort4 quad = {from[0], count > 1 ? from[stride] : 0, count > 2 ? from[2 * stride] : 0,
                              count > 3 ? from[3 * stride] : 0};
        return (uint4)(as_uint2(quad), 0, 0);
    }
    const global uint *from = (const global uint *)data + offset;
    return (uint4)(from[0], count > 1 ? from[stride] : 0, count > 2 ? from[2 * stride] : 0,
                   count > 3 ? from[3 * stride] : 0);
}

INLINE float4 widen(stored_quad quad, bool halves)
{
    const ushort4 bits = as_ushort4(quad.lo);
    return HALVES && halves ? vload_half4(0, (const half *)&bits) : as_float4(quad);
}

INLINE float4 load_quad(const global void *data, int offset, int stride, int count, bool halves)
{
    return widen(fetch_quad(data, offset, stride, count, halves), halves);
}

INLINE void store_real(global void *data, int offset, bool halves, float value)
{
    if (HALVES && halves)
        vstore_half(value, 0, (global half *)data + offset);
    else
        ((global float *)data)[offset] = value;
}

INLINE void store_quad(global void *data, int offset, int stride, int count, bool halves, float4 quad)
{
    if (stride == 1 && count >= 4 && (offset & 3) == 0) {
        if (HALVES && halves)
            vstorea_half4(quad, 0, (global half *)data + offset);
        else
            *(global float4 *)((global float *)data + offset) = quad;
        return;
    }
    store_real(data, offset, halves, quad.s0);
    if (count > 1)
        store_real(data, offset + stride, halves, quad.s1);
    if (count > 2)
        store_real(data, offset + 2 * stride, halves, quad.s2);
    if (count > 3)
        store_real(data, offset + 3 * stride, halves, quad.s3);
}

INLINE float4 load_from_map(const global void *data, const cl_map *map, position at)
{
    const int offset = map_offset(map, at.image, at.y, at.x, at.channel);
    return load_quad(data, offset, map->channel_stride, map->channels - at.channel, map->halves);
}

INLINE void store_in_map(global void *data, const cl_map *map, position at, float4 quad)
{
    const int offset = map_offset(map, at.image, at.y, at.x, at.channel);
    store_quad(data, offset, map->channel_stride, map->channels - at.channel, map->halves, quad);
}

/* With the work-group as rows of `across` work-items, gives each in the first row the sum of its column. All must call
 * it. `partial_sums` has a quad for each. */
INLINE float4 add_down_group(local float4 *partial_sums, int across, float4 sums)
{
    const int item = get_local_id(0);
    partial_sums[item] = sums;
    for (int distance = GROUP / 2; distance >= across; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            partial_sums[item] = sums += partial_sums[item + distance];
    }
    return sums;
}

#endif
