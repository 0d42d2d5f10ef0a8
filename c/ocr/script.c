#include "ocr/script.h"

static uint32_t first_code_point(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    const int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : bytes[0] >= 0xc0 ? 1 : 0;
    uint32_t point = more ? bytes[0] & 0x3f >> more : bytes[0];
    for (int i = 1; i <= more && bytes[i]; i++)
        point = point << 6 | (bytes[i] & 0x3f);
    return point;
}

cr_script cr_script_of(const char *text)
{
    /* The first range that has the character counts. */
    static const struct {
        uint32_t first, last;
        cr_script script;
    } ranges[] = {
        {0, ' ', CR_SCRIPT_SPACE},
        {0x3000, 0x3000, CR_SCRIPT_SPACE},
        {'0', '9', CR_SCRIPT_DIGIT},
        {0x660, 0x66c, CR_SCRIPT_DIGIT}, /* Arabic, with its separators */
        {0x6f0, 0x6f9, CR_SCRIPT_DIGIT},
        {'A', 'Z', CR_SCRIPT_LEFT_TO_RIGHT},
        {'a', 'z', CR_SCRIPT_LEFT_TO_RIGHT},
        {0, 0xbf, CR_SCRIPT_NEUTRAL},
        {0x2000, 0x2bff, CR_SCRIPT_NEUTRAL},
        {0x590, 0x8ff, CR_SCRIPT_RIGHT_TO_LEFT},
        {0xfb1d, 0xfdff, CR_SCRIPT_RIGHT_TO_LEFT},
        {0xfe70, 0xfefe, CR_SCRIPT_RIGHT_TO_LEFT},
        {0x2e80, 0x9fff, CR_SCRIPT_UNSPACED},
        {0xf900, 0xfaff, CR_SCRIPT_UNSPACED},
        {0xff01, 0xff9f, CR_SCRIPT_UNSPACED},
        {0x20000, 0x3ffff, CR_SCRIPT_UNSPACED},
    };
    const uint32_t point = first_code_point(text);
    for (size_t i = 0; i < CR_COUNT(ranges); i++)
        if (point >= ranges[i].first && point <= ranges[i].last)
            return ranges[i].script;
    return CR_SCRIPT_LEFT_TO_RIGHT;
}

/* A bracket is shown as its mirror image in right-to-left text. */
static const char *mirrored(const char *text)
{
    static const char *const pairs[] = {"(", ")", "[", "]", "{", "}", "<", ">", "\xc2\xab", "\xc2\xbb"};
    for (size_t i = 0; i < CR_COUNT(pairs); i++)
        if (cr_equal(text, pairs[i]))
            return pairs[i ^ 1];
    return text;
}

static void reverse_run(cr_character *run, int64_t count)
{
    for (int64_t i = 0; i < count / 2; i++) {
        const cr_character spare = run[i];
        run[i] = run[count - 1 - i];
        run[count - 1 - i] = spare;
    }
    for (int64_t i = 0; i < count; i++)
        run[i].text = mirrored(run[i].text);
}

/* A Latin letter takes along all up to the last Latin letter or digit before the next right-to-left one. A number alone
 * takes along only single separators between its digits. */
static int64_t forward_run_end(const cr_character *characters, int64_t first, int64_t count)
{
    int64_t end = first + 1;
    bool has_letters = cr_script_of(characters[first].text) != CR_SCRIPT_DIGIT;
    for (int64_t i = end; i < count; i++) {
        const cr_script script = cr_script_of(characters[i].text);
        if (script == CR_SCRIPT_RIGHT_TO_LEFT || (!has_letters && (i > end + 1 || script == CR_SCRIPT_SPACE)))
            break;
        if (script > CR_SCRIPT_NEUTRAL) {
            end = i + 1;
            has_letters |= script != CR_SCRIPT_DIGIT;
        }
    }
    return end;
}

/* Reverses the run, but for its numbers and its left-to-right words, which are reversed twice. */
static void order_backward_run(cr_character *run, int64_t count)
{
    for (int64_t i = 0, end; i < count; i = end) {
        const cr_script script = cr_script_of(run[i].text);
        const bool is_forward = script > CR_SCRIPT_NEUTRAL && script != CR_SCRIPT_RIGHT_TO_LEFT;
        end = is_forward ? forward_run_end(run, i, count) : i + 1;
        if (is_forward)
            reverse_run(run + i, end - i);
    }
    reverse_run(run, count);
}

/* This undoes Unicode's bidirectional algorithm for a line without explicit embeddings. */
void cr_order_logically(cr_character *characters, int64_t count, bool right_to_left)
{
    if (right_to_left) {
        order_backward_run(characters, count);
        return;
    }
    for (int64_t first = 0; first < count; first++) {
        if (cr_script_of(characters[first].text) != CR_SCRIPT_RIGHT_TO_LEFT)
            continue;
        int64_t last = first;
        for (int64_t i = first; i < count && cr_script_of(characters[i].text) != CR_SCRIPT_LEFT_TO_RIGHT; i++)
            last = cr_script_of(characters[i].text) == CR_SCRIPT_RIGHT_TO_LEFT ? i : last;
        order_backward_run(characters + first, last + 1 - first);
        first = last;
    }
}
