/* The table of float32 loops for one instruction set.
 *
 * A kernel sees pointers, counts and pitches (all in floats), allocates nothing and cannot fail. Maps are NHWC. Floats
 * between a pixel's channels and its pitch may belong to another tensor, and are neither read nor written. */
#ifndef CR_KERNELS_KERNELS_H
#define CR_KERNELS_KERNELS_H

#include "base/error.h"

typedef enum {
    CR_IDENTITY,
    CR_RELU,        /* which as in Paddle makes 0 of NaN */
    CR_CLAMP,       /* to [a, b] */
    CR_HARDSWISH,   /* x * clamp(x / 6 + 1/2, 0, 1) */
    CR_HARDSIGMOID, /* clamp(a * x + b, 0, 1) */
    CR_LEAKY,       /* a * x below zero */
    CR_LAST_CHEAP_ACTIVATION = CR_LEAKY,
    CR_LINEAR, /* a * x + b */
    CR_SIGMOID,
    CR_SILU,
    CR_GELU,
    CR_GELU_TANH,
    CR_TANH,
    CR_MISH,
    CR_EXP,
    CR_SQRT,
    CR_ABS
} cr_activation_kind;

typedef struct {
    cr_activation_kind kind;
    float a, b;
} cr_activation;

/* What a producer does with each sum: y = activation(sum + bias + residual) * scale + shift.
 *
 * The per-channel arrays are readable for a vector past their end; `scale` and `shift` are NULL together, and `gemm`
 * and `pixelwise` accept a NULL bias. Only `pixelwise` takes every activation, and a residual that comes last instead.
 * The other producers take the cheap activations, which need no spare registers, and only the matrix products among
 * them take a residual. */
typedef struct {
    const float *bias, *scale, *shift;
    const float *residual;
    ptrdiff_t residual_pitch;
    bool residual_last;
    cr_activation activation;
} cr_epilogue;

/* The epilogue of the channels from `first` on. */
static inline cr_epilogue cr_epilogue_from(const cr_epilogue *epilogue, ptrdiff_t first)
{
    cr_epilogue part = *epilogue;
    part.bias = part.bias ? part.bias + first : NULL;
    part.residual = part.residual ? part.residual + first : NULL;
    if (part.scale) {
        part.scale += first;
        part.shift += first;
    }
    return part;
}

enum { CR_MAX_PREFETCH_SPANS = 16 };

/* Memory that will be needed soon. A product fetches it into the cache a line at a time, behind its arithmetic. */
typedef struct {
    int count;
    struct {
        uintptr_t next, end;
    } spans[CR_MAX_PREFETCH_SPANS]; /* taken from the last */
} cr_prefetch_list;

/* out[pixel][channel] = the pixel's inputs times the channel's weights.
 * A pixel's inputs are `runs` stretches of `span_length` floats, at `span_offsets` from its entry in `inputs`. */
typedef struct {
    const float *const *inputs;
    ptrdiff_t pixels;
    const ptrdiff_t *span_offsets;
    ptrdiff_t spans, span_length;
    const float *weights; /* packed: see cr_panel_width */
    ptrdiff_t channels;
    float *out; /* may be the residual */
    ptrdiff_t out_pitch;
    cr_epilogue epilogue;
    cr_prefetch_list *prefetch; /* may be NULL; with none left, it fetches its own weights ahead */
} cr_gemm;

/* Part of one output row of a depthwise convolution. Kernel rows that fall on padding are left out by the caller. */
typedef struct {
    const float *in; /* column 0 of the first row to read */
    ptrdiff_t in_pitch, in_row_stride, in_width;
    ptrdiff_t first_column; /* under the first tap of the first pixel; negative in the padding */
    ptrdiff_t kernel_rows, kernel_width, stride, dilation;
    const float *weights;     /* from the first row to read; a vector per tap, see cr_depthwise_start */
    ptrdiff_t weights_stride; /* from one vector of channels to the next */
    ptrdiff_t pixels, channels;
    float *out;
    ptrdiff_t out_pitch;
    cr_epilogue epilogue;
} cr_depthwise;

/* Winograd's F(tile, taps) in two dimensions: a square of `tile` outputs of a filter of `taps`, from a square of `size`
 * inputs. The forms are F(2, 3), F(4, 3) and F(2, 5). */
typedef struct {
    int tile, taps, size;
} cr_winograd;

/* The columns under one output pixel of a pooling row, and what their sum is divided by. */
typedef struct {
    ptrdiff_t first, count;
    float divisor;
} cr_pool_span;

typedef struct {
    const float *in; /* column 0 of the first row to read */
    ptrdiff_t in_pitch, in_row_stride, rows;
    const cr_pool_span *spans;
    float row_divisor;
    bool largest;
    ptrdiff_t pixels, channels;
    float *out;
    ptrdiff_t out_pitch;
} cr_pool_row;

/* The two source positions of one output position in a linear resize, and the weight of the second. */
typedef struct {
    ptrdiff_t low, high;
    float weight;
} cr_resize_tap;

/* An image with `pixel_bytes` bytes to a pixel, of which those at `rgb` are red, green and blue. */
typedef struct {
    const uint8_t *pixels;
    ptrdiff_t width, height, stride, pixel_bytes;
    int rgb[3];
} cr_image;

enum { CR_SUBPIXEL_BITS = 5, CR_SUBPIXELS = 1 << CR_SUBPIXEL_BITS };

/* The largest of the scores seen so far, and the sum of exp(score - largest) over them. */
typedef struct {
    float largest, total;
    ptrdiff_t position;
} cr_top_class;

typedef enum { CR_ADD, CR_SUBTRACT, CR_MULTIPLY, CR_DIVIDE, CR_MAXIMUM, CR_MINIMUM } cr_arithmetic;

enum { CR_MAX_LANES = 16, CR_TILE_FLOATS = 8 * CR_MAX_LANES };

/* One instruction to a tile of floats that is held in registers. */
typedef struct {
    enum {
        CR_TILE_LOAD,
        CR_TILE_STORE,
        CR_TILE_ACTIVATE,
        CR_TILE_LEFT,
        CR_TILE_RIGHT
    } what; /* the last two: its side */
    cr_arithmetic arithmetic;
    cr_activation activation;
    float *operand;
    ptrdiff_t step; /* 1, or 0 to repeat the CR_MAX_LANES floats there */
} cr_tile_instruction;

typedef struct {
    const char *name;
    int lanes;
    int panel_vectors;      /* width of a full panel of weights */
    int last_panel_vectors; /* the most that the last panel may hold */

    void (*gemm)(const cr_gemm *task);
    /* The same product for a few channels, along the inputs. Weights are unpacked: one channel after another. */
    void (*gemv)(const cr_gemm *task);
    /* Packs weights[k * k_stride + channel * channel_stride] as `gemm` wants them, each channel times its scale if any.
     * The `count` values of k given become those from `first_k` of `depth`. */
    void (*pack)(float *packed, const float *weights, ptrdiff_t k_stride, ptrdiff_t channel_stride, ptrdiff_t first_k,
                 ptrdiff_t count, ptrdiff_t depth, ptrdiff_t channels, const float *scales);
    void (*depthwise)(const cr_depthwise *task);

    /* Winograd's transforms, on at least CR_MAX_LANES channels. A square's pixels are given one by one, row after row;
     * its transformed positions lie `step` apart. */
    void (*winograd_input)(cr_winograd form, float *transformed, ptrdiff_t step, const float *const *pixels,
                           ptrdiff_t channels);
    void (*winograd_output)(cr_winograd form, float *const *pixels, const float *transformed, ptrdiff_t step,
                            ptrdiff_t channels, const cr_epilogue *epilogue);
    /* The same for `count` floats at each tap, a multiple of `lanes`. Taps past `rows` or `columns` are zero. */
    void (*winograd_weights)(cr_winograd form, float *transformed, ptrdiff_t step, const float *taps,
                             ptrdiff_t row_stride, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t count);

    /* out = epilogue(in * gate), where the per-channel `gate` may be NULL, and `out` may be `in` or the residual. */
    void (*pixelwise)(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t pixels,
                      ptrdiff_t channels, const float *gate, const cr_epilogue *epilogue);
    void (*activate)(float *out, const float *in, ptrdiff_t count, cr_activation activation);
    /* Each step is 1, or 0 to repeat one value. */
    void (*arithmetic)(cr_arithmetic operation, float *out, const float *a, ptrdiff_t a_stride, const float *b,
                       ptrdiff_t b_stride, ptrdiff_t count);

    /* Takes each tile of `length` floats, a multiple of CR_TILE_FLOATS, through all the instructions. */
    void (*run_tiles)(const cr_tile_instruction *instructions, int count, ptrdiff_t length);

    void (*pool_row)(const cr_pool_row *task);
    /* sums[channel] = the total over the pixels, times `scale`. */
    void (*sum_pixels)(float *sums, const float *in, ptrdiff_t pitch, ptrdiff_t pixels, ptrdiff_t channels,
                       float scale);
    float (*sum)(const float *in, ptrdiff_t count);

    /* Pixel i of `out` is pixel columns[i] of `in`. */
    void (*pick_pixels)(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, const ptrdiff_t *columns,
                        ptrdiff_t pixels, ptrdiff_t channels);
    void (*blend_columns)(float *out, const float *in, ptrdiff_t in_pitch, const cr_resize_tap *taps, ptrdiff_t pixels,
                          ptrdiff_t channels);
    /* `low` and `high` are dense rows. */
    void (*blend_rows)(float *out, ptrdiff_t out_pitch, const float *low, const float *high, float weight,
                       ptrdiff_t pixels, ptrdiff_t channels);
    void (*copy_pixels)(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t pixels,
                        ptrdiff_t channels);
    /* out[column][row] = in[row][column] */
    void (*transpose)(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t rows,
                      ptrdiff_t columns);

    void (*softmax)(float *out, const float *in, ptrdiff_t count);
    /* Softmax down each of `columns` columns of `count` rows. */
    void (*softmax_columns)(float *out, const float *in, ptrdiff_t count, ptrdiff_t pitch, ptrdiff_t columns);
    /* `scale` and `shift` may each be NULL. */
    void (*layer_norm)(float *out, const float *in, ptrdiff_t count, const float *scale, const float *shift,
                       float epsilon);

    /* Takes in the scores from position `first` on. Of equal scores, the earliest leads. */
    void (*update_top_class)(cr_top_class *top, const float *scores, ptrdiff_t first, ptrdiff_t count);

    /* out[i] = the weighted sum of byte i of the rows. */
    void (*weigh_rows)(float *out, const uint8_t *in, ptrdiff_t stride, const float *weights, ptrdiff_t rows,
                       ptrdiff_t count);
    /* Pixel p of `out`, four floats, weighs `taps` pixels from firsts[p]. It reads four floats at each of those. */
    void (*weigh_columns)(float *out, const float *in, ptrdiff_t step, const int32_t *firsts, const float *weights,
                          ptrdiff_t taps, ptrdiff_t pixels);
    /* out[p] = in[4 * p] * scale + shift, after rounding to a byte's values if asked. */
    void (*normalize_channel)(float *out, const float *in, ptrdiff_t pixels, float scale, float shift, bool rounded);
    /* Pixels of four bytes from (x, y) pairs in subpixels, with four `weights` for each subpixel. Edges repeat. */
    void (*sample_cubic)(uint8_t *out, const cr_image *in, const int32_t *places, const float *weights,
                         ptrdiff_t pixels);

    /* Multiplies and adds in registers, to measure the peak rate. Returns how many operations that was. */
    double (*saturate)(ptrdiff_t rounds, float *sink);
} cr_kernels;

/* Packed weights are panels of whole vectors, each holding its channels for every k in turn. This gives the width in
 * floats of the panel that starts with `remaining` channels to go. Channel c's panel starts at c * depth. */
static inline ptrdiff_t cr_panel_width(const cr_kernels *kernels, ptrdiff_t remaining)
{
    ptrdiff_t vectors = (ptrdiff_t)cr_ceil_div(remaining, kernels->lanes);
    return (vectors <= kernels->last_panel_vectors ? vectors : kernels->panel_vectors) * kernels->lanes;
}

/* Pixels a multiple of 1 KiB apart fall in the same few cache sets, which halves the speed of depthwise layers. */
static inline ptrdiff_t cr_padded_pitch(ptrdiff_t channels)
{
    return channels % 256 == 0 ? channels + 16 : channels;
}

/* The first channel of a depthwise kernel's vector `index`. The last one steps back so as to be full, if it can. */
static inline ptrdiff_t cr_depthwise_start(ptrdiff_t index, ptrdiff_t lanes, ptrdiff_t channels)
{
    return CR_MIN(index * lanes, CR_MAX(channels - lanes, 0));
}

/* The tables that this build has and this CPU can run, best first. NULL past the last. */
const cr_kernels *cr_kernels_available(int index);
/* The named table, or for NULL the one named by CORACLE_ISA, or the best. */
cr_status cr_kernels_choose(const char *name, const cr_kernels **kernels, cr_error *err);

#endif
