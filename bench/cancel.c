/* bench_cancel MODEL HEIGHT WIDTH: cancels a run on one picture at twenty moments, and prints the longest wait. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <coracle.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static coracle_session *session;
static double delay, cancelled_at;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *cancel_later(void *unused)
{
    const time_t seconds = (time_t)delay;
    nanosleep(&(struct timespec){seconds, (long)((delay - (double)seconds) * 1e9)}, NULL);
    cancelled_at = now();
    coracle_session_set_cancelled(session, true);
    return unused;
}

int main(int count, char **arguments)
{
    if (count != 4)
        return fputs("usage: bench_cancel MODEL HEIGHT WIDTH\n", stderr) >= 0;
    const int64_t height = strtoll(arguments[2], NULL, 10), width = strtoll(arguments[3], NULL, 10);
    const size_t size = (size_t)(3 * height * width) * sizeof(float);
    coracle_error error;
    coracle_model *model =
        coracle_model_open(arguments[1], &(coracle_options){sizeof(coracle_options), .threads = 1}, &error);
    session = model ? coracle_session_create(model, &error) : NULL;
    void *pixels = calloc(size, 1);
    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 4, {1, 3, height, width}, pixels, .size = size};
    const double start = now();
    const bool ran = session && coracle_session_run(session, &input, 1, &error) == CORACLE_OK;
    double whole = now() - start, longest = 0;
    pthread_t canceller;
    for (int moment = 0; ran && moment < 20; moment++) {
        delay = whole * moment / 22;
        coracle_session_set_cancelled(session, false);
        if (pthread_create(&canceller, NULL, cancel_later, NULL) != 0)
            break;
        coracle_session_run(session, &input, 1, NULL);
        const double returned_at = now();
        pthread_join(canceller, NULL);
        longest = returned_at - cancelled_at > longest ? returned_at - cancelled_at : longest;
    }
    if (ran)
        printf("a run takes %.0f ms; the longest wait after cancelling was %.1f ms\n", whole * 1e3, longest * 1e3);
    else
        fprintf(stderr, "%s\n", error.message);
    free(pixels);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return !ran;
}
