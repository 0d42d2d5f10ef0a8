#include "fuzz/targets.h"

#include "backends/opencl/binaries.h"
#include "base/names.h"
#include "coracle_buffer.h"

#include <stdlib.h>

static bool opens(const coracle_file *files, size_t count)
{
    const coracle_options options = {sizeof options, .threads = 1, .describe_only = count == 1};
    coracle_error error = {0};
    coracle_model *model = coracle_model_open_memory(files, count, &options, &error);
    if (!model && (error.status == CORACLE_OK || !*error.message))
        abort();
    coracle_model_close(model);
    return model != NULL;
}

/* The loader tells the formats apart, so the two targets differ in their seeds. */
static bool parse_program(const uint8_t *bytes, size_t size)
{
    return opens(&(coracle_file){NULL, bytes, size}, 1);
}

/* Two weights whose shapes are not declared: one is packed for a product, and one is an output. */
static bool parse_weights(const uint8_t *bytes, size_t size)
{
    static const char program[] =
        "{\"base_code\":{\"magic\":\"pir\"},\"program\":{\"regions\":[{\"blocks\":[{\"ops\":["
        "{\"#\":\"p\",\"A\":[0,1,1,\"b\"],\"O\":{\"%\":1}},{\"#\":\"p\",\"A\":[0,1,1,\"w\"],\"O\":{\"%\":2}},"
        "{\"#\":\"1.data\",\"O\":[{\"%\":3,\"TT\":{\"#\":\"0.t_dtensor\",\"D\":[{\"#\":\"0.t_f32\"},[-1,-1]]}}]},"
        "{\"#\":\"1.matmul\",\"I\":[{\"%\":3},{\"%\":2}],\"O\":[{\"%\":4}]},"
        "{\"#\":\"1.fetch\",\"I\":[{\"%\":4}]},{\"#\":\"1.fetch\",\"I\":[{\"%\":1}]}]}]}]}}";
    return opens((coracle_file[]){{NULL, program, sizeof program - 1}, {NULL, bytes, size}}, 2);
}

/* What is read must survive being written and read again. */
static bool parse_npy(const uint8_t *bytes, size_t size)
{
    coracle_buffer first, file = {0}, second = {0};
    const bool accepted = coracle_buffer_from_npy(&first, bytes, size, NULL) == CORACLE_OK;
    const size_t held = accepted ? coracle_buffer_size(&first) : 0;
    if (accepted && (coracle_buffer_to_npy(&first, &file, NULL) != CORACLE_OK ||
                     coracle_buffer_from_npy(&second, file.host, coracle_buffer_size(&file), NULL) != CORACLE_OK ||
                     coracle_buffer_size(&second) != held || (held > 0 && memcmp(first.host, second.host, held) != 0)))
        abort();
    coracle_buffer_destroy(&first);
    coracle_buffer_destroy(&file);
    coracle_buffer_destroy(&second);
    return accepted;
}

static bool parse_cache_entry(const uint8_t *bytes, size_t size)
{
    size_t binary_size;
    const unsigned char *binary = cr_cl_entry_binary(bytes, size, "key", &binary_size);
    if (binary && (binary <= bytes || binary + binary_size != bytes + size))
        abort();
    return binary != NULL;
}

fuzz_target *find_fuzz_target(const char *text)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {{"json", parse_program}, {"protobuf", parse_program},  {"weights", parse_weights},
                   {"npy", parse_npy},      {"cache", parse_cache_entry}, {"run", load_and_run}};
    for (size_t i = 0; i < CR_COUNT(targets); i++)
        if (strncmp(text, targets[i].name, strlen(targets[i].name)) == 0)
            return targets[i].run;
    return NULL;
}
