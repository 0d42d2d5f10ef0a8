#include "support/agreement.h"

#include "exec/session.h"
#include "passes/passes.h"
#include "support/recording.h"

long random_network_count(long usual)
{
    const char *count = getenv("CORACLE_RANDOM_NETWORKS");
    return count ? strtol(count, NULL, 10) : usual;
}

static coracle_session *run_anew(const program *p, int passes, const char *instruction_set, const coracle_tensor *input,
                                 int seed)
{
    coracle_model *model =
        open_with(&(cr_model_location){.files = p->files, .file_count = 2}, passes, instruction_set, passes ? 1 : 2);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    coracle_error error;
    REQUIRE(coracle_session_run(session, input, 1, &error) == CORACLE_OK, "seed %d with passes %d: %s", seed, passes,
            error.message);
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
        assert_same_bits(p, session, whole, text("seed %d on %s: streaming", seed, session->model->kernels->name));
    }
    for (int i = 0; i < session->model->schedule.value_count; i++)
        windows_that_slid += session->tensors[i].tensor.first_row > 0;
}

void assert_versions_agree(const program *p, const coracle_tensor *input, const coracle_tensor *other, int seed)
{
    coracle_session *plain = run_anew(p, 0, NULL, input, seed);
    for (int i = 0; cr_kernels_available(i); i++) {
        const char *name = cr_kernels_available(i)->name;
        coracle_session *alone = run_anew(p, CR_PASSES_ALL, name, input, seed),
                        *team = run_anew(p, CR_PASSES_ALL, name, other, seed);
        for (int k = 0; k < p->outputs; k++) {
            const char *difference = tensor_difference(&alone->outputs[k], &plain->outputs[k], 5e-5);
            REQUIRE(!difference, "seed %d on %s, output %d: %s", seed, name, k, difference);
        }
        const int many[] = {3, 8, 3, 8, 16, 3, 8, 64};
        const int counts[] = {
            2, 4, many[seed % CR_COUNT(many)]}; /* the last on the best instruction set only, to save time */
        for (int count = 0; count < (i == 0 ? 3 : 2); count++) {
            team->threads = counts[count];
            assert_int_equal(coracle_session_run(team, input, 1, NULL), CORACLE_OK);
            assert_same_bits(p, team, alone, text("seed %d on %s: a team of %d", seed, name, team->threads));
        }
        assert_streams_agree(p, team, alone, input, seed);
        coracle_session_destroy(alone);
        coracle_session_destroy(team);
    }
    coracle_session_destroy(plain);
}
