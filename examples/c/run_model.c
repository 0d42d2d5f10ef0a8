/* Runs a model that takes one float32 input on a constant picture, and prints the start of its first output.
 *
 *     run_model MODEL DIMENSION...
 */
#include <coracle.h>
#include <stdio.h>
#include <stdlib.h>

static int run(coracle_session *session, coracle_tensor *input, coracle_error *error)
{
    size_t count = 1;
    for (int i = 0; i < input->rank; i++)
        count *= (size_t)input->shape[i];
    float *pixels = calloc(count, sizeof *pixels);
    for (size_t i = 0; pixels && i < count; i++)
        pixels[i] = 0.5f;
    input->data = pixels;
    input->size = count * sizeof *pixels;
    coracle_status status = coracle_session_run(session, input, 1, error);
    free(pixels);
    if (status != CORACLE_OK)
        return EXIT_FAILURE;

    const coracle_tensor *output = coracle_session_output(session, 0);
    printf("%s: %zu bytes of %s:", output->name, output->size, coracle_dtype_name(output->dtype));
    for (size_t i = 0; output->dtype == CORACLE_FLOAT32 && i < 10 && i < output->size / sizeof(float); i++)
        printf(" %.4f", ((const float *)output->data)[i]);
    putchar('\n');
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 2 + CORACLE_MAX_RANK) {
        fprintf(stderr, "usage: %s MODEL DIMENSION...\n", argv[0]);
        return EXIT_FAILURE;
    }
    coracle_tensor input = {.dtype = CORACLE_FLOAT32, .rank = argc - 2};
    for (int i = 0; i < input.rank; i++)
        input.shape[i] = strtol(argv[2 + i], NULL, 10);

    coracle_error error;
    coracle_model *model = coracle_model_open(argv[1], NULL, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    int result = session ? run(session, &input, &error) : EXIT_FAILURE;
    if (result != EXIT_SUCCESS)
        fprintf(stderr, "%s\n", error.message);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return result;
}
