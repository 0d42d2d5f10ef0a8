/* The table of kernels for one instruction set.
 *
 * A kernel sees pointers, counts and pitches (all in floats), allocates nothing and cannot fail. Maps are NHWC. Floats
 * between a pixel's channels and its pitch may belong to another tensor, and are neither read nor written. */
#ifndef CR_KERNELS_KERNELS_H
#define CR_KERNELS_KERNELS_H

#include "base/error.h"
#include "kernels/gemm_table.h"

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

typedef enum {
    CR_TILE_LOAD,     /* tile = operand */
    CR_TILE_STORE,    /* operand = tile */
    CR_TILE_ACTIVATE, /* tile = activation(tile) */
    CR_TILE_LEFT,     /* tile = tile (arithmetic) operand */
    CR_TILE_RIGHT     /* tile = operand (arithmetic) tile */
} cr_tile_opcode;

/* One instruction to a tile of floats that is held in registers. */
typedef struct {
    cr_tile_opcode opcode;
    cr_arithmetic arithmetic;
    cr_activation activation;
    float *operand;
    ptrdiff_t stride; /* 1, or 0 to repeat the CR_MAX_LANES floats there */
} cr_tile_instruction;

typedef struct {
    const char *name;
    int lanes;

    const cr_gemm_table *gemm;        /* of float32 */
    const cr_gemm_table *narrow_gemm; /* for up to 24 channels and spans of even length; may be NULL */
    /* The GEMM's task for a few channels, with vectors along the inputs. Weights are floats, channel after channel. */
    void (*gemv)(const cr_gemm *task);
    /* row = (row - the weighted sum of `count` rows, which lie `pitch` apart) * factor */
    void (*subtract_rows)(float *row, ptrdiff_t width, const float *rows, ptrdiff_t pitch, const float *weights,
                          ptrdiff_t count, float factor);
    void (*depthwise)(const cr_depthwise *task);

    /* Winograd's transforms, on at least CR_MAX_LANES channels. A square's pixels are given one by one, row after row;
     * its transformed positions lie `stride` apart. */
    void (*winograd_input)(cr_winograd form, float *transformed, ptrdiff_t stride, const float *const *pixels,
                           ptrdiff_t channels);
    void (*winograd_output)(cr_winograd form, float *const *pixels, const float *transformed, ptrdiff_t stride,
                            ptrdiff_t channels, const cr_epilogue *epilogue);
    /* The same for `count` floats at each tap, a multiple of `lanes`. Taps past `rows` or `columns` are zero. */
    void (*winograd_weights)(cr_winograd form, float *transformed, ptrdiff_t stride, const float *taps,
                             ptrdiff_t row_stride, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t count);

    /* out = epilogue(in * gate), where the per-channel `gate` may be NULL, and `out` may be `in` or the residual. */
    void (*pixelwise)(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t pixels,
                      ptrdiff_t channels, const float *gate, const cr_epilogue *epilogue);
    void (*activate)(float *out, const float *in, ptrdiff_t count, cr_activation activation);
    /* out = the level of in, times the step. */
    void (*round_to_levels)(float *out, const float *in, ptrdiff_t count, cr_levels levels);
    /* Each stride is 1, or 0 to repeat one value. */
    void (*arithmetic)(cr_arithmetic operation, float *out, const float *a, ptrdiff_t a_stride, const float *b,
                       ptrdiff_t b_stride, ptrdiff_t count);
    /* out = condition != 0 ? yes : no, with strides likewise. */
    void (*select)(float *out, const float *condition, ptrdiff_t condition_stride, const float *yes,
                   ptrdiff_t yes_stride, const float *no, ptrdiff_t no_stride, ptrdiff_t count);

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
    void (*log_softmax)(float *out, const float *in, ptrdiff_t count);
    /* Softmax down each of `columns` columns of `count` rows. */
    void (*softmax_columns)(float *out, const float *in, ptrdiff_t count, ptrdiff_t pitch, ptrdiff_t columns);
    /* `scale` and `shift` may each be NULL. */
    void (*layer_norm)(float *out, const float *in, ptrdiff_t count, const float *scale, const float *shift,
                       float epsilon);

    /* Takes in the scores from position `first` on. Of equal scores, the earliest wins. */
    void (*update_top_class)(cr_top_class *top, const float *scores, ptrdiff_t first, ptrdiff_t count);

    /* out[i] = the weighted sum of byte i of the rows. */
    void (*weigh_rows)(float *out, const uint8_t *in, ptrdiff_t stride, const float *weights, ptrdiff_t rows,
                       ptrdiff_t count);
    /* Pixel p of `out`, four floats, weighs `taps` pixels from firsts[p]. It reads four floats at each of those. */
    void (*weigh_columns)(float *out, const float *in, ptrdiff_t pixel_bytes, const int32_t *firsts,
                          const float *weights, ptrdiff_t taps, ptrdiff_t pixels);
    /* out[p] = in[4 * p] * scale + shift, after rounding to a byte's values if asked. */
    void (*normalize_channel)(float *out, const float *in, ptrdiff_t pixels, float scale, float shift, bool rounded);
    /* Pixels of four bytes from (x, y) pairs in subpixels, with four `weights` for each subpixel. Edges repeat. */
    void (*sample_cubic)(uint8_t *out, const cr_image *in, const int32_t *places, const float *weights,
                         ptrdiff_t pixels);

    /* Multiplies and adds in registers, to measure the peak rate. Returns how many operations that was. */
    double (*saturate)(ptrdiff_t rounds, float *sink);
} cr_kernels;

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

/* What CORACLE_ISA names. Some differ from another only in their integer GEMMs, which serve reduced precision. */
typedef struct {
    const char *name;
    const cr_kernels *kernels;
    const cr_gemm_table *int16, *int8; /* NULL where there is none */
} cr_instruction_set;

/* The instruction sets that this build has and this CPU can run, best first. NULL past the last. */
const cr_instruction_set *cr_instruction_set_available(int index);
/* The named one, or for NULL the one named by CORACLE_ISA, or the best for that precision. */
cr_status cr_instruction_set_choose(const char *name, bool reduced, const cr_instruction_set **chosen, cr_error *err);

/* Their tables of float32 kernels, each once. */
const cr_kernels *cr_kernels_available(int index);
/* The table of the instruction set that is chosen for float32. */
cr_status cr_kernels_choose(const char *name, const cr_kernels **kernels, cr_error *err);

#endif
