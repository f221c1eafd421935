#include "daemon/ingest/demangle.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/demangle.h>

#include "daemon/log.h"

/* The demangler's stack grows with its input, and 230 bytes can expand to 143 MB. */
#define SYMBOL_LIMIT (32 * 1024)
#define NAME_LIMIT (256 * 1024)
#define STACK_BYTES (64 * 1024 * 1024)

struct job {
    const char *symbol;
    bool succeeded;
    jmp_buf too_long;
    size_t length;
    char name[NAME_LIMIT];
};

static void append(const char *piece, size_t length, void *context)
{
    struct job *job = context;

    /* The demangler allocates nothing, so it can be abandoned. */
    if (length > NAME_LIMIT - job->length)
        longjmp(job->too_long, 1);
    memcpy(job->name + job->length, piece, length);
    job->length += length;
}

static void *work(void *context)
{
    struct job *job = context;

    if (setjmp(job->too_long) == 0)
        job->succeeded = cplus_demangle_v3_callback(
            job->symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, job);
    return NULL;
}

char *demangle(const char *symbol)
{
    static struct job job;
    pthread_attr_t attributes;
    pthread_t thread;

    job.symbol = symbol;
    job.succeeded = false;
    job.length = 0;
    if (strncmp(symbol, "_Z", 2) == 0 && strlen(symbol) <= SYMBOL_LIMIT) {
        /* The thread is only a way to get a stack of known size. */
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        if (pthread_create(&thread, &attributes, work, &job) == 0)
            pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
    }
    return or_die(job.succeeded ? strndup(job.name, job.length) : strdup(symbol));
}

char *demangle_shorten(const char *name)
{
    const char *start = name;
    const char *end = NULL;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        if (depth == 0 && (*at == ' ' || *at == ':') && at[1] != '[') {
            start = at + 1;
            end = NULL;
        } else if (strchr("<({[", *at)) {
            if (depth++ == 0 && !end)
                end = at;
        } else if (strchr(">)}]", *at) && depth > 0) {
            depth--;
        }
    }
    if (end == start || *start == '\0')
        return or_die(strdup(name));
    return or_die(end ? strndup(start, (size_t)(end - start)) : strdup(start));
}
