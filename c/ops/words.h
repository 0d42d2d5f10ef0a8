/* Lists of names, as one string with spaces between the words:
 *
 *     axis            the name, with any value
 *     mode=min|avg    the name, with one of these values
 *     op_*  *_scale   every name that begins or ends so */
#ifndef CR_OPS_WORDS_H
#define CR_OPS_WORDS_H

#include "base/common.h"

typedef struct {
    bool found;
    const char *values; /* what follows the =, or NULL */
    size_t values_length;
} cr_word;

/* Accepts NULL for an empty list. */
cr_word cr_find_word(const char *words, const char *name);
/* The position of `value` among the word's, or -1. */
int cr_word_value_index(cr_word word, const char *value);

static inline bool cr_has_word(const char *words, const char *name)
{
    return cr_find_word(words, name).found;
}

#endif
