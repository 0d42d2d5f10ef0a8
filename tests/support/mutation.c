#include "support/mutation.h"

#include "load/protobuf.h"

static double moved_real(double x, int way)
{
    const double finite = isfinite(x) && fabs(x) < 1e30 ? x : 0;
    return (const double[]){finite + 0.75, finite / 2 - 0.125, finite * 30 + 20, -finite - 1}[way];
}

static int64_t moved_int(int64_t x, int way)
{
    return (const int64_t[]){x / 2 * 2 + (x % 2 == 0), x < 0 ? x + 1 : x - 1, x % 1000 + 2, x == 1 ? 3 : 1}[way];
}

/* ---- JSON, as Paddle writes it: {"#":"1.OP","A":[{"AT":{"#":TYPE,"D":VALUE},"N":"NAME"}, ---- */

static const char *last_before(const char *start, const char *end, const char *part)
{
    while (end > start && strncmp(end, part, strlen(part)) != 0)
        end--;
    return end;
}

/* Writes the attribute's text up to the end of its last value, which is changed. Returns where that was. */
static const char *write_changed_value(FILE *out, const char *start, const char *end, int way)
{
    while (strchr(",}]", end[-1]))
        end--;
    const char *value = end - 1;
    if (*value != '[')
        value = *value == '"' ? last_before(start, value - 1, "\"") : value;
    while (*value != '"' && *value != '[' && !strchr(":,[", value[-1]))
        value--;
    fwrite(start, 1, (size_t)(value - start), out);
    if (*value == '[')
        fprintf(out, "[%d", way + 1);
    else if (*value == '"')
        fprintf(out, "\"%s\"",
                strncmp(value - 3, "VD\"", 3) == 0 || strncmp(value - 4, "VD\"", 3) == 0 ? "1.5" : "other");
    else if (*value == 't' || *value == 'f')
        fputs(*value == 't' ? "false" : "true", out);
    else if (strcspn(value, ".e") < (size_t)(end - value))
        fprintf(out, "%e", moved_real(strtod(value, NULL), way));
    else
        fprintf(out, "%lld", (long long)moved_int(strtoll(value, NULL, 10), way));
    return end;
}

static void mutate_json(FILE *out, const char *text, const mutation *m)
{
    const char *written = text;
    for (const char *op = text; (op = strchr(op + 1, '#'));) {
        char op_name[64], name[64];
        if (strncmp(op, "#\":\"1.", 6) != 0)
            continue;
        const size_t length = strcspn(op + 6, "\"");
        if (strncmp(op + 6 + length, "\",\"A\":[{", 8) != 0)
            continue;
        snprintf(op_name, sizeof op_name, "%.*s", (int)length, op + 6);
        for (const char *at = op + 6 + length + 6; *at != ']';) {
            const char *label = at;
            while (strncmp(label, "\"N\":\"", 5) != 0)
                label++;
            snprintf(name, sizeof name, "%.*s", (int)strcspn(label + 5, "\""), label + 5);
            if (m->changes(m->context, op_name, name))
                written = write_changed_value(out, written, label, m->way);
            at = label + 5 + strlen(name) + 2;
        }
    }
    fputs(written, out);
}

/* ---- Protobuf ---- */

enum { PROGRAM, BLOCK, OPERATOR, ATTRIBUTE, SCALAR };
enum { NAME_FIELD = 1, KIND_FIELD = 2, OPERATOR_TYPE_FIELD = 3, BOOL_FIELD = 10, SCALAR_FIELDS_FROM = 20 };

static void write_varint(FILE *out, uint64_t number)
{
    for (; number >= 128; number >>= 7)
        fputc((int)(number & 127) | 128, out);
    fputc((int)number, out);
}

static void write_field(FILE *out, uint64_t number, int wire, const void *bytes, size_t size)
{
    write_varint(out, number << 3 | (uint64_t)wire);
    if (wire == CR_PB_BYTES)
        write_varint(out, size);
    fwrite(bytes, 1, size, out);
}

static void copy_text_field(cr_pb message, uint64_t number, char text[64])
{
    for (cr_pb_field field; cr_pb_next(&message, &field);)
        if (field.number == number)
            snprintf(text, 64, "%.*s", (int)(field.bytes.end - field.bytes.at), field.bytes.at);
}

static void write_changed_field(FILE *out, const cr_pb_field *field, bool is_bool, int way)
{
    float narrow;
    double wide;
    if (field->wire == CR_PB_VARINT) {
        write_varint(out, field->number << 3);
        write_varint(out, is_bool ? !field->bits : (uint64_t)moved_int((int64_t)field->bits, way));
    } else if (field->wire == CR_PB_FIXED32) {
        memcpy(&narrow, field->bytes.at, sizeof narrow);
        write_field(out, field->number, field->wire, &(float){(float)moved_real(narrow, way)}, sizeof narrow);
    } else if (field->wire == CR_PB_FIXED64) {
        memcpy(&wide, field->bytes.at, sizeof wide);
        write_field(out, field->number, field->wire, &(double){moved_real(wide, way)}, sizeof wide);
    } else {
        write_field(out, field->number, field->wire, "7.5", 3);
    }
}

/* Within an attribute that is to change, its last field does. */
static void mutate_message(FILE *out, cr_pb message, int level, const char *op, const mutation *m)
{
    static const uint64_t inner_fields[] = {[PROGRAM] = 1, [BLOCK] = 4, [OPERATOR] = 4};
    char name[64] = "";
    if (level == OPERATOR || level == ATTRIBUTE)
        copy_text_field(message, level == OPERATOR ? OPERATOR_TYPE_FIELD : NAME_FIELD, name);
    const bool changes = level == SCALAR || (level == ATTRIBUTE && m->changes(m->context, op, name));
    for (cr_pb_field field; cr_pb_next(&message, &field);) {
        const bool is_last = changes && message.at == message.end,
                   is_empty_list = level == ATTRIBUTE && field.number == KIND_FIELD;
        if (level < ATTRIBUTE ? field.number == inner_fields[level] : is_last && field.number >= SCALAR_FIELDS_FROM) {
            char *inner;
            size_t size;
            FILE *stream = open_memstream(&inner, &size);
            mutate_message(stream, field.bytes, level + 1, name, m);
            fclose(stream);
            write_field(out, field.number, field.wire, inner, size);
            free(inner);
        } else if (is_last && !is_empty_list) {
            write_changed_field(out, &field, field.number == BOOL_FIELD, m->way);
        } else {
            write_field(out, field.number, field.wire, field.bytes.at, (size_t)(field.bytes.end - field.bytes.at));
        }
        if (is_last && is_empty_list)
            write_field(out, 6 /* ints */, CR_PB_VARINT, &(char){(char)(m->way + 1)}, 1);
    }
}

coracle_file mutated(coracle_file program, const mutation *m)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    const unsigned char *start = program.data;
    if (*start == '{')
        mutate_json(out, program.data, m);
    else
        mutate_message(out, (cr_pb){start, start + program.size, &(bool){false}}, PROGRAM, "", m);
    fclose(out);
    return (coracle_file){program.name, bytes, size};
}
