/* A GEMM with so few channels that they would leave most of a vector empty. Vectors run along the inputs instead, and
 * each sum is totalled across its lanes at the end. Eight pixels share each load of the weights. */

static void gemv(const cr_gemm *task)
{
    enum { PIXELS = 8 };
    const cr_epilogue *epilogue = &task->epilogue;
    for (ptrdiff_t first = 0; first < task->pixels; first += PIXELS) {
        const ptrdiff_t count = CR_MIN(task->pixels - first, PIXELS);
        const float *inputs[PIXELS], *weights = task->weights;
        UNROLL
        for (int p = 0; p < PIXELS; p++)
            inputs[p] = task->inputs[first + (p < count ? p : 0)];
        for (ptrdiff_t channel = 0; channel < task->channels; channel++) {
            vec sums[PIXELS] = {0};
            for (ptrdiff_t span = 0; span < task->spans; span++, weights += task->span_length) {
                const ptrdiff_t offset = task->span_offsets[span];
                EACH_VECTOR(k, n, task->span_length, {
                    vec w = v_load_n(weights + k, n);
                    UNROLL
                    for (int p = 0; p < PIXELS; p++)
                        sums[p] = v_fma(v_load_n(inputs[p] + offset + k, n), w, sums[p]);
                });
            }
            float totals[PIXELS];
            UNROLL
            for (int p = 0; p < PIXELS; p++)
                totals[p] = v_total(sums[p]) + epilogue->bias[channel];
            for (ptrdiff_t p = 0; p < count; p++) {
                vec total = v_splat(totals[p]);
                if (epilogue->residual)
                    total += v_splat(epilogue->residual[(first + p) * epilogue->residual_pitch + channel]);
                finish_tile(&total, 1, 1, epilogue, channel);
                task->out[(first + p) * task->out_pitch + channel] = total[0];
            }
        }
    }
}

static void subtract_rows(float *row, ptrdiff_t width, const float *rows, ptrdiff_t pitch, const float *weights,
                          ptrdiff_t count, float factor)
{
    ptrdiff_t x = 0;
    for (; x + 4 * LANES <= width; x += 4 * LANES) {
        vec sums[4] = {0};
        for (ptrdiff_t k = 0; k < count; k++) {
            UNROLL
            for (int v = 0; v < 4; v++)
                sums[v] = v_fma(v_splat(weights[k]), v_load(rows + k * pitch + x + v * LANES), sums[v]);
        }
        UNROLL
        for (int v = 0; v < 4; v++)
            v_store(row + x + v * LANES, (v_load(row + x + v * LANES) - sums[v]) * v_splat(factor));
    }
    EACH_VECTOR(i, n, width - x, {
        vec sum = v_splat(0);
        for (ptrdiff_t k = 0; k < count; k++)
            sum = v_fma(v_splat(weights[k]), v_load_n(rows + k * pitch + x + i, n), sum);
        v_store_n(row + x + i, (v_load_n(row + x + i, n) - sum) * v_splat(factor), n);
    });
}
