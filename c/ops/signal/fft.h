/* The discrete Fourier transform of four complex sequences at once, one in each lane. */
#ifndef CR_OPS_SIGNAL_FFT_H
#define CR_OPS_SIGNAL_FFT_H

#include "base/common.h"
#include "ops/math/float4.h"

enum { CR_FFT_LANES = 4 };

typedef struct {
    cr_float4 re, im;
} cr_fft_point;

typedef struct {
    int64_t length;
    int64_t size;         /* of the transform that does the work: the length, or more for Bluestein's method */
    float (*twiddles)[2]; /* exp(-2 pi i k / size) */
    float (*chirp)[2], (*chirp_spectrum)[2]; /* for Bluestein's method */
} cr_fft;

/* Sets each to exp(-2 pi i k / size). */
void cr_fft_fill_twiddles(float (*twiddles)[2], int64_t size);

/* For a length of 1 or more. It sets only the two sizes. */
cr_fft cr_fft_measure(int64_t length);
int64_t cr_fft_table_bytes(const cr_fft *fft);
/* `work` has room for twice `size` points, here and below. */
void cr_fft_fill_tables(cr_fft *fft, void *tables, cr_fft_point *work);
/* The forward transform, unscaled, of the first `length` points of `work`. Returns where in `work` the result is. */
cr_fft_point *cr_fft_forward(const cr_fft *fft, cr_fft_point *work);

#endif
