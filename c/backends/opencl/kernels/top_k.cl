/* The k largest or smallest of each row, in order, with a work-group for each row.
 *
 * An element's key is its value's bits above its index, made so that the best is the highest and no two are equal.
 * The lowest key that is wanted is found a byte at a time, from the top, by counting the keys that begin as it does.
 * The k keys from there up are then collected, in any order, and each finds its rank by counting those above it. */
#include "rows.cl"

/* As on the CPU, NaN is above everything, and the two zeros are equal. */
INLINE ulong ranking_key(float value, int index, bool largest)
{
    const uint bits = as_uint(value), magnitude = bits & 0x7fffffff, zero = 0x80000000;
    const uint ordered = isnan(value) ? UINT_MAX : bits == magnitude ? zero + magnitude : zero - magnitude;
    return upsample(largest ? ordered : ~ordered, ~(uint)index);
}

KERNEL void top_k(global float *restrict values, global long *restrict indices, const global float *restrict in,
                  cl_top_k_parameters p)
{
    enum { BYTE_VALUES = 256 };
    local int counts[BYTE_VALUES];
    local struct {
        int byte, still_wanted, candidates;
    } chosen;
    local ulong keys[CR_CL_MOST_RANKED];
    local int collected;

    const int item = get_local_id(0), k = p.out.length;
    const row_share share = {get_group_id(0), start_of_row(&p.in, get_group_id(0)), item, GROUP, p.in.length};

    ulong lowest = 0, known_bits = 0;
    int wanted = k, candidates = p.in.length;
    for (int shift = 56; candidates > wanted; shift -= 8) {
        for (int byte = item; byte < BYTE_VALUES; byte += GROUP)
            counts[byte] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_ELEMENT(i, share) {
            const ulong key = ranking_key(in[element_offset(&p.in, share.start, i)], i, p.largest);
            if ((key & known_bits) == lowest)
                atomic_inc(&counts[key >> shift & 0xff]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int byte = item; byte < BYTE_VALUES; byte += GROUP) {
            int above = 0;
            for (int higher = byte + 1; counts[byte] > 0 && higher < BYTE_VALUES; higher++)
                above += counts[higher];
            if (above < wanted && above + counts[byte] >= wanted) {
                chosen.byte = byte;
                chosen.still_wanted = wanted - above;
                chosen.candidates = counts[byte];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        lowest |= (ulong)chosen.byte << shift;
        known_bits |= 0xffUL << shift;
        wanted = chosen.still_wanted;
        candidates = chosen.candidates;
    }

    if (item == 0)
        collected = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ELEMENT(i, share) {
        const ulong key = ranking_key(in[element_offset(&p.in, share.start, i)], i, p.largest);
        if (key >= lowest)
            keys[atomic_inc(&collected)] = key;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int own = item; own < k; own += GROUP) {
        int rank = 0;
        for (int other = 0; other < k; other++)
            rank += keys[other] > keys[own];
        const int index = ~(uint)keys[own], to = element_offset(&p.out, start_of_row(&p.out, share.row), rank);
        values[to] = in[element_offset(&p.in, share.start, index)];
        indices[to] = index;
    }
}
