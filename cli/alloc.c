#include "cli/alloc.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *alloc_check(void *memory)
{
    if (!memory)
        errx(EXIT_TOOL_FAILURE, "out of memory");
    return memory;
}

char *alloc_string(const char *text)
{
    return alloc_check(strdup(text));
}

char *alloc_printf(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return alloc_check(text);
}
