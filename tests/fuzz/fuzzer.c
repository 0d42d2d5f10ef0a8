/* libFuzzer's entry points. The environment variable FUZZ_TARGET names the target.
 *
 * Flipping bytes mostly breaks a program's syntax. To get past the parsers, most mutations change one number, name or
 * field and leave the rest well formed. */
#include "fuzz/targets.h"
#include "load/load.h"
#include "load/protobuf.h"

#include <ctype.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static fuzz_target *target;

typedef struct {
    uint8_t *bytes;
    size_t size, room, program;
    unsigned seed;
} mutation;

static size_t below(mutation *m, size_t bound)
{
    return (size_t)rand_r(&m->seed) % bound;
}

static void splice(mutation *m, size_t at, size_t length, const void *with, size_t new_length)
{
    if (m->size - length + new_length > m->room)
        return;
    memmove(m->bytes + at + new_length, m->bytes + at + length, m->size - at - length);
    memmove(m->bytes + at, with, new_length);
    m->size += new_length - length;
}

static int64_t awkward_number(mutation *m, int64_t old)
{
    const uint64_t power = (uint64_t)1 << (const int[]){7, 16, 20, 31, 32, 39, 40, 53, 62, 63}[below(m, 10)];
    const uint64_t choices[] = {0,
                                1,
                                -1u + 0ull,
                                -1ull,
                                (uint64_t)old + 1,
                                (uint64_t)old - 1,
                                -(uint64_t)old,
                                below(m, 10),
                                below(m, 40),
                                -below(m, 10),
                                power,
                                power - 1,
                                -power};
    return (int64_t)choices[below(m, CR_COUNT(choices))];
}

static const cr_op *any_operator(mutation *m)
{
    const char *family;
    const cr_op *op;
    while (!(op = cr_op_at((int)below(m, 512), &family)))
        continue;
    return op;
}

static size_t span_of(const mutation *m, size_t at, size_t end, const char *letters)
{
    size_t length = 0;
    while (at + length < end && m->bytes[at + length] && strchr(letters, m->bytes[at + length]))
        length++;
    return length;
}

/* Changes the first number, truth value or operator's name after a random place before `end`. */
static void mutate_text(mutation *m, size_t end)
{
    char with[96];
    for (size_t at = 1 + below(m, end); at + 6 < end; at++) {
        const char *here = (const char *)m->bytes + at;
        if (!strchr(":[, ", here[-1]) || (at >= 3 && here[-3] == '%' && below(m, 8))) /* which numbers a value */
            continue;
        size_t length = span_of(m, at, end, "-+.0123456789e");
        if (length > 0) {
            static const char *const reals[] = {"NaN", "INF", "-INF", "1e30", "1e-30", "0.5", "-0.5", "1e300"};
            snprintf(with, sizeof with, "%.*s", (int)CR_MIN(length, 18), here);
            const int64_t number = awkward_number(m, strtoll(with, NULL, 10));
            const size_t kind = below(m, 12);
            snprintf(with, sizeof with, kind == 0 ? "%" PRId64 ",1" : "%" PRId64, number);
            if (kind == 1)
                snprintf(with, sizeof with, "%s", reals[below(m, CR_COUNT(reals))]);
            if (kind == 2 && here[length] == ',') {
                *with = '\0';
                length++;
            }
        } else if (memcmp(here, "true", 4) == 0 || memcmp(here, "false", 5) == 0) {
            length = *here == 't' ? 4 : 5;
            snprintf(with, sizeof with, *here == 't' ? "false" : "true");
        } else if (memcmp(here, "\"0.t_", 5) == 0 && strchr("fiub", here[5]) && below(m, 4) == 0) {
            static const char *const types[] = {"f32", "f64", "i64", "i32", "ui8", "bool"};
            length = 5 + span_of(m, at + 5, end, "fiubol123468");
            snprintf(with, sizeof with, "\"0.t_%s", types[below(m, CR_COUNT(types))]);
        } else if (memcmp(here, "\"1.", 3) == 0 && below(m, 2)) {
            for (length = 3; at + length < end && here[length] != '"';)
                length++;
            snprintf(with, sizeof with, "\"1.%s", any_operator(m)->name);
        } else {
            continue;
        }
        splice(m, at, length, with, strlen(with));
        return;
    }
}

/* Changes one small number wherever a list has it, so that extents which must agree still do. */
static void mutate_extent(mutation *m, bool in_program)
{
    static const char *const extents[] = {"0", "0", "1", "1", "2", "3", "7", "8", "9", "16", "17", "33", "65"};
    const uint8_t old = (uint8_t)('1' + below(m, 9));
    const char *with = extents[below(m, CR_COUNT(extents))];
    for (size_t at = in_program ? m->size - 1 : m->program - 1; at-- > 1;)
        if (m->bytes[at] == old && strchr("[, ", m->bytes[at - 1]) && strchr("], ", m->bytes[at + 1]))
            splice(m, at, 1, with, strlen(with));
}

static size_t encode_varint(uint8_t *to, uint64_t bits)
{
    size_t length = 0;
    for (; bits >= 128; bits >>= 7)
        to[length++] = (uint8_t)(bits | 128);
    to[length++] = (uint8_t)bits;
    return length;
}

static bool is_name(const uint8_t *at, const uint8_t *end)
{
    while (at < end && isgraph(*at))
        at++;
    return at == end;
}

/* Puts another of the program's names, or an operator's, in the place of one. */
static void mutate_name(mutation *m, size_t at, size_t length)
{
    char with[128];
    const cr_op *op = any_operator(m);
    snprintf(with, sizeof with, "%s", cr_old_name(op, 0) ? cr_old_name(op, 0) : op->name);
    for (size_t from = m->program + below(m, 2 * (m->size - m->program)); from + 2 < m->size; from++) {
        const uint8_t *name = m->bytes + from + 2, count = name[-1];
        if ((name[-2] & 7) == CR_PB_BYTES && name[-2] < 48 && count > 0 && count < 64 && from + 2 + count <= m->size &&
            is_name(name, name + count)) {
            snprintf(with, sizeof with, "%.*s", count, name);
            break;
        }
    }
    splice(m, at, length, with, strlen(with));
}

/* Picks a field, the larger the likelier, and changes it or something within it. */
static void mutate_message(mutation *m, size_t start, size_t end)
{
    bool damaged = false;
    cr_pb message = {m->bytes + start, m->bytes + end, &damaged};
    const uint8_t *chosen = message.at + below(m, end - start), *key;
    cr_pb_field field;
    do {
        key = message.at;
        if (!cr_pb_next(&message, &field))
            return;
    } while (message.at <= chosen);
    const size_t first = (size_t)(key - m->bytes), at = (size_t)(field.bytes.at - m->bytes),
                 length = (size_t)(field.bytes.end - field.bytes.at), before = m->size, kind = below(m, 24);
    uint8_t head[20];
    if (kind < 2) { /* which drops or repeats it */
        splice(m, first, kind ? 0 : at + length - first, key, kind ? at + length - first : 0);
    } else if (field.wire == CR_PB_VARINT) {
        splice(m, at, length, head, encode_varint(head, (uint64_t)awkward_number(m, (int64_t)field.bits)));
    } else if (field.wire != CR_PB_BYTES) {
        m->bytes[at + length - 1 - below(m, 2)] = (uint8_t)awkward_number(m, 127);
    } else {
        if (is_name(field.bytes.at, field.bytes.end))
            mutate_name(m, at, length);
        else
            mutate_message(m, at, at + length);
        const size_t key_length = encode_varint(head, field.number << 3 | CR_PB_BYTES);
        splice(m, first, at - first, head, key_length + encode_varint(head + key_length, length + m->size - before));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    mutation m = {bytes, size, room, program_start(bytes, size), seed};
    if (m.program == size || (bytes[m.program] != '{' && bytes[m.program] != '\n') ||
        below(&m, target == load_and_run ? 20 : 2) == 0)
        return LLVMFuzzerMutate(bytes, size, room);
    if (m.program > 0 && below(&m, 4) == 0)
        mutate_text(&m, m.program);
    else if (m.program > 0 && below(&m, 4) == 0)
        mutate_extent(&m, bytes[m.program] == '{');
    else if (bytes[m.program] == '{')
        mutate_text(&m, size);
    else
        mutate_message(&m, m.program, size);
    return m.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = target ? NULL : getenv("FUZZ_TARGET");
    if (!target && (!name || !(target = find_fuzz_target(name))))
        abort();
    target(bytes, size);
    return 0;
}
