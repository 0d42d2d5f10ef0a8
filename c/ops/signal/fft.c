/* Stockham's form of the Cooley-Tukey method, which needs no reordering. A pass takes one factor r of the length, from
 * one buffer to the other: with n points left in each of s interleaved sequences, and m = n / r,
 *
 *     y[q + s (r p + j)] = exp(-2 pi i p j / n) * sum over k of x[q + s (p + k m)] exp(-2 pi i j k / r)
 *
 * A length with a large prime factor goes by Bluestein's method: it is multiplied by a chirp, which makes its transform
 * a convolution, and that is done by transforms of a convenient size. */
#include "ops/signal/fft.h"

#include <math.h>

#define FULL_TURN 6.28318530717958647692

enum { LARGEST_RADIX = 61 };

static int64_t next_radix(int64_t n)
{
    if (n % 4 == 0)
        return 4;
    for (int64_t radix = 2; radix <= LARGEST_RADIX; radix++)
        if (n % radix == 0)
            return radix;
    return 0;
}

cr_fft cr_fft_measure(int64_t length)
{
    int64_t rest = length, size = 1;
    while (rest > 1 && next_radix(rest))
        rest /= next_radix(rest);
    if (rest == 1)
        return (cr_fft){length, .size = length};
    while (size < 2 * length - 1)
        size *= 2;
    for (int64_t eighths = 5; eighths < 8; eighths++)
        if (size / 8 * eighths >= 2 * length - 1)
            return (cr_fft){length, .size = size / 8 * eighths};
    return (cr_fft){length, .size = size};
}

int64_t cr_fft_table_bytes(const cr_fft *fft)
{
    return cr_size_mul(fft->size == fft->length ? fft->size : 2 * fft->size + fft->length, 2 * sizeof(float));
}

static inline cr_fft_point rotated(cr_fft_point z, const float by[2])
{
    return (cr_fft_point){z.re * by[0] - z.im * by[1], z.re * by[1] + z.im * by[0]};
}

static inline cr_fft_point point_sum(cr_fft_point a, cr_fft_point b)
{
    return (cr_fft_point){a.re + b.re, a.im + b.im};
}

static inline cr_fft_point point_difference(cr_fft_point a, cr_fft_point b)
{
    return (cr_fft_point){a.re - b.re, a.im - b.im};
}

static void pass_of_two(const cr_fft *fft, const cr_fft_point *x, cr_fft_point *y, int64_t m, int64_t s)
{
    for (int64_t p = 0; p < m; p++) {
        for (int64_t q = 0; q < s; q++) {
            const cr_fft_point a = x[q + s * p], b = x[q + s * (p + m)];
            y[q + s * 2 * p] = point_sum(a, b);
            y[q + s * (2 * p + 1)] = rotated(point_difference(a, b), fft->twiddles[p * s]);
        }
    }
}

static void pass_of_four(const cr_fft *fft, const cr_fft_point *x, cr_fft_point *y, int64_t m, int64_t s)
{
    for (int64_t p = 0; p < m; p++) {
        float turns[3][2];
        for (int j = 0; j < 3; j++)
            memcpy(turns[j], fft->twiddles[(j + 1) * p * s], sizeof turns[j]);
        for (int64_t q = 0; q < s; q++) {
            const cr_fft_point *in = x + q + s * p;
            const cr_fft_point even_sum = point_sum(in[0], in[2 * s * m]),
                               even_difference = point_difference(in[0], in[2 * s * m]);
            const cr_fft_point odd_sum = point_sum(in[s * m], in[3 * s * m]),
                               odd = point_difference(in[s * m], in[3 * s * m]);
            const cr_fft_point odd_times_i = {-odd.im, odd.re};
            cr_fft_point *out = y + q + s * 4 * p;
            out[0] = point_sum(even_sum, odd_sum);
            out[s] = rotated(point_difference(even_difference, odd_times_i), turns[0]);
            out[2 * s] = rotated(point_difference(even_sum, odd_sum), turns[1]);
            out[3 * s] = rotated(point_sum(even_difference, odd_times_i), turns[2]);
        }
    }
}

/* Inputs k and r - k are paired, and so are outputs j and r - j, which saves three quarters of the products. */
static inline void pass_of_odd(const cr_fft *fft, const cr_fft_point *x, cr_fft_point *y, int64_t m, int64_t s,
                               int64_t r)
{
    for (int64_t p = 0; p < m; p++) {
        for (int64_t q = 0; q < s; q++) {
            const cr_fft_point *in = x + q + s * p;
            cr_fft_point sums[LARGEST_RADIX / 2 + 1], differences[LARGEST_RADIX / 2 + 1], total = in[0],
                                                                                          *out = y + q + s * r * p;
            for (int64_t k = 1; 2 * k < r; k++) {
                sums[k] = point_sum(in[k * s * m], in[(r - k) * s * m]);
                differences[k] = point_difference(in[k * s * m], in[(r - k) * s * m]);
                total = point_sum(total, sums[k]);
            }
            out[0] = total;
            for (int64_t j = 1; 2 * j < r; j++) {
                cr_fft_point even = in[0], odd = {{0}, {0}};
                for (int64_t k = 1, power = j; 2 * k < r; k++, power += power + j < r ? j : j - r) {
                    const float *root = fft->twiddles[power * s * m];
                    even = point_sum(even, (cr_fft_point){sums[k].re * root[0], sums[k].im * root[0]});
                    odd = point_sum(odd, (cr_fft_point){differences[k].im * -root[1], differences[k].re * root[1]});
                }
                out[j * s] = rotated(point_sum(even, odd), fft->twiddles[j * p * s]);
                out[(r - j) * s] = rotated(point_difference(even, odd), fft->twiddles[(r - j) * p * s]);
            }
        }
    }
}

static cr_fft_point *run_passes(const cr_fft *fft, cr_fft_point *x, cr_fft_point *y)
{
    for (int64_t n = fft->size, s = 1; n > 1;) {
        const int64_t radix = next_radix(n);
        assert(radix > 0);
        n /= radix;
        if (radix == 4)
            pass_of_four(fft, x, y, n, s);
        else if (radix == 2)
            pass_of_two(fft, x, y, n, s);
        else
            pass_of_odd(fft, x, y, n, s, radix);
        s *= radix;
        cr_fft_point *const made = y;
        y = x;
        x = made;
    }
    return x;
}

/* Each is the one before turned a little, in float64, and is set afresh before the error could show in float32. */
void cr_fft_fill_twiddles(float (*twiddles)[2], int64_t size)
{
    enum { STEPS_BETWEEN_SETTINGS = 1024 };
    const double step = -FULL_TURN / (double)size, step_re = cos(step), step_im = sin(step);
    double re = 1, im = 0;
    for (int64_t k = 0; k < size; k++) {
        if (k % STEPS_BETWEEN_SETTINGS == 0) {
            re = cos(step * (double)k);
            im = sin(step * (double)k);
        }
        twiddles[k][0] = (float)re;
        twiddles[k][1] = (float)im;
        const double next_re = re * step_re - im * step_im;
        im = re * step_im + im * step_re;
        re = next_re;
    }
}

void cr_fft_fill_tables(cr_fft *fft, void *tables, cr_fft_point *work)
{
    fft->twiddles = tables;
    cr_fft_fill_twiddles(fft->twiddles, fft->size);
    if (fft->size == fft->length)
        return;
    fft->chirp_spectrum = fft->twiddles + fft->size;
    fft->chirp = fft->chirp_spectrum + fft->size;
    memset(work, 0, (size_t)fft->size * sizeof *work);
    for (int64_t k = 0, square = 0; k < fft->length; square = (square + 2 * k + 1) % (2 * fft->length), k++) {
        const double angle = -FULL_TURN * (double)square / (double)(2 * fft->length);
        fft->chirp[k][0] = work[k].re[0] = (float)cos(angle);
        fft->chirp[k][1] = (float)sin(angle);
        work[k].im[0] = -fft->chirp[k][1];
        work[(fft->size - k) % fft->size] = work[k];
    }
    const cr_fft_point *spectrum = run_passes(fft, work, work + fft->size);
    for (int64_t k = 0; k < fft->size; k++) {
        fft->chirp_spectrum[k][0] = spectrum[k].re[0] / (float)fft->size;
        fft->chirp_spectrum[k][1] = spectrum[k].im[0] / (float)fft->size;
    }
}

/* The inverse transform is the forward one between two exchanges of the real and imaginary parts. */
static inline cr_fft_point exchanged(cr_fft_point z)
{
    return (cr_fft_point){z.im, z.re};
}

cr_fft_point *cr_fft_forward(const cr_fft *fft, cr_fft_point *work)
{
    if (fft->size == fft->length)
        return run_passes(fft, work, work + fft->size);
    for (int64_t k = 0; k < fft->length; k++)
        work[k] = rotated(work[k], fft->chirp[k]);
    memset(work + fft->length, 0, (size_t)(fft->size - fft->length) * sizeof *work);
    const cr_fft_point *spectrum = run_passes(fft, work, work + fft->size);
    for (int64_t k = 0; k < fft->size; k++)
        work[k] = exchanged(rotated(spectrum[k], fft->chirp_spectrum[k]));
    const cr_fft_point *convolved = run_passes(fft, work, work + fft->size);
    for (int64_t k = 0; k < fft->length; k++)
        work[k] = rotated(exchanged(convolved[k]), fft->chirp[k]);
    return work;
}
