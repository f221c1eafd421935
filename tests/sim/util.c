#include "tests/sim/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

void sim_die(const char *format, ...)
{
    char message[512];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    dprintf(STDERR_FILENO, "simgpu: %s\n", message);
    /* The runtime's exit handlers would wait for a GPU that has stopped. */
    _exit(EX_SOFTWARE);
}

void *sim_allocated(void *memory)
{
    if (!memory)
        sim_die("out of memory");
    return memory;
}
