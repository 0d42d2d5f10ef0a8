#include "support/recording.h"

#include "passes/passes.h"

static long long read_number(char **at)
{
    return strtoll(*at, at, 10);
}

static void read_lod(recording *r, char **at, coracle_tensor *tensor)
{
    coracle_lod_level *levels = NULL;
    int level_count = 0;
    for (int64_t count; (count = read_number(at)) > 0;) {
        size_t *offsets = CR_NEW(&r->arena, size_t, count);
        for (int64_t i = 0; i < count; i++)
            offsets[i] = (size_t)read_number(at);
        CR_PUSH(&r->arena, levels, level_count, ((coracle_lod_level){offsets, (size_t)count}));
    }
    tensor->lod = levels;
    tensor->lod_levels = (size_t)level_count;
}

static void read_tensor(recording *r, FILE *file, char *line)
{
    char *at, *role = strtok_r(line, " ", &at), *name = strtok_r(NULL, " ", &at), *type = strtok_r(NULL, " ", &at);
    coracle_tensor tensor = {cr_arena_text(&r->arena, name, strlen(name)), cr_dtype_from_name(type),
                             .rank = (int32_t)read_number(&at)};
    tensor.size = coracle_dtype_size(tensor.dtype);
    for (int i = 0; i < tensor.rank; i++)
        tensor.size *= (size_t)(tensor.shape[i] = read_number(&at));
    read_lod(r, &at, &tensor);
    void *data = CR_NEW(&r->arena, char, (int64_t)tensor.size);
    REQUIRE(fread(data, 1, tensor.size, file) == tensor.size, "%s: %s is cut short", r->folder, tensor.name);
    tensor.data = data;
    if (cr_equal(role, "in"))
        CR_PUSH(&r->arena, r->inputs, r->input_count, tensor);
    else
        CR_PUSH(&r->arena, r->outputs, r->output_count, tensor);
}

void each_recording(void (*check)(const recording *r, void *context), void *context)
{
    const char *root = getenv("CORACLE_FIXTURES");
    root = root ? root : FIXTURES "/operators";
    cr_listing listing = {0};
    REQUIRE(cr_list_folder(root, &listing), "cannot list %s", root);
    int found = 0;
    for (const char *name = listing.names; name < listing.names + listing.size; name += strlen(name) + 1) {
        if (*name == '.')
            continue;
        recording r = {0};
        char path[600], line[512];
        snprintf(r.folder, sizeof r.folder, "%s/%s", root, name);
        snprintf(path, sizeof path, "%s/cases", r.folder);
        FILE *file = fopen(path, "rb");
        REQUIRE(file, "cannot open %s", path);
        while (fgets(line, sizeof line, file))
            read_tensor(&r, file, line);
        fclose(file);
        check(&r, context);
        cr_arena_free(&r.arena);
        found++;
    }
    free(listing.names);
    REQUIRE(found > 0, "%s has no fixtures", root);
}

static coracle_model *open_or_stop(const cr_model_location *location, int passes, const coracle_options *options)
{
    coracle_model *model;
    coracle_error error;
    REQUIRE(cr_model_open(location, options, passes, &model, &error) == CORACLE_OK, "%s", error.message);
    return model;
}

coracle_model *open_with(const cr_model_location *location, int passes, const char *instruction_set, int threads)
{
    const coracle_options options = {sizeof options, threads, .instruction_set = instruction_set,
                                     .precision = CORACLE_PRECISION_FLOAT32};
    return open_or_stop(location, passes, &options);
}

coracle_model *open_reduced(const cr_model_location *location, const char *instruction_set, int threads)
{
    const coracle_options options = {sizeof options, threads, .instruction_set = instruction_set,
                                     .precision = CORACLE_PRECISION_REDUCED};
    return open_or_stop(location, CR_PASSES_ALL, &options);
}

int faults_against(const recording *r, coracle_model *model)
{
    return faults_within(r, model, 2e-5);
}

int faults_within(const recording *r, coracle_model *model, double tolerance)
{
    int faults = 0;
    coracle_error error;
    coracle_session *session = coracle_session_create(model, &error);
    assert_int_equal(coracle_model_output_count(model), r->output_count);
    for (int run = 0; run < 2; run++) { /* the second reuses the plan, and memory that the first has dirtied */
        if (coracle_session_run(session, r->inputs, (size_t)r->input_count, &error) != CORACLE_OK) {
            print_error("%s: %s\n", r->folder, error.message);
            faults++;
            break;
        }
        for (int i = 0; i < r->output_count; i++) {
            const char *difference =
                tensor_difference(coracle_session_output(session, (size_t)i), &r->outputs[i], tolerance);
            if (difference) {
                print_error("%s: %s: %s\n", strrchr(r->folder, '/') + 1, r->outputs[i].name, difference);
                faults++;
                run = 2;
            }
        }
    }
    coracle_session_destroy(session);
    coracle_model_close(model);
    return faults;
}
