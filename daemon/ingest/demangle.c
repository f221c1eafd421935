#include "daemon/ingest/demangle.h"

#include <string.h>

#include "common/demangler.h"
#include "daemon/log.h"

char *demangle(const char *symbol)
{
    return or_die(strdup(demangler_run(symbol, DEMANGLER_SIGNATURE)));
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
