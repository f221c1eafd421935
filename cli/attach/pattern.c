#include "cli/attach/pattern.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/attach/job.h"
#include "cli/paths.h"
#include "cli/report.h"

struct expansion {
    const char *pattern;
    const char *next;
    FILE *out;
    char *host;
    bool has_host;
};

static void put_job(FILE *out)
{
    char *label = job_file_label();

    for (const char *next = label; *next; next++)
        fputc(*next == '/' ? '_' : *next, out);
    free(label);
}

static bool put_variable(struct expansion *expansion)
{
    const char *open = expansion->next;
    const char *close = strchr(open, '}');
    char *variable;
    const char *value;

    if (*open != '{' || !close || close == open + 1) {
        report("cannot expand -o %s: %%q needs a variable's name in braces", expansion->pattern);
        return false;
    }
    variable = alloc_printf("%.*s", (int)(close - open - 1), open + 1);
    value = getenv(variable);
    if (value)
        fputs(value, expansion->out);
    else
        report("cannot expand -o %s: %s is not set", expansion->pattern, variable);
    free(variable);
    expansion->next = close + 1;
    return value != NULL;
}

static bool put_field(struct expansion *expansion)
{
    switch (*expansion->next++) {
    case '%':
        fputc('%', expansion->out);
        return true;
    case 'h':
        fputs(expansion->host, expansion->out);
        expansion->has_host = true;
        return true;
    case 'j':
        put_job(expansion->out);
        return true;
    case 'p':
        fprintf(expansion->out, "%d", getpid());
        return true;
    case 'q':
        return put_variable(expansion);
    default:
        report("cannot expand -o %s: %% must be followed by h, j, p, q{VAR} or %%",
               expansion->pattern);
        return false;
    }
}

/* trace.db becomes trace.HOST.db. */
static char *with_host(const char *path, const char *host)
{
    const char *name = basename(path);
    const char *extension = strrchr(name, '.');

    if (!extension || extension == name)
        extension = strchr(name, '\0');
    return alloc_printf("%.*s.%s%s", (int)(extension - path), path, host, extension);
}

char *pattern_expand(const char *pattern)
{
    char *expanded;
    size_t size;
    struct expansion expansion = {
        .pattern = pattern,
        .next = pattern,
        .out = alloc_check(open_memstream(&expanded, &size)),
        .host = paths_host(),
    };
    bool valid = true;
    char *path = NULL;

    while (valid && *expansion.next) {
        char character = *expansion.next++;

        if (character == '%')
            valid = put_field(&expansion);
        else
            fputc(character, expansion.out);
    }
    fclose(expansion.out);

    if (valid && !*basename(expanded))
        report("cannot use -o %s: '%s' is not the name of a file", pattern, expanded);
    else if (valid && !expansion.has_host && job_spans_hosts())
        path = with_host(expanded, expansion.host);
    else if (valid)
        path = alloc_string(expanded);
    free(expansion.host);
    free(expanded);
    return path;
}
