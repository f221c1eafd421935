#include "cli/report.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <unictype.h>
#include <unistr.h>

#include "cli/alloc.h"

static bool is_text(ucs4_t character)
{
    return uc_is_print(character) && !uc_is_property_bidi_control(character);
}

static void put_as_text(const char *text, FILE *out)
{
    const uint8_t *next = (const uint8_t *)text;
    const uint8_t *end = next + strlen(text);

    while (next < end) {
        ucs4_t character;
        int length = u8_mbtoucr(&character, next, (size_t)(end - next));

        if (length > 0 && is_text(character)) {
            fwrite(next, 1, (size_t)length, out);
            next += length;
        } else {
            fprintf(out, "\\x%02x", *next++);
        }
    }
}

/* stderr is shared with the traced command, which may have left it non-blocking. */
static void write_stderr(const char *bytes, size_t size)
{
    struct pollfd writable = {.fd = STDERR_FILENO, .events = POLLOUT};

    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, bytes, size);

        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EAGAIN || poll(&writable, 1, -1) < 0) {
            return;
        }
    }
}

void report(const char *format, ...)
{
    va_list arguments;
    char *message;
    char *line;
    size_t size;
    FILE *out = alloc_check(open_memstream(&line, &size));

    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);

    /* One write, so that the lines of concurrent ranks do not mix. */
    put_as_text(program_invocation_short_name, out);
    fputs(": ", out);
    put_as_text(alloc_check(message), out);
    fputc('\n', out);
    fclose(out);
    write_stderr(line, size);
    free(line);
    free(message);
}

bool report_flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    report("cannot write to standard output: %s", strerror(errno));
    return false;
}
