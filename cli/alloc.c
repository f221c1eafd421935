#include "cli/alloc.h"

#include <err.h>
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

char *alloc_vprintf(const char *format, va_list arguments)
{
    char *text;

    return alloc_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *alloc_printf(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    text = alloc_vprintf(format, arguments);
    va_end(arguments);
    return text;
}
