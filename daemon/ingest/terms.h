/* Takes a kernel's name apart into its function and the terms of its template arguments, and
 * guesses what each term is for. The name may be malformed; the time taken is linear. */
#ifndef GTRACE_DAEMON_INGEST_TERMS_H
#define GTRACE_DAEMON_INGEST_TERMS_H

#include <stdbool.h>
#include <stddef.h>

#include "daemon/ingest/words.h"

#define TERMS_MAX 128
#define TERMS_NONE (-1)

enum term_role {
    TERM_OPERATION, /* a functor, or the function that a lambda was written in */
    TERM_ADAPTER,   /* an operation that takes another */
    TERM_DATA_TYPE,
    TERM_CLASS,
    TERM_VALUE,
    TERM_PLUMBING,
};

struct term {
    struct piece name; /* without its scope or its own arguments */
    enum term_role role;
    int parent; /* the term whose argument it is, or TERMS_NONE */
};

struct terms {
    struct piece function;  /* the whole name, if it is not C++ */
    struct piece arguments; /* with their brackets; empty if none, or if still mangled */
    int count;              /* the first so many, in order */
    struct term items[TERMS_MAX];
};

void terms_parse(struct terms *terms, const char *name);

#endif
