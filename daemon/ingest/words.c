#include "daemon/ingest/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define WORD_MAX 16

static bool starts_word(const unsigned char *at)
{
    if (!isalpha(at[-1]) || !isalpha(at[0]))
        return isalpha(at[-1]) || isalpha(at[0]) || at[-1] == '_' || at[0] == '_';
    /* CUDAFunctor is two words. */
    return isupper(at[0]) && (islower(at[-1]) || islower(at[1]));
}

struct piece words_take(struct piece *rest)
{
    struct piece word = {rest->start, 1};

    while (word.length < rest->length &&
           !starts_word((const unsigned char *)word.start + word.length))
        word.length++;
    rest->start += word.length;
    rest->length -= word.length;
    return word;
}

bool words_include(struct piece identifier, const char *vocabulary)
{
    while (identifier.length > 0) {
        struct piece word = words_take(&identifier);
        char entry[WORD_MAX + sizeof "  "];

        if (word.length > WORD_MAX || !isalpha((unsigned char)*word.start))
            continue;
        snprintf(entry, sizeof entry, " %.*s ", (int)word.length, word.start);
        if (strcasestr(vocabulary, entry))
            return true;
    }
    return false;
}
