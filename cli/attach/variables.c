#include "cli/attach/variables.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"
#include "cli/attach/preload.h"
#include "cli/paths.h"
#include "cli/report.h"
#include "proto/clock.h"
#include "proto/environment.h"

#define PRELOAD_VARIABLES 3

/* A shell expands no glob in an assignment. */
#define PLAIN_PUNCTUATION "%*+,-./:=?@[]_"

static void export_options(const struct options *options, enum option_id omitted)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (id != omitted && options_variable(id) && options->values[id])
            setenv(options_variable(id), options->values[id], 1);
    }
}

void variables_export(const struct options *options)
{
    char *epoch =
        alloc_printf("%" PRIu64, clock_ns(CLOCK_BOOTTIME) - (uint64_t)clock_namespace_shift());

    /* The daemon has the name already, and a launcher within the command is not to take it. */
    export_options(options, OPTION_NAME);
    setenv(ENV_EPOCH, epoch, 1);
    free(epoch);
}

static bool needs_quotes(const char *value)
{
    for (const unsigned char *next = (const unsigned char *)value; *next; next++) {
        if (isascii(*next) && !isalnum(*next) && !strchr(PLAIN_PUNCTUATION, *next))
            return true;
    }
    return false;
}

/* Docker's env-files take quotes literally, so there are none unless a shell needs them. */
static void print_assignment(const char *variable, const char *value)
{
    const char *quote = needs_quotes(value) ? "'" : "";

    printf("%s=%s", variable, quote);
    for (; *value; value++) {
        if (*value == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*value);
    }
    puts(quote);
}

static bool print_all(const char *const *variables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!report_is_text(getenv(variables[i]))) {
            report("cannot print %s=%s as a line of text", variables[i], getenv(variables[i]));
            return false;
        }
    }
    for (size_t i = 0; i < count; i++)
        print_assignment(variables[i], getenv(variables[i]));
    return report_flush_output();
}

bool variables_print(const struct options *options)
{
    const char *variables[PRELOAD_VARIABLES + OPTION_COUNT] = {PRELOAD_FOR_LOADER, PRELOAD_FOR_ROCR,
                                                               PRELOAD_DESPITE_ROCPROFILER};
    size_t count = PRELOAD_VARIABLES;
    const char *given = options->values[OPTION_SOCKET];
    char *socket = paths_absolute(given ? given : SERVICE_SOCKET);

    if (!socket)
        return false;
    setenv(ENV_SOCKET, socket, 1);
    free(socket);
    export_options(options, OPTION_SOCKET);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (options_variable(id) && (options->values[id] || id == OPTION_SOCKET))
            variables[count++] = options_variable(id);
    }
    return preload_export() && print_all(variables, count);
}
