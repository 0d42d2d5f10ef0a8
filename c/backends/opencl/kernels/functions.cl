/* What the operators' expressions in c/ops/math call, beyond OpenCL's own functions. */
#ifndef FUNCTIONS_CL
#define FUNCTIONS_CL

#include "elements.cl"

INLINE float logistic(float x)
{
    return 1 / (1 + exp(-x));
}

/* Unlike clamp, it keeps NaN. */
INLINE float bounded(float x, float low, float high)
{
    return x < low ? low : x > high ? high : x;
}

INLINE float floored_remainder(float x, float y)
{
    const float remainder = fmod(x, y);
    return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

/* Dividing the lowest integer by -1 would trap on some devices. */
INLINE long integer_quotient(long x, long y)
{
    return y == -1 ? (long)(0 - (ulong)x) : x / y;
}

INLINE long integer_remainder(long x, long y)
{
    const long remainder = y == -1 ? 0 : x % y;
    return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

#endif
