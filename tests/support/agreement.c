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
            for (int k = 0; k < p->outputs; k++)
                REQUIRE(memcmp(team->outputs[k].data, alone->outputs[k].data, alone->outputs[k].size) == 0,
                        "seed %d on %s: %d threads changed the bits", seed, name, team->threads);
        }
        coracle_session_destroy(alone);
        coracle_session_destroy(team);
    }
    coracle_session_destroy(plain);
}
