/* The time of one run of the smallest fixture through C, to set beside the Go benchmark BenchmarkOverhead. */
#include <coracle.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    enum { RUNS = 2000000 };
    const float x[] = {1, 1};
    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 2, {1, 2}, x, .size = sizeof x};
    coracle_error error;
    coracle_model *model = coracle_model_open(argc > 1 ? argv[1] : "tests/fixtures/models/linear", NULL, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    int runs = 0;
    clock_t start = clock();
    while (session && runs < RUNS && coracle_session_run(session, &input, 1, &error) == CORACLE_OK)
        runs++;
    if (runs == RUNS)
        printf("%.0f ns/op\n", (double)(clock() - start) / CLOCKS_PER_SEC / RUNS * 1e9);
    else
        fprintf(stderr, "%s\n", error.message);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return runs != RUNS;
}
