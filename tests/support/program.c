#include "support/program.h"

const char *text(const char *format, ...)
{
    static char buffers[8][256];
    static unsigned next;
    char *buffer = buffers[next++ % 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffers[0], format, arguments);
    va_end(arguments);
    return buffer;
}

void program_begin(program *p)
{
    *p = (program){0};
    p->ops = open_memstream(&p->text, &p->text_size);
    p->weights = open_memstream(&p->stored, &p->stored_size);
    fputs("{\"base_code\":{\"magic\":\"pir\",\"version\":3},\"program\":{\"regions\":[{\"blocks\":[{\"ops\":[", p->ops);
}

static void write_result(program *p, const char *type, const char *dims)
{
    fprintf(p->ops, "{\"%%\":%d,\"TT\":{\"#\":\"0.t_dtensor\",\"D\":[{\"#\":\"0.t_%s\"},[%s]]}}", ++p->values, type,
            dims);
}

int program_typed_op(program *p, const char *name, const int *operands, const char *types, const char *dims,
                     const char *attributes)
{
    fprintf(p->ops, "%s{\"#\":\"1.%s\",\"A\":[", p->values ? "," : "", name);
    for (const char *word = attributes; *word;) {
        int key = (int)strcspn(word, "="), length = (int)strcspn(word, " ");
        fprintf(p->ops, "%s{\"N\":\"%.*s\",\"AT\":{\"D\":%.*s}}", word == attributes ? "" : ",", key, word,
                length - key - 1, word + key + 1);
        word += length + (word[length] == ' ');
    }
    fputs("],\"I\":[", p->ops);
    for (int i = 0; operands && operands[i] >= 0; i++)
        fprintf(p->ops, "%s{\"%%\":%d}", i ? "," : "", operands[i]);
    fputs("],\"O\":[", p->ops);
    const int first = p->values + 1;
    for (const char *word = types; *word;) {
        const int length = (int)strcspn(word, " ");
        char type[16];
        snprintf(type, sizeof type, "%.*s", length, word);
        fputs(word == types ? "" : ",", p->ops);
        write_result(p, type, dims);
        word += length + (word[length] == ' ');
    }
    fputs("]}", p->ops);
    return first;
}

int program_op(program *p, const char *name, const int *operands, const char *dims, const char *attributes)
{
    return program_typed_op(p, name, operands, "f32", dims, attributes);
}

int program_input(program *p, const char *name, const char *type, const char *dims)
{
    return program_typed_op(p, "data", NULL, type, dims, text("name=\"%s\"", name));
}

int program_ints(program *p, const char *items)
{
    return program_typed_op(p, "full_int_array", NULL, "i64", "-1", text("value=[%s]", items));
}

void program_fetch(program *p, int value)
{
    program_typed_op(p, "fetch", OPERANDS(value), "f32", "", text("name=\"out%d\" col=%d", p->outputs, p->outputs));
    p->outputs++;
}

int program_stored(program *p, const char *type, int code, const char *dims, const void *bytes, size_t size)
{
    fprintf(p->ops, "%s{\"#\":\"p\",\"A\":[0,1,1,\"w%06d\"],\"O\":", p->values ? "," : "", p->values);
    write_result(p, type, dims);
    fputs("}", p->ops);
    unsigned char header[80] = {[20] = 8, (unsigned char)code}, *end = header + 22;
    for (char *at = (char *)dims; *at; at += *at == ',') {
        long extent = strtol(at, &at, 10);
        for (*end++ = 16; extent >= 128; extent >>= 7)
            *end++ = (unsigned char)(extent | 128);
        *end++ = (unsigned char)extent;
    }
    header[16] = (unsigned char)(end - header - 20);
    fwrite(header, 1, (size_t)(end - header), p->weights);
    fwrite(bytes, 1, size, p->weights);
    return p->values;
}

int program_weight(program *p, float bound, const char *dims)
{
    int64_t count = 1;
    for (char *at = (char *)dims; *at; at += *at == ',')
        count *= strtol(at, &at, 10);
    float *numbers = random_floats(count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = bound < 0 ? 1 + numbers[i] / 2 : numbers[i] * bound;
    int value = program_stored(p, "f32", 5, dims, numbers, (size_t)count * sizeof *numbers);
    free(numbers);
    return value;
}

void program_end(program *p)
{
    fputs("]}]}]}}", p->ops);
    fclose(p->ops);
    fclose(p->weights);
    p->files[0] = (coracle_file){NULL, p->text, p->text_size};
    p->files[1] = (coracle_file){NULL, p->stored, p->stored_size};
}

void program_free(program *p)
{
    free(p->text);
    free(p->stored);
}

void program_linear(program *p)
{
    const float w[] = {1, 2, 3, 4, 5, 6}, b[] = {10, 20, 30};
    program_begin(p);
    int x = program_input(p, "x", "f32", "-1,2"), weights = program_stored(p, "f32", 5, "2,3", w, sizeof w);
    int bias = program_stored(p, "f32", 5, "3", b, sizeof b),
        product = program_op(p, "matmul", OPERANDS(x, weights), "-1,3", "");
    program_fetch(p, program_op(p, "add", OPERANDS(product, bias), "-1,3", ""));
    program_end(p);
}
