/* Measures the resident memory of a text detector on Linux: on an A4 page, over many shapes, and over many loads.
 *
 *     bench_memory MODEL
 */
#include <coracle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_HEIGHT = 3520, PAGE_WIDTH = 2496, LARGEST_SIDE = 640, SHAPES = 2000, LOADS = 1000 };

static double status_mib(const char *field)
{
    char line[256];
    double mib = 0;
    FILE *file = fopen("/proc/self/status", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            mib = strtod(line + strlen(field), NULL) / 1024;
    if (file)
        fclose(file);
    return mib;
}

static void give_up(const coracle_error *error)
{
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static coracle_session *open_session(const char *path)
{
    coracle_error error;
    coracle_model *model = coracle_model_open(path, NULL, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    coracle_model_close(model);
    if (!session)
        give_up(&error);
    return session;
}

static float pixels[3 * PAGE_HEIGHT * PAGE_WIDTH];

static void run(coracle_session *session, int64_t height, int64_t width)
{
    coracle_error error;
    const coracle_tensor input = {
        NULL, CORACLE_FLOAT32, 4, {1, 3, height, width}, pixels, .size = (size_t)(3 * height * width) * sizeof(float)};
    if (coracle_session_run(session, &input, 1, &error) != CORACLE_OK)
        give_up(&error);
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : NULL;
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++)
        pixels[i] = (float)(i % 255) / 255;
    const double base = status_mib("VmRSS:");

    coracle_session *session = open_session(path);
    run(session, PAGE_HEIGHT, PAGE_WIDTH);
    double output = (double)coracle_session_output(session, 0)->size / (1 << 20);
    printf("A4 page: peak %.0f MiB, input and output aside\n", status_mib("VmHWM:") - base - output);
    coracle_session_destroy(session);

    session = open_session(path);
    run(session, LARGEST_SIDE, LARGEST_SIDE);
    printf("%d x %d alone: %.1f MiB\n", LARGEST_SIDE, LARGEST_SIDE, status_mib("VmRSS:") - base);
    coracle_session_destroy(session);

    session = open_session(path);
    for (uint32_t i = 0, random = 1; i < SHAPES; i++) {
        random = random * 1664525 + 1013904223;
        run(session, 32 * (1 + (random >> 8) % (LARGEST_SIDE / 32)), 32 * (1 + (random >> 20) % (LARGEST_SIDE / 32)));
    }
    printf("after %d shapes up to that: %.1f MiB\n", SHAPES, status_mib("VmRSS:") - base);
    coracle_session_destroy(session);

    for (int round = 1; round <= LOADS; round++) {
        session = open_session(path);
        run(session, 64, 64);
        coracle_session_destroy(session);
        if (round == 10 || round == LOADS)
            printf("after %d rounds of load, run and close: %.1f MiB\n", round, status_mib("VmRSS:") - base);
    }
    return EXIT_SUCCESS;
}
