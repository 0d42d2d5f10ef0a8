/* A back end made with the public headers alone. It takes plain convolutions, and packs their filters when the model
 * opens, as an accelerator would. The program runs a model through it and on Coracle's CPU, and compares the two.
 *
 *     example_backend MODEL BATCH CHANNELS HEIGHT WIDTH
 */
#include <coracle_backend.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t filters, channels, height, width;
    int64_t stride[2], padding[2];
    float *packed; /* [height, width, channels, filters] */
} convolution;

typedef struct {
    const coracle_program *program;
    convolution convolutions[]; /* one for each operation */
} compiled_program;

static int64_t integer(const coracle_operation *operation, const char *name, size_t index, int64_t absent)
{
    coracle_value_get(coracle_operation_attribute(operation, name, index), CORACLE_TAG_INT64, &absent, NULL);
    return absent;
}

static bool is_absent_or(const coracle_operation *operation, const char *name, const char *wanted)
{
    const char *given = wanted;
    coracle_value_get(coracle_operation_attribute(operation, name, 0), CORACLE_TAG_STRING, &given, NULL);
    return strcmp(given, wanted) == 0;
}

static const char *refuse(void *context, const coracle_operation *operation)
{
    (void)context;
    coracle_tensor filter;
    if (strcmp(operation->name, "conv2d") != 0)
        return "it is not a convolution";
    if (coracle_operation_constant(operation, 1, &filter, NULL) != CORACLE_OK)
        return "its filter is computed";
    if (filter.dtype != CORACLE_FLOAT32 || filter.rank != 4 || filter.size == 0)
        return "its filter is not float32 of rank 4";
    const bool is_plain = integer(operation, "groups", 0, 1) == 1 && integer(operation, "dilations", 0, 1) == 1 &&
                          integer(operation, "dilations", 1, 1) == 1 && integer(operation, "paddings", 2, -1) == -1 &&
                          is_absent_or(operation, "padding_algorithm", "EXPLICIT") &&
                          is_absent_or(operation, "data_format", "NCHW");
    return is_plain ? NULL : "it has groups, dilation, uneven padding or channels last";
}

static coracle_status out_of_memory(coracle_error *error)
{
    *error = (coracle_error){CORACLE_OUT_OF_MEMORY, "there is no memory for the filters"};
    return error->status;
}

static coracle_status pack(const coracle_operation *operation, convolution *conv, coracle_error *error)
{
    coracle_tensor filter;
    if (coracle_operation_constant(operation, 1, &filter, error) != CORACLE_OK)
        return error->status;
    *conv = (convolution){filter.shape[0], filter.shape[1], filter.shape[2], filter.shape[3],
                          .packed = malloc(filter.size)};
    if (!conv->packed)
        return out_of_memory(error);
    for (size_t axis = 0; axis < 2; axis++) {
        conv->stride[axis] = integer(operation, "strides", axis, 1);
        conv->padding[axis] = integer(operation, "paddings", axis, 0);
    }
    const float *stored = filter.data;
    for (int64_t f = 0; f < conv->filters; f++)
        for (int64_t channel = 0; channel < conv->channels; channel++)
            for (int64_t tap = 0; tap < conv->height * conv->width; tap++)
                conv->packed[(tap * conv->channels + channel) * conv->filters + f] = *stored++;
    return CORACLE_OK;
}

static void discard(void *context, void *opaque)
{
    (void)context;
    compiled_program *compiled = opaque;
    for (size_t i = 0; i < compiled->program->operation_count; i++)
        free(compiled->convolutions[i].packed);
    free(compiled);
}

static coracle_status compile(void *context, const coracle_program *program, void **opaque, coracle_error *error)
{
    compiled_program *compiled = calloc(1, sizeof *compiled + program->operation_count * sizeof(convolution));
    if (!compiled)
        return out_of_memory(error);
    compiled->program = program;
    for (size_t i = 0; i < program->operation_count; i++) {
        const coracle_operation *operation = &program->operations[i];
        if (pack(operation, &compiled->convolutions[i], error) != CORACLE_OK ||
            coracle_program_keep_on_host(program, (size_t)operation->inputs[1], error) != CORACLE_OK) {
            discard(context, compiled);
            return error->status;
        }
    }
    *opaque = compiled;
    return CORACLE_OK;
}

/* Adds one tap of every filter, at one pixel, to the output's planes. */
static void add_tap(const convolution *conv, int64_t tap, const float *in, int64_t in_plane, float *out,
                    int64_t out_plane)
{
    const float *weights = conv->packed + tap * conv->channels * conv->filters;
    for (int64_t channel = 0; channel < conv->channels; channel++)
        for (int64_t f = 0; f < conv->filters; f++)
            out[f * out_plane] += in[channel * in_plane] * *weights++;
}

/* The engine has checked the shapes, and worked out the output's. */
static void convolve(const convolution *conv, const coracle_buffer *in, const coracle_buffer *out)
{
    const int64_t height = in->shape[2], width = in->shape[3], out_plane = out->shape[2] * out->shape[3];
    for (size_t i = 0; i < coracle_buffer_size(out) / sizeof(float); i++)
        ((float *)out->host)[i] = 0;
    for (int64_t image = 0; image < in->shape[0]; image++) {
        const float *from = (const float *)in->host + image * conv->channels * height * width;
        float *to = (float *)out->host + image * conv->filters * out_plane;
        for (int64_t pixel = 0; pixel < out_plane; pixel++) {
            for (int64_t tap = 0; tap < conv->height * conv->width; tap++) {
                const int64_t y = pixel / out->shape[3] * conv->stride[0] - conv->padding[0] + tap / conv->width;
                const int64_t x = pixel % out->shape[3] * conv->stride[1] - conv->padding[1] + tap % conv->width;
                if (y >= 0 && y < height && x >= 0 && x < width)
                    add_tap(conv, tap, from + y * width + x, height * width, to + pixel, out_plane);
            }
        }
    }
}

static coracle_status run(void *context, void *opaque, coracle_launch *launch, const coracle_value *arguments,
                          bool deterministic, coracle_error *error)
{
    (void)context, (void)deterministic;
    const compiled_program *compiled = opaque;
    for (size_t i = 0; i < compiled->program->operation_count; i++) {
        const coracle_operation *operation = &compiled->program->operations[i];
        coracle_buffer *in, *out;
        if (coracle_launch_prepare(launch, i, i + 1, error) != CORACLE_OK ||
            coracle_value_get(arguments[operation->inputs[0]], CORACLE_TAG_BUFFER, &in, error) != CORACLE_OK ||
            coracle_value_get(arguments[operation->outputs[0]], CORACLE_TAG_BUFFER, &out, error) != CORACLE_OK)
            return error->status;
        convolve(&compiled->convolutions[i], in, out);
    }
    return CORACLE_OK;
}

/* ---- Trying it ---- */

static coracle_error failure;

static void check(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", failure.message);
        exit(EXIT_FAILURE);
    }
}

static coracle_session *run_model(const char *path, const char *backend, const coracle_tensor *input)
{
    const coracle_options options = {sizeof options, .backend = backend};
    coracle_model *model = coracle_model_open(path, &options, &failure);
    check(model != NULL);
    coracle_placement placement;
    for (size_t i = 0; coracle_model_placement(model, i, &placement); i++)
        if (placement.program && strncmp(placement.program, backend, strlen(backend)) == 0)
            printf("%s is in %s\n", placement.description, placement.program);
    coracle_session *session = coracle_session_create(model, &failure);
    coracle_model_close(model);
    check(session != NULL && coracle_session_run(session, input, 1, &failure) == CORACLE_OK);
    return session;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fprintf(stderr, "usage: %s MODEL BATCH CHANNELS HEIGHT WIDTH\n", argv[0]);
        return EXIT_FAILURE;
    }
    const coracle_backend backend = {sizeof backend,     "packer",   .least_operations = 1, .refuse = refuse,
                                     .compile = compile, .run = run, .discard = discard};
    check(coracle_backend_register(&backend, &failure) == CORACLE_OK);

    int64_t shape[4];
    for (int axis = 0; axis < 4; axis++)
        shape[axis] = strtol(argv[2 + axis], NULL, 10);
    coracle_buffer picture;
    coracle_tensor input;
    check(coracle_buffer_init(&picture, coracle_type_of(CORACLE_FLOAT32), 4, shape, &failure) == CORACLE_OK &&
          coracle_buffer_allocate(&picture, &failure) == CORACLE_OK &&
          coracle_buffer_view(&picture, &input, &failure) == CORACLE_OK);
    for (size_t i = 0; i < input.size / sizeof(float); i++)
        ((float *)picture.host)[i] = (float)(i % 13) / 13;

    coracle_session *ours = run_model(argv[1], "packer", &input), *cpus = run_model(argv[1], "cpu", &input);
    const coracle_tensor *got = coracle_session_output(ours, 0), *wanted = coracle_session_output(cpus, 0);
    bool agree = got->dtype == CORACLE_FLOAT32 && got->size == wanted->size;
    for (size_t i = 0; agree && i < got->size / sizeof(float); i++) {
        const float x = ((const float *)wanted->data)[i];
        agree = fabsf(((const float *)got->data)[i] - x) <= 1e-4f * (1 + fabsf(x));
    }
    puts(agree ? "The first outputs agree" : "The first outputs differ, or are not float32");
    coracle_session_destroy(ours);
    coracle_session_destroy(cpus);
    coracle_buffer_destroy(&picture);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
