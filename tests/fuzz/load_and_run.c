/* Loads a program and runs it, optimised twice and otherwise once. */
#include "exec/session.h"
#include "fuzz/targets.h"

#include <time.h>

enum { MOST_ELEMENTS = 1 << 12, MOST_NUMBERS = 64, MEMORY_LIMIT = 128 << 10, PATIENCE_NANOSECONDS = 3 * 1000 * 1000 };

size_t program_start(const uint8_t *bytes, size_t size)
{
    size_t start = 0;
    for (const uint8_t *end; start < size && bytes[start] == '#' && (end = memchr(bytes + start, '\n', size - start));)
        start = (size_t)(end + 1 - bytes);
    return start;
}

static cr_tensor new_tensor(cr_arena *arena, cr_dtype dtype, const cr_shape *shape)
{
    cr_tensor tensor = {0};
    if (shape->rank >= 0 && dtype != CR_ARRAY && dtype != CORACLE_UNKNOWN_DTYPE &&
        cr_tensor_describe(&tensor, dtype, shape, NULL) == CORACLE_OK && tensor.count <= MOST_ELEMENTS)
        tensor.data = CR_NEW(arena, char, cr_tensor_bytes(&tensor));
    return tensor;
}

static bool write_weight(FILE *file, cr_arena *arena, const cr_value *value)
{
    const cr_tensor tensor = new_tensor(arena, value->dtype, &value->shape);
    if (!tensor.data)
        return false;
    unsigned char header[128] = {[20] = 8}, *end = header + 22;
    while (cr_dtype_from_code(header[21]) != value->dtype || header[21] == 4) /* which is float16 */
        header[21]++;
    for (int axis = 0; axis < tensor.shape.rank; axis++) {
        int64_t extent = tensor.shape.dims[axis];
        for (*end++ = 16; extent >= 128; extent >>= 7)
            *end++ = (unsigned char)(extent | 128);
        *end++ = (unsigned char)extent;
    }
    header[16] = (unsigned char)(end - header - 20);
    for (int64_t i = 0; i < tensor.count; i++)
        cr_set_real(&tensor, i, (double)(i * 7 % 5) * 0.3);
    fwrite(header, 1, (size_t)(end - header), file);
    fwrite(tensor.data, 1, (size_t)cr_tensor_bytes(&tensor), file);
    return true;
}

/* Before its weights are read, a model's parameters are its only values with names. */
static bool write_weights(FILE *file, cr_arena *arena, const cr_graph *graph)
{
    for (const cr_value *last = NULL, *next;; last = next) {
        next = NULL;
        for (int i = 0; i < graph->value_count; i++) {
            const cr_value *value = graph->values[i];
            if (value->name && (!last || strcmp(value->name, last->name) > 0) &&
                (!next || strcmp(value->name, next->name) < 0))
                next = value;
        }
        if (!next || !write_weight(file, arena, next))
            return !next;
    }
}

static int read_numbers(char **at, double *numbers, int most)
{
    int count = 0;
    for (char *end; count < most && **at == ' '; *at = end) {
        numbers[count] = strtod(*at, &end);
        if (end == *at)
            break;
        count++;
    }
    *at += strspn(*at, " ");
    *at += **at == ';';
    return count;
}

static coracle_tensor read_input(char *line, cr_arena *arena, cr_dtype dtype)
{
    double numbers[MOST_NUMBERS];
    cr_shape shape = {.rank = read_numbers(&line, numbers, CR_MAX_RANK)};
    coracle_tensor input = {.dtype = dtype, .rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        input.shape[axis] = shape.dims[axis] = cr_truncate(numbers[axis]);
    const int offset_count = read_numbers(&line, numbers, MOST_NUMBERS);
    size_t *offsets = CR_NEW(arena, size_t, offset_count);
    for (int i = 0; i < offset_count; i++)
        offsets[i] = (size_t)cr_truncate(numbers[i]);
    coracle_lod_level *level = CR_NEW(arena, coracle_lod_level, 1);
    *level = (coracle_lod_level){offsets, (size_t)offset_count};
    input.lod = level;
    input.lod_levels = offset_count > 0;
    const cr_tensor tensor = new_tensor(arena, dtype, &shape);
    const int count = read_numbers(&line, numbers, MOST_NUMBERS);
    if (!tensor.data)
        return input;
    for (int64_t i = 0; count > 0 && i < tensor.count; i++)
        cr_set_real(&tensor, i, numbers[i % count]);
    input.size = (size_t)cr_tensor_bytes(&tensor);
    input.data = memcpy(malloc(CR_MAX(input.size, 1)), tensor.data, input.size); /* so that an overrun is seen */
    return input;
}

/* A program may loop for ever, and only its caller can stop it. */
static void *cancel_soon(void *session)
{
    nanosleep(&(struct timespec){0, PATIENCE_NANOSECONDS}, NULL);
    coracle_session_set_cancelled(session, true);
    return NULL;
}

static bool has_loop(const coracle_model *model)
{
    for (int i = 0; i < model->schedule.step_count; i++)
        if (cr_is(model->schedule.steps[i].node, &cr_op_while))
            return true;
    return false;
}

static bool opens_and_runs(const coracle_file files[2], const coracle_options *options, const coracle_tensor *inputs)
{
    coracle_model *model = coracle_model_open_memory(files, 2, options, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    pthread_t watchdog;
    const bool watched = session && has_loop(model) && pthread_create(&watchdog, NULL, cancel_soon, session) == 0;
    bool ran = false;
    for (int run = 0; session && run < (options->optimization == CORACLE_OPTIMIZE_FULL ? 2 : 1); run++) {
        ran = coracle_session_run(session, inputs, coracle_model_input_count(model), NULL) == CORACLE_OK;
        const coracle_tensor *output;
        for (size_t i = 0; (output = coracle_session_output(session, i)); i++) {
            volatile uint64_t all_is_readable = cr_hash_bytes(output->data, output->size);
            (void)all_is_readable;
        }
    }
    if (watched)
        pthread_join(watchdog, NULL);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return ran;
}

bool load_and_run(const uint8_t *bytes, size_t size)
{
    const size_t start = program_start(bytes, size);
    coracle_file files[2] = {{NULL, bytes + start, size - start}};
    coracle_options options = {sizeof options, 1, .memory_limit = MEMORY_LIMIT, .describe_only = true};
    coracle_model *described = coracle_model_open_memory(files, 1, &options, NULL);
    if (!described)
        return false;
    cr_arena arena = {0};
    char *weights;
    FILE *file = open_memstream(&weights, &files[1].size);
    bool ran = write_weights(file, &arena, &described->graph);
    fclose(file);
    files[1].data = weights;

    const int count = described->description.input_count;
    coracle_tensor *inputs = CR_NEW(&arena, coracle_tensor, count);
    char *lines = cr_arena_text(&arena, bytes, start), *line;
    for (int i = 0; i < count && (line = strsep(&lines, "\n")) && *line; i++)
        inputs[i] = read_input(line + 1, &arena, described->description.inputs[i].dtype);
    options.describe_only = false;
    if (ran) {
        ran = opens_and_runs(files, &options, inputs);
        options.optimization = size % 2 ? CORACLE_OPTIMIZE_NONE : CORACLE_OPTIMIZE_UNFUSED;
        ran &= opens_and_runs(files, &options, inputs);
    }
    for (int i = 0; i < count; i++)
        free((void *)inputs[i].data);
    free(weights);
    cr_arena_free(&arena);
    coracle_model_close(described);
    return ran;
}
