/* Partial loads and stores, and the transpose, for four-lane instruction sets that have no masks. */

INLINE vec v_load_few(const float *from, ptrdiff_t n)
{
    return (vec){from[0], n > 1 ? from[1] : 0, n > 2 ? from[2] : 0, 0};
}

INLINE void v_store_few(float *to, vec x, ptrdiff_t n)
{
    to[0] = x[0];
    if (n > 1)
        to[1] = x[1];
    if (n > 2)
        to[2] = x[2];
}

INLINE void v_transpose(vec rows[LANES])
{
    vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    UNROLL
    for (int i = 0; i < LANES; i++)
        rows[i] = (vec){a[i], b[i], c[i], d[i]};
}

INLINE vec v_splat(float x)
{
    return (vec){x, x, x, x};
}
