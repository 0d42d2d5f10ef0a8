/* Pooling, sums, softmax and layer norm. */

INLINE void pool_row_as(const cr_pool_row *task, bool largest)
{
    const cr_pool_row t = *task;
    for (ptrdiff_t p = 0; p < t.pixels; p++) {
        const cr_pool_span span = t.spans[p];
        const float *window = t.in + span.first * t.in_pitch;
        float *out = t.out + p * t.out_pitch;
        for (ptrdiff_t c = 0; c < t.channels; c += 16) { /* a third faster on a map beyond L2 */
            prefetch_floats(window, (t.rows - 1) * t.in_row_stride + c + 512);
            prefetch_floats(out, 16 * t.out_pitch + c);
        }
        EACH_VECTOR(c, n, t.channels, {
            vec result = v_splat(largest ? -FLT_MAX : 0);
            for (ptrdiff_t y = 0; y < t.rows; y++) {
                for (ptrdiff_t x = 0; x < span.count; x++) {
                    vec value = v_load_n(window + y * t.in_row_stride + x * t.in_pitch + c, n);
                    result = largest ? v_greater(result, value) : result + value;
                }
            }
            v_store_n(out + c, largest ? result : result / v_splat(span.divisor * t.row_divisor), n);
        });
    }
}

static void pool_row(const cr_pool_row *task)
{
    if (task->largest)
        pool_row_as(task, true);
    else
        pool_row_as(task, false);
}

static void sum_pixels(float *sums, const float *in, ptrdiff_t pitch, ptrdiff_t pixels, ptrdiff_t channels, float scale)
{
    EACH_VECTOR(c, n, channels, {
        vec parts[4] = {0};
        ptrdiff_t p = 0;
        for (; p + 4 <= pixels; p += 4) {
            UNROLL
            for (int i = 0; i < 4; i++)
                parts[i] += v_load_n(in + (p + i) * pitch + c, n);
        }
        for (; p < pixels; p++)
            parts[0] += v_load_n(in + p * pitch + c, n);
        v_store_n(sums + c, ((parts[0] + parts[1]) + (parts[2] + parts[3])) * v_splat(scale), n);
    });
}

/* The sum of x - centre, or of its square. */
INLINE float sum_about(const float *in, ptrdiff_t count, float centre, bool squared)
{
    vec parts[4] = {0};
    ptrdiff_t i = 0;
    for (; i + 4 * (ptrdiff_t)LANES <= count; i += 4 * (ptrdiff_t)LANES) {
        UNROLL
        for (int j = 0; j < 4; j++) {
            vec x = v_load(in + i + j * LANES) - v_splat(centre);
            parts[j] = squared ? v_fma(x, x, parts[j]) : parts[j] + x;
        }
    }
    for (; i < count; i += LANES) {
        vec x = v_first(v_load_n(in + i, count - i) - v_splat(centre), count - i, 0);
        parts[0] = squared ? v_fma(x, x, parts[0]) : parts[0] + x;
    }
    return v_total((parts[0] + parts[1]) + (parts[2] + parts[3]));
}

static float sum(const float *in, ptrdiff_t count)
{
    if (count <= 4096)
        return sum_about(in, count, 0, false);
    return sum(in, count / 2) + sum(in + count / 2, count - count / 2); /* in halves, to keep the error small */
}

/* Paddle raises every exponent to at least -64. */
INLINE vec softmax_term(vec x, vec largest)
{
    return v_exp_in_range(v_max(v_splat(-64), x - largest), 0);
}

INLINE float largest_of(const float *in, ptrdiff_t count)
{
    vec largest = v_splat(-INFINITY), other = largest;
    EACH_VECTOR(i, n, count, {
        vec newest = v_max(other, v_first(v_load_n(in + i, n), n, -INFINITY)); /* two chains, taking turns */
        other = largest;
        largest = newest;
    });
    return v_largest(v_max(largest, other));
}

static void update_top_class(cr_top_class *top, const float *scores, ptrdiff_t first, ptrdiff_t count)
{
    const float largest = largest_of(scores, count);
    if (largest > top->largest) {
        ptrdiff_t at = 0;
        while (at < count - 1 && scores[at] != largest)
            at++;
        *top = (cr_top_class){largest, top->total * expf(top->largest - largest), first + at};
    } else if (largest < top->largest - 24) { /* thousands of such terms would not move the sum's last bit */
        return;
    }
    vec total = v_splat(0);
    EACH_VECTOR(i, n, count, total += v_first(softmax_term(v_load_n(scores + i, n), v_splat(top->largest)), n, 0));
    top->total += v_total(total);
}

static void softmax(float *out, const float *in, ptrdiff_t count)
{
    vec largest = v_splat(largest_of(in, count)), total = v_splat(0);
    EACH_VECTOR(i, n, count, {
        vec term = softmax_term(v_load_n(in + i, n), largest);
        total += v_first(term, n, 0);
        v_store_n(out + i, term, n);
    });
    vec scale = v_splat(1 / v_total(total));
    EACH_VECTOR(i, n, count, v_store_n(out + i, v_load_n(out + i, n) * scale, n));
}

static void log_softmax(float *out, const float *in, ptrdiff_t count)
{
    vec largest = v_splat(largest_of(in, count)), total = v_splat(0);
    EACH_VECTOR(i, n, count, total += v_first(softmax_term(v_load_n(in + i, n), largest), n, 0));
    const vec offset = v_splat(logf(v_total(total)));
    EACH_VECTOR(i, n, count, v_store_n(out + i, v_max(v_splat(-64), v_load_n(in + i, n) - largest) - offset, n));
}

static void softmax_columns(float *out, const float *in, ptrdiff_t count, ptrdiff_t pitch, ptrdiff_t columns)
{
    EACH_VECTOR(c, n, columns, {
        vec largest = v_splat(-INFINITY), total = v_splat(0);
        for (ptrdiff_t i = 0; i < count; i++)
            largest = v_max(largest, v_load_n(in + i * pitch + c, n));
        for (ptrdiff_t i = 0; i < count; i++) {
            vec term = softmax_term(v_load_n(in + i * pitch + c, n), largest);
            total += term;
            v_store_n(out + i * pitch + c, term, n);
        }
        vec scale = v_splat(1) / total;
        for (ptrdiff_t i = 0; i < count; i++)
            v_store_n(out + i * pitch + c, v_load_n(out + i * pitch + c, n) * scale, n);
    });
}

static void layer_norm(float *out, const float *in, ptrdiff_t count, const float *scale, const float *shift,
                       float epsilon)
{
    float mean = sum(in, count) / (float)count;
    vec inverse = v_splat(1 / sqrtf(sum_about(in, count, mean, true) / (float)count + epsilon));
    EACH_VECTOR(i, n, count, {
        vec x = (v_load_n(in + i, n) - v_splat(mean)) * inverse;
        x = v_fma(x, scale ? v_load_n(scale + i, n) : v_splat(1), shift ? v_load_n(shift + i, n) : v_splat(0));
        v_store_n(out + i, x, n);
    });
}
