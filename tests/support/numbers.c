#include "support/test.h"

static uint64_t random_state = 1;

void stop_test(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    fail();
    abort();
}

void assert_contains(const char *text, const char *part)
{
    REQUIRE(text, "NULL does not contain \"%s\"", part);
    REQUIRE(strstr(text, part), "\"%s\" does not contain \"%s\"", text, part);
}

void random_seed(uint64_t seed)
{
    random_state = seed;
}

static uint32_t random_bits(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33);
}

int random_int(int low, int high)
{
    return low + (int)(random_bits() % (uint32_t)(high - low + 1));
}

float random_real(void)
{
    return (float)random_bits() * 0x1p-30f - 1;
}

float *random_floats(int64_t count)
{
    float *floats = malloc(CR_MAX((size_t)count * sizeof *floats, 1));
    REQUIRE(floats, "out of memory");
    for (int64_t i = 0; i < count; i++)
        floats[i] = random_real();
    return floats;
}

static double real_at(const coracle_tensor *tensor, size_t i)
{
    return tensor->dtype == CORACLE_FLOAT32 ? ((const float *)tensor->data)[i] : ((const double *)tensor->data)[i];
}

static bool same_lod(const coracle_tensor *a, const coracle_tensor *b)
{
    bool same = a->lod_levels == b->lod_levels;
    for (size_t i = 0; same && i < a->lod_levels; i++)
        same = a->lod[i].count == b->lod[i].count &&
               memcmp(a->lod[i].offsets, b->lod[i].offsets, a->lod[i].count * sizeof(size_t)) == 0;
    return same;
}

/* Writes the LoD as "[[0,3,7]]", cut short if it does not fit. */
static const char *format_lod(const coracle_tensor *tensor, char *text, size_t capacity)
{
    size_t length = (size_t)snprintf(text, capacity, "[");
    for (size_t i = 0; i < tensor->lod_levels; i++)
        for (size_t k = 0; k < tensor->lod[i].count && length < capacity; k++)
            length += (size_t)snprintf(text + length, capacity - length, "%s%zu%s", k == 0 ? "[" : ",",
                                       tensor->lod[i].offsets[k], k + 1 == tensor->lod[i].count ? "]" : "");
    if (length < capacity)
        snprintf(text + length, capacity - length, "]");
    return text;
}

const char *tensor_difference(const coracle_tensor *got, const coracle_tensor *want, double tolerance)
{
    static char text[160];
    if (got->dtype != want->dtype || got->rank != want->rank ||
        memcmp(got->shape, want->shape, (size_t)want->rank * sizeof(int64_t)) != 0) {
        snprintf(text, sizeof text, "got %s of rank %d and %zu bytes, want %s of rank %d and %zu bytes",
                 coracle_dtype_name(got->dtype), got->rank, got->size, coracle_dtype_name(want->dtype), want->rank,
                 want->size);
        return text;
    }
    if (!same_lod(got, want)) {
        char lods[2][64];
        snprintf(text, sizeof text, "the LoD is %s, want %s", format_lod(got, lods[0], sizeof lods[0]),
                 format_lod(want, lods[1], sizeof lods[1]));
        return text;
    }
    if (want->dtype != CORACLE_FLOAT32 && want->dtype != CORACLE_FLOAT64)
        return want->size == 0 || memcmp(got->data, want->data, want->size) == 0 ? NULL : "the integers differ";
    size_t count = want->size / coracle_dtype_size(want->dtype);
    double largest = 1;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(real_at(want, i)) ? fmax(largest, fabs(real_at(want, i))) : largest;
    for (size_t i = 0; i < count; i++) {
        double a = real_at(got, i), b = real_at(want, i);
        if (a != b && !(isnan(a) && isnan(b)) && !(fabs(a - b) <= tolerance * largest)) {
            snprintf(text, sizeof text, "element %zu of %zu is %.9g, want %.9g", i, count, a, b);
            return text;
        }
    }
    return NULL;
}
