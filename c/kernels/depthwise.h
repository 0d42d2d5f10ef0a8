/* Depthwise convolution, with vectors along the channels.
 *
 * A block is eight neighbouring output pixels, whose sums stay in registers. For each kernel row its taps are loaded
 * once, and then each input column once, to be added to every pixel that it lies under:
 *
 *     input columns   0 1 2 3 4 5 6 7 8 9        That is 10 loads for 24 FMAs with three taps, where one
 *     pixel 0         a b c                      pixel at a time would need a load for each.
 *     pixel 1           a b c
 *     pixel 7                       a b c
 */

#define DEPTHWISE_PIXELS(width) (REGISTERS == 16 && (width) == 9 ? 6 : 8)

/* One block of pixels across all channels. At an edge, bit i of `present` says whether the block's input column i
 * exists, and only `count` pixels do. */
INLINE void depthwise_block(const cr_depthwise *task, ptrdiff_t first, ptrdiff_t count, uint32_t present, int width,
                            int stride, bool edge)
{
    const int pixels = DEPTHWISE_PIXELS(width), columns = (pixels - 1) * stride + width;
    const ptrdiff_t pitch = task->in_pitch, out_pitch = task->out_pitch, channels = task->channels;
    const ptrdiff_t start = (task->first_column + first * stride) * pitch;
    for (ptrdiff_t index = 0; index * LANES < channels; index++) {
        const ptrdiff_t c = cr_depthwise_start(index, LANES, channels);
        const float *weights = task->weights + index * task->weights_stride;
        vec sums[8];
        UNROLL
        for (int p = 0; p < pixels; p++)
            sums[p] = v_load(task->epilogue.bias + c);
        for (ptrdiff_t row = 0; row < task->kernel_rows; row++, weights += (ptrdiff_t)width * LANES) {
            uintptr_t in = (uintptr_t)(task->in + c) + (uintptr_t)(row * task->in_row_stride + start) * sizeof(float);
            /* The next block's inputs, in the order of memory: this loop's own order is too many streams for the
             * processor. */
            const uintptr_t size = sizeof(vec) * (size_t)(pixels * stride),
                            ahead = in + (uintptr_t)(columns * pitch - c) * sizeof(float) + (uintptr_t)index * size;
            UNROLL
            for (uintptr_t line = 0; line < size; line += 64)
                __builtin_prefetch((const void *)(ahead + line), 0, 2);
            vec w[9];
            UNROLL
            for (int tap = 0; tap < width; tap++)
                w[tap] = v_load(weights + tap * LANES);
            UNROLL
            for (int column = 0; column < columns; column++) {
                if (!edge || present >> column & 1) {
                    vec x = v_load((const float *)in);
                    KEEP_IN_REGISTER(x);
                    UNROLL
                    for (int p = 0; p < pixels; p++)
                        if (column >= p * stride && column < p * stride + width)
                            ACCUMULATE(sums[p], x, w[column - p * stride]);
                }
                in += (uintptr_t)pitch * sizeof(float);
                __asm__ volatile("" : "+r"(in)); /* or the compiler keeps every column's offset, on the stack */
            }
        }
        finish_tile(sums, pixels, 1, &task->epilogue, c);
        float *out = task->out + first * out_pitch + c;
        UNROLL
        for (int p = 0; p < pixels; p++) {
            if (!edge || p < count) {
                out += p ? out_pitch : 0;
                __asm__ volatile("" : "+r"(out));
                v_store(out, sums[p]);
            }
        }
    }
}

INLINE void depthwise_row(const cr_depthwise *task, int width, int stride)
{
    const int pixels = DEPTHWISE_PIXELS(width), columns = (pixels - 1) * stride + width;
    for (ptrdiff_t first = 0; first < task->pixels; first += pixels) {
        const ptrdiff_t count = CR_MIN(task->pixels - first, pixels), left = task->first_column + first * stride;
        const ptrdiff_t columns_needed = (count - 1) * stride + width;
        const ptrdiff_t first_inside = cr_clamp(-left, 0, columns);
        const ptrdiff_t end_inside = cr_clamp(task->in_width - left, 0, columns_needed);
        if (first_inside == 0 && end_inside == columns) {
            depthwise_block(task, first, count, 0, width, stride, false);
        } else {
            const uint32_t present = ((1u << end_inside) - 1) & ~((1u << first_inside) - 1);
            depthwise_block(task, first, count, present, width, stride, true);
        }
    }
}

#define DEPTHWISE_ROW(width, stride)                                                                                   \
    static __attribute__((noinline)) void depthwise_##width##_##stride(const cr_depthwise *task)                       \
    {                                                                                                                  \
        depthwise_row(task, width, stride);                                                                            \
    }
DEPTHWISE_ROW(3, 1)
DEPTHWISE_ROW(3, 2)
DEPTHWISE_ROW(5, 1)
DEPTHWISE_ROW(5, 2)
DEPTHWISE_ROW(7, 1)
DEPTHWISE_ROW(9, 1)

/* Any width, stride, dilation and channel count. */
static void depthwise_general(const cr_depthwise *task)
{
    enum { PIXELS = 4 };
    for (ptrdiff_t first = 0; first < task->pixels; first += PIXELS) {
        const ptrdiff_t count = CR_MIN(task->pixels - first, PIXELS), n = task->channels;
        for (ptrdiff_t index = 0; index * LANES < n; index++) {
            const ptrdiff_t c = cr_depthwise_start(index, LANES, n);
            const float *weights = task->weights + index * task->weights_stride;
            vec sums[PIXELS];
            UNROLL
            for (int p = 0; p < PIXELS; p++)
                sums[p] = v_load(task->epilogue.bias + c);
            for (ptrdiff_t row = 0; row < task->kernel_rows; row++) {
                const float *in = task->in + row * task->in_row_stride + c;
                for (ptrdiff_t tap = 0; tap < task->kernel_width; tap++, weights += LANES) {
                    UNROLL
                    for (int p = 0; p < PIXELS; p++) {
                        ptrdiff_t column = task->first_column + (first + p) * task->stride + tap * task->dilation;
                        if ((size_t)column < (size_t)task->in_width)
                            sums[p] = v_fma(v_load_n(in + column * task->in_pitch, n), v_load(weights), sums[p]);
                    }
                }
            }
            finish_tile(sums, PIXELS, 1, &task->epilogue, c);
            UNROLL
            for (int p = 0; p < PIXELS; p++)
                if (p < count)
                    v_store_n(task->out + (first + p) * task->out_pitch + c, sums[p], n);
        }
    }
}

static void depthwise(const cr_depthwise *task)
{
    static void (*const tuned[10][3])(const cr_depthwise *) = {
        [3] = {NULL, depthwise_3_1, depthwise_3_2},
        [5] = {NULL, depthwise_5_1, depthwise_5_2},
        [7] = {NULL, depthwise_7_1},
        [9] = {NULL, depthwise_9_1},
    };
    if (task->dilation == 1 && task->channels >= LANES && task->kernel_width < 10 && task->stride < 3 &&
        tuned[task->kernel_width][task->stride])
        tuned[task->kernel_width][task->stride](task);
    else
        depthwise_general(task);
}
