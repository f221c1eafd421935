/* Finds the right word that a wrong one was most likely meant to be. */
#ifndef GTRACE_CLI_NEAREST_H
#define GTRACE_CLI_NEAREST_H

#include <stdbool.h>
#include <stddef.h>

/* Start with only `typed` set, and offer each right word. */
struct nearest {
    const char *typed;
    const char *word; /* the best so far */
    size_t slips;     /* letters added, left out, changed or swapped; letter case is free */
};

/* `word` must outlive the search. */
void nearest_offer(struct nearest *nearest, const char *word);

/* Whether the best word is like enough to be worth naming. */
bool nearest_is_plausible(const struct nearest *nearest);

/* An allocated "; did you mean PREFIXWORD?", or an empty text if no word is plausible. */
char *nearest_hint(const struct nearest *nearest, const char *prefix);

#endif
