#include "load/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_JSON = 256, MOST_JSON_ENTRIES = 1 << 25 };

typedef struct {
    char *at;
    cr_json *next;
} json_parser;

static char peek(json_parser *p)
{
    while (*p->at == ' ' || *p->at == '\n' || *p->at == '\r' || *p->at == '\t')
        p->at++;
    return *p->at;
}

static bool read_hex(json_parser *p, uint32_t *code)
{
    *code = 0;
    for (int i = 0; i < 4; i++) {
        char c = *p->at, lower = (char)(c | 0x20);
        if (!(c >= '0' && c <= '9') && !(lower >= 'a' && lower <= 'f'))
            return false;
        *code = *code * 16 + (uint32_t)(c <= '9' ? c - '0' : lower - 'a' + 10);
        p->at++;
    }
    return true;
}

/* After a \u. Writes UTF-8, which is never longer than the escape. */
static bool read_code_point(json_parser *p, char **out)
{
    uint32_t code, low;
    if (!read_hex(p, &code))
        return false;
    if (code >= 0xd800 && code < 0xdc00 && p->at[0] == '\\' && p->at[1] == 'u') {
        p->at += 2;
        if (!read_hex(p, &low))
            return false;
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *(*out)++ = (char)(more ? 0xff80u >> more | code >> 6 * more : code);
    while (more-- > 0)
        *(*out)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return true;
}

static bool parse_string(json_parser *p)
{
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    char *out = ++p->at;
    *p->next++ = (cr_json){out, 1, CR_JSON_STRING};
    while (*p->at != '"') {
        if (*p->at == '\0')
            return false;
        if (*p->at != '\\') {
            *out++ = *p->at++;
            continue;
        }
        char c = *++p->at;
        const char *escape = c ? strchr(escapes, c) : NULL;
        if (!escape && c != 'u')
            return false;
        p->at++;
        if (escape)
            *out++ = meanings[escape - escapes];
        else if (!read_code_point(p, &out))
            return false;
    }
    *out = '\0';
    p->at++;
    return true;
}

static bool is_bare(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' || c == '+' || c == '.';
}

/* Moved back over the punctuation before it, to make room for a terminator. */
static bool parse_bare(json_parser *p)
{
    char *start = p->at - 1;
    for (; is_bare(*p->at); p->at++)
        p->at[-1] = *p->at;
    p->at[-1] = '\0';
    *p->next++ = (cr_json){start, 1, *start <= '9' ? CR_JSON_NUMBER : CR_JSON_WORD};
    return *start != '\0';
}

static bool parse_value(json_parser *p, int depth)
{
    const char first = peek(p), close = first == '{' ? '}' : ']';
    if (first != '{' && first != '[')
        return first == '"' ? parse_string(p) : depth > 0 && is_bare(first) && parse_bare(p);
    if (depth == DEEPEST_JSON)
        return false;
    cr_json *container = p->next++;
    p->at++;
    for (bool more = peek(p) != close; more; p->at += more) {
        if (first == '{') {
            if (peek(p) != '"' || !parse_string(p) || peek(p) != ':')
                return false;
            p->at++;
        }
        if (!parse_value(p, depth + 1))
            return false;
        more = peek(p) == ',';
    }
    if (peek(p) != close)
        return false;
    p->at++;
    *container = (cr_json){NULL, (uint32_t)(p->next - container), first == '{' ? CR_JSON_OBJECT : CR_JSON_ARRAY};
    return true;
}

cr_status cr_json_parse(char *text, size_t size, cr_arena *arena, const cr_json **root, cr_error *err)
{
    int64_t most = 1; /* every other entry follows one of these */
    for (size_t i = 0; i < size; i++)
        most += (text[i] == ',') | (text[i] == ':') | (text[i] == '[') | (text[i] == '{');
    if (most > MOST_JSON_ENTRIES)
        return CR_FAIL(err, CORACLE_UNSUPPORTED, "the JSON is over the limit of 2^25 keys and values");
    json_parser p = {text, CR_NEW(arena, cr_json, most)};
    *root = p.next;
    bool complete = parse_value(&p, 0);
    if (complete && !peek(&p) && p.at == text + size)
        return CORACLE_OK;
    if (p.at == text + size)
        return CR_FAIL(err, CORACLE_BAD_MODEL, "the JSON is cut short at byte %zu", size);
    return CR_FAIL(err, CORACLE_BAD_MODEL, "the JSON is damaged, or nested over %d deep, at byte %zu", DEEPEST_JSON,
                   (size_t)(p.at - text));
}

const cr_json *cr_json_member(const cr_json *object, const char *key)
{
    if (!object || object->kind != CR_JSON_OBJECT)
        return NULL;
    for (const cr_json *name = object + 1; name < object + object->span; name += 1 + name[1].span)
        if (cr_equal(name->text, key))
            return name + 1;
    return NULL;
}

const cr_json *cr_json_next(const cr_json *array, const cr_json *previous)
{
    if (!array || array->kind != CR_JSON_ARRAY)
        return NULL;
    const cr_json *next = previous ? previous + previous->span : array + 1;
    return next < array + array->span ? next : NULL;
}

const cr_json *cr_json_item(const cr_json *array, int index)
{
    const cr_json *item = cr_json_next(array, NULL);
    for (; item && index > 0; index--)
        item = cr_json_next(array, item);
    return item;
}

const char *cr_json_text(const cr_json *value)
{
    return value && value->text ? value->text : "";
}

/* strtod takes the decimal point from the locale, so the point is turned into an exponent first. */
double cr_parse_real(const char *text)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    char letter = (char)(*text | 0x20), digits[64];
    if (letter == 'i' || letter == 'n' || letter == 't')
        return letter == 't' ? 1 : letter == 'n' ? NAN : negative ? -INFINITY : INFINITY;
    int count = 0;
    int64_t exponent = 0;
    for (bool fraction = false; (*text >= '0' && *text <= '9') || *text == '.'; text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        exponent -= fraction;
        if (count == 40)
            exponent++;
        else if (count > 0 || *text != '0')
            digits[count++] = *text;
    }
    if ((*text | 0x20) == 'e')
        exponent += cr_clamp(strtoll(text + 1, NULL, 10), -9999, 9999);
    snprintf(digits + count, sizeof digits - (size_t)count, "e%d", (int)cr_clamp(exponent, -9999, 9999));
    double magnitude = strtod(digits, NULL);
    return negative ? -magnitude : magnitude;
}

bool cr_is_int_text(const char *text)
{
    text += *text == '-';
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 19 && text[digits] == '\0';
}

int64_t cr_parse_int(const char *text)
{
    return cr_is_int_text(text) ? strtoll(text, NULL, 10) : cr_truncate(cr_parse_real(text));
}
