/* The words of an identifier, in snake case or camel case. */
#ifndef GTRACE_DAEMON_INGEST_WORDS_H
#define GTRACE_DAEMON_INGEST_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* A part of a longer string. */
struct piece {
    const char *start;
    size_t length;
};

/* Takes the next word off a piece that is not empty. An underscore is a word by itself. */
struct piece words_take(struct piece *rest);

/* Whether any word is in `vocabulary`, whose entries are lower case, between spaces. */
bool words_include(struct piece identifier, const char *vocabulary);

/* Whether a cut here would fall within a UTF-8 character. */
static inline bool words_splits_character(const char *at)
{
    return (*at & 0xc0) == 0x80;
}

#endif
