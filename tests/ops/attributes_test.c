/* No attribute is passed over in silence. Each one of each fixture is changed in turn. If its operator is said to
 * honour it, some fixture must then give another result, or fail. If not, the load must fail, or else the attribute is
 * declared harmless, and then no result may change. */
#include "load/json_names.h"
#include "load/old_objections.h"
#include "ops/words.h"
#include "support/mutation.h"
#include "support/program.h"
#include "support/recording.h"

typedef struct {
    char op[64], attribute[64]; /* with no op, it stands for all operators that do not honour it */
    bool met, shown;            /* in this fixture; to matter, in any */
} trial;

typedef struct {
    bool is_json;
    trial trials[2048];
    int count, faults;
    const trial *current;
} survey;

/* What has no record, and the mark that switches oneDNN's attributes on, which has a fixture of its own. */
static bool is_structure(const char *op, const char *attribute)
{
    return cr_has_word("data feed fetch while conditional_block", op) ||
           cr_has_word("use_mkldnn struct_name", attribute);
}

/* The name of the operator's record if it honours the attribute, else "". */
static const char *honourer(bool is_json, const char *written, const char *attribute)
{
    const cr_translation row = cr_find_translation(written);
    const cr_json_operator known =
        cr_find_json_operator(text("%.*s", (int)strlen(written) - cr_ends_with(written, "_"), written));
    const cr_op *op = is_json ? known.op : row.op;
    const char *name = is_json ? attribute : cr_new_attribute_name(&row, attribute);
    const cr_known_names more = is_json ? known.more : (cr_known_names){row.honours, row.ignores};
    bool honours =
        cr_has_word(more.honours, name) || (!cr_has_word(more.ignores, name) && cr_has_word(op->honours, name));
    for (int i = 0; i < CR_MAX_OPERANDS; i++)
        honours |= op->inputs[i].or_attribute && cr_equal(op->inputs[i].name, name);
    return honours ? op->name : "";
}

static bool note_attribute(void *context, const char *op, const char *attribute)
{
    survey *s = context;
    if (is_structure(op, attribute))
        return false;
    op = honourer(s->is_json, op, attribute);
    trial *t = s->trials;
    while (t < s->trials + s->count && !(cr_equal(t->op, op) && cr_equal(t->attribute, attribute)))
        t++;
    if (t == s->trials + s->count) {
        assert_in_range(++s->count, 1, CR_COUNT(s->trials));
        snprintf(t->op, sizeof t->op, "%s", op);
        snprintf(t->attribute, sizeof t->attribute, "%s", attribute);
    }
    t->met = true;
    return false;
}

static bool is_on_trial(void *context, const char *op, const char *attribute)
{
    const survey *s = context;
    if (!cr_equal(attribute, s->current->attribute) || is_structure(op, attribute))
        return false;
    return cr_equal(honourer(s->is_json, op, attribute), s->current->op);
}

static coracle_file read_whole(const char *folder, const char *name)
{
    int64_t size;
    FILE *file = cr_file_open(text("%s/%s", folder, name), &size);
    REQUIRE(file, "cannot open %s in %s", name, folder);
    char *bytes = calloc((size_t)size + 1, 1);
    assert_true(size == 0 || cr_file_read_at(file, 0, bytes, (size_t)size));
    fclose(file);
    return (coracle_file){name, bytes, (size_t)size};
}

typedef enum { REFUSED, SAME_RESULT, OTHER_RESULT } outcome;

static outcome try_files(const recording *r, const coracle_file *files, size_t count)
{
    const coracle_options options = {sizeof options, 1, .memory_limit = 64 << 20};
    coracle_model *model;
    if (cr_model_open(&(cr_model_location){.files = files, .file_count = count}, &options, 0, &model, NULL) !=
        CORACLE_OK)
        return REFUSED;
    coracle_session *session = coracle_session_create(model, NULL);
    bool same = coracle_session_run(session, r->inputs, (size_t)r->input_count, NULL) == CORACLE_OK;
    for (int i = 0; same && i < r->output_count; i++)
        same = !tensor_difference(coracle_session_output(session, (size_t)i), &r->outputs[i], 2e-5);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return same ? SAME_RESULT : OTHER_RESULT;
}

/* The program is the first of the files. */
static void try_attributes(survey *s, const recording *r, coracle_file *files, size_t count)
{
    const coracle_file program = files[0];
    for (trial *t = s->trials; t < s->trials + s->count; t++)
        t->met = false;
    files[0] = mutated(program, &(mutation){note_attribute, s, 0});
    REQUIRE(try_files(r, files, count) == SAME_RESULT, "%s does not survive being rewritten", r->folder);
    for (trial *t = s->trials; t < s->trials + s->count; t++) {
        s->current = t;
        for (int way = 0; t->met && !t->shown && way < (*t->op ? MUTATION_WAYS : 1); way++) {
            free((void *)files[0].data);
            files[0] = mutated(program, &(mutation){is_on_trial, s, way});
            const outcome result = try_files(r, files, count);
            t->shown = *t->op && result != SAME_RESULT;
            if (!*t->op && result == OTHER_RESULT) {
                print_error("%s: %s is not said to be honoured, and changes the result\n", r->folder, t->attribute);
                s->faults++;
            }
        }
    }
    free((void *)files[0].data);
    files[0] = program;
}

static void survey_fixture(const recording *r, void *context)
{
    survey *s = context;
    if ((strstr(r->folder, "-json") != NULL) != s->is_json)
        return;
    cr_listing listing = {0};
    assert_true(cr_list_folder(r->folder, &listing));
    coracle_file files[16] = {0};
    size_t count = 1;
    const char *program = NULL;
    for (const char *name = listing.names; name < listing.names + listing.size; name += strlen(name) + 1) {
        assert_in_range(count, 1, CR_COUNT(files) - 1);
        if (cr_has_word("model.json model.pdmodel __model__", name))
            program = name;
        else if (*name != '.')
            files[count++] = read_whole(r->folder, name);
    }
    REQUIRE(program, "%s has no program", r->folder);
    files[0] = read_whole(r->folder, program);
    try_attributes(s, r, files, count);
    for (size_t i = 0; i < count; i++)
        free((void *)files[i].data);
    free(listing.names);
}

/* Paddle always writes these beside something that takes their place, or they choose among results that are all right,
 * or they belong to a residual that it leaves out. */
static const char overridden[] =
    "quantize_linear.bit_length expand_as.target_shape unpool.ksize unpool.strides unpool3d.ksize "
    "unpool3d.strides crop.shape nearest_interp.out_d randperm.seed randint.seed *.none_axes "
    "depthwise_conv2d.Scale_in_eltwise depthwise_conv2d.fuse_residual_connection";

static void assert_attributes_count(bool is_json)
{
    survey *s = calloc(1, sizeof *s);
    s->is_json = is_json;
    each_recording(survey_fixture, s);
    for (const trial *t = s->trials; t < s->trials + s->count; t++) {
        if (*t->op && !t->shown && !cr_has_word(overridden, text("%s.%s", t->op, t->attribute))) {
            print_error("%s.%s is said to be honoured, and changes nothing\n", t->op, t->attribute);
            s->faults++;
        }
    }
    const int faults = s->faults, count = s->count;
    free(s);
    assert_int_equal(faults, 0);
    assert_in_range(count, 400, 2000);
}

TEST(json_attributes_count_or_are_harmless)
{
    assert_attributes_count(true);
}

TEST(protobuf_attributes_count_or_are_harmless)
{
    assert_attributes_count(false);
}

RUN_TESTS(T(json_attributes_count_or_are_harmless), T(protobuf_attributes_count_or_are_harmless))
