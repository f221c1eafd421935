#include "cli/nearest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "cli/alloc.h"

/* Longer than any right word. */
#define WORD_MAX_BYTES 80

/* The most that leaving off the end of a word counts as. */
#define ABBREVIATION_SLIPS 2

static bool alike(char one, char other)
{
    return tolower((unsigned char)one) == tolower((unsigned char)other);
}

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

/* The optimal string alignment distance. */
static size_t count_slips(const char *typed, const char *word)
{
    size_t rows = strnlen(typed, WORD_MAX_BYTES);
    size_t columns = strnlen(word, WORD_MAX_BYTES);
    uint8_t slips[WORD_MAX_BYTES + 1][WORD_MAX_BYTES + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;

            if (i > 0 && j > 0)
                best = least(least(slips[i - 1][j], slips[i][j - 1]) + 1,
                             slips[i - 1][j - 1] + !alike(typed[i - 1], word[j - 1]));
            if (i > 1 && j > 1 && alike(typed[i - 1], word[j - 2]) &&
                alike(typed[i - 2], word[j - 1]))
                best = least(best, slips[i - 2][j - 2] + 1);
            slips[i][j] = (uint8_t)best;
        }
    }
    return slips[rows][columns];
}

static bool begins(const char *typed, const char *word)
{
    return *typed && strncasecmp(typed, word, strlen(typed)) == 0;
}

void nearest_offer(struct nearest *nearest, const char *word)
{
    size_t slips = count_slips(nearest->typed, word);

    if (begins(nearest->typed, word))
        slips = least(slips, ABBREVIATION_SLIPS);
    if (!nearest->word || slips < nearest->slips) {
        nearest->word = word;
        nearest->slips = slips;
    }
}

bool nearest_is_plausible(const struct nearest *nearest)
{
    return nearest->word &&
           (2 * nearest->slips <= strlen(nearest->typed) || begins(nearest->typed, nearest->word));
}

char *nearest_hint(const struct nearest *nearest, const char *prefix)
{
    return nearest_is_plausible(nearest)
               ? alloc_printf("; did you mean %s%s?", prefix, nearest->word)
               : alloc_string("");
}
