#include "ops/words.h"

static bool pattern_matches(const char *pattern, size_t length, const char *name)
{
    const size_t name_length = strlen(name);
    if (pattern[length - 1] == '*')
        return strncmp(name, pattern, length - 1) == 0;
    if (pattern[0] == '*')
        return name_length >= length - 1 && memcmp(name + name_length - (length - 1), pattern + 1, length - 1) == 0;
    return name_length == length && memcmp(name, pattern, length) == 0;
}

cr_word cr_find_word(const char *words, const char *name)
{
    for (const char *word = words ? words : ""; *(word += strspn(word, " "));) {
        const size_t length = strcspn(word, " "), name_length = strcspn(word, "= ");
        if (pattern_matches(word, name_length, name)) {
            const bool has_values = name_length < length;
            return (cr_word){true, has_values ? word + name_length + 1 : NULL,
                             has_values ? length - name_length - 1 : 0};
        }
        word += length;
    }
    return (cr_word){0};
}

int cr_word_value_index(cr_word word, const char *value)
{
    int index = 0;
    for (size_t at = 0; word.values && at <= word.values_length; index++) {
        const size_t length = strcspn(word.values + at, "| ");
        if (strlen(value) == length && memcmp(word.values + at, value, length) == 0)
            return index;
        at += length + 1;
    }
    return -1;
}
