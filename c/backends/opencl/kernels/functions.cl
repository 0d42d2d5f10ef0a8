/* What the operators' expressions in c/ops/math call, beyond OpenCL's own functions. */
#ifndef FUNCTIONS_CL
#define FUNCTIONS_CL

#include "common.cl"

float logistic(float x)
{
    return 1 / (1 + exp(-x));
}

/* Unlike clamp, it keeps NaN. */
float bounded(float x, float low, float high)
{
    return x < low ? low : x > high ? high : x;
}

float floored_remainder(float x, float y)
{
    const float remainder = fmod(x, y);
    return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

#endif
