#include "support/agreement.h"

#include "exec/session.h"
#include "fused/fused_conv.h"
#include "passes/passes.h"
#include "support/recording.h"

long random_network_count(long usual)
{
    const char *count = getenv("CORACLE_RANDOM_NETWORKS");
    return count ? strtol(count, NULL, 10) : usual;
}

static cr_model_location location_of(const program *p)
{
    return (cr_model_location){.files = p->files, .file_count = 2};
}

/* Takes over the model. */
static coracle_session *run_anew(coracle_model *model, const coracle_tensor *input, int seed)
{
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    coracle_error error;
    REQUIRE(coracle_session_run(session, input, 1, &error) == CORACLE_OK, "seed %d: %s", seed, error.message);
    return session;
}

static void assert_same_bits(const program *p, const coracle_session *a, const coracle_session *b, const char *what)
{
    for (int k = 0; k < p->outputs; k++)
        REQUIRE(memcmp(a->outputs[k].data, b->outputs[k].data, b->outputs[k].size) == 0, "%s changed the bits", what);
}

int windows_that_slid;

/* With turns so small that a test's maps count as large. The second run begins with the windows where the first left
 * them. */
static void assert_streams_agree(const program *p, coracle_session *session, const coracle_session *whole,
                                 const coracle_tensor *input, int seed)
{
    session->turn_bytes = (const int[]){1, 300, 2000}[seed % 3];
    session->threads = 1 + seed % 2;
    cr_forget_plans(session);
    for (int run = 0; run < 2; run++) {
        memset(session->tensor_arena.data, 0xff, (size_t)session->tensor_arena.size);
        assert_int_equal(coracle_session_run(session, input, 1, NULL), CORACLE_OK);
        assert_same_bits(p, session, whole,
                         text("seed %d on %s: streaming", seed, session->model->instruction_set.name));
    }
    for (int i = 0; i < session->model->schedule.value_count; i++)
        windows_that_slid += session->tensors[i].tensor.first_row > 0;
}

/* `team` has run on another input. It is destroyed, and so is `alone`. */
static void assert_runs_agree(const program *p, const coracle_session *plain, coracle_session *alone,
                              coracle_session *team, const coracle_tensor *input, int seed, double tolerance,
                              bool with_many_threads)
{
    const char *name = alone->model->instruction_set.name;
    for (int k = 0; k < p->outputs; k++) {
        const char *difference = tensor_difference(&alone->outputs[k], &plain->outputs[k], tolerance);
        REQUIRE(!difference, "seed %d on %s, output %d: %s", seed, name, k, difference);
    }
    const int many[] = {3, 8, 3, 8, 16, 3, 8, 64};
    const int counts[] = {2, 4, many[seed % CR_COUNT(many)]};
    for (int count = 0; count < (with_many_threads ? 3 : 2); count++) {
        team->threads = counts[count];
        assert_int_equal(coracle_session_run(team, input, 1, NULL), CORACLE_OK);
        assert_same_bits(p, team, alone, text("seed %d on %s: a team of %d", seed, name, team->threads));
    }
    assert_streams_agree(p, team, alone, input, seed);
    coracle_session_destroy(alone);
    coracle_session_destroy(team);
}

void assert_versions_agree(const program *p, const coracle_tensor *input, const coracle_tensor *other, int seed)
{
    const cr_model_location location = location_of(p);
    coracle_session *plain = run_anew(open_with(&location, 0, NULL, 2), input, seed);
    for (int i = 0; cr_kernels_available(i); i++) {
        const char *name = cr_kernels_available(i)->name;
        coracle_session *alone = run_anew(open_with(&location, CR_PASSES_ALL, name, 1), input, seed);
        coracle_session *team = run_anew(open_with(&location, CR_PASSES_ALL, name, 1), other, seed);
        assert_runs_agree(p, plain, alone, team, input, seed, 5e-5, i == 0);
    }
    coracle_session_destroy(plain);
}

static int count_integer_layers(const coracle_model *model, int bits)
{
    int count = 0;
    for (int step = 0; step < model->schedule.step_count; step++) {
        const cr_node *node = model->schedule.steps[step].node;
        const cr_fused_conv *conv = cr_is(node, &cr_op_fused_conv) ? node->fused : NULL;
        for (int i = 0; conv && i < conv->count; i++)
            count += conv->layers[i].packed.gemm && conv->layers[i].packed.gemm->bits == bits;
    }
    return count;
}

int assert_reduced_agrees(const program *p, const coracle_tensor *input, const coracle_tensor *other, int seed,
                          int bits, double tolerance)
{
    const cr_model_location location = location_of(p);
    coracle_session *plain = NULL;
    const cr_instruction_set *set;
    int most_layers = 0;
    for (int i = 0; (set = cr_instruction_set_available(i)); i++) {
        if (!(bits == 16 ? set->int16 : set->int8))
            continue;
        const bool first = !plain;
        if (first)
            plain = run_anew(open_with(&location, 0, NULL, 2), input, seed);
        coracle_session *alone = run_anew(open_reduced(&location, set->name, 1), input, seed);
        coracle_session *team = run_anew(open_reduced(&location, set->name, 1), other, seed);
        most_layers = CR_MAX(most_layers, count_integer_layers(alone->model, bits));
        assert_runs_agree(p, plain, alone, team, input, seed, tolerance, first);
    }
    if (!plain)
        skip_test("this processor has no such GEMM");
    coracle_session_destroy(plain);
    return most_layers;
}
