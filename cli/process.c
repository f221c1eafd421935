#include "cli/process.h"

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"
#include "cli/layout.h"
#include "cli/report.h"

/* Returns what follows `key` in the first entry of /proc/PID/FILE that has it, allocated: at the
 * start, or with `anywhere` in any place. If there is none errno is 0, unless reading failed. */
static char *search(pid_t pid, const char *file, int separator, const char *key, bool anywhere)
{
    char *path = alloc_printf("/proc/%d/%s", pid, file);
    FILE *in = fopen(path, "re");
    int error = in ? 0 : errno;
    char *entry = NULL;
    char *found = NULL;
    size_t capacity = 0;

    while (in && !found && getdelim(&entry, &capacity, separator, in) > 0) {
        const char *place = strstr(entry, key);

        if (place && (anywhere || place == entry))
            found = alloc_string(place + strlen(key));
    }
    if (in)
        fclose(in);
    free(entry);
    free(path);
    errno = error;
    return found;
}

static bool contains(pid_t pid, const char *file, const char *key, bool anywhere)
{
    char *found = search(pid, file, '\n', key, anywhere);
    bool is_there = found != NULL;
    int error = errno;

    free(found);
    errno = error;
    return is_there;
}

static bool has_shim(pid_t pid)
{
    return contains(pid, "maps", "/" SHIM_FILE_NAME, true);
}

static bool has_ended(pid_t pid)
{
    return contains(pid, "status", "State:\tZ", false) || errno == ENOENT;
}

static pid_t find_traced_child(pid_t parent)
{
    char *parentage = alloc_printf("PPid:\t%d\n", parent);
    DIR *all = opendir("/proc");
    const struct dirent *entry;
    pid_t child = 0;

    while (all && !child && (entry = readdir(all))) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        /* The launcher's other child has the shim if the launcher's own environment does. */
        if (pid > 0 && contains(pid, "status", parentage, false) && has_shim(pid) &&
            !contains(pid, "comm", "signal-witness\n", false))
            child = pid;
    }
    if (all)
        closedir(all);
    free(parentage);
    return child;
}

pid_t process_find_traced(pid_t pid)
{
    pid_t command = contains(pid, "comm", "gtrace-attach\n", false) ? find_traced_child(pid) : 0;

    if (command)
        return command;
    if (has_ended(pid))
        report("there is no process %d", pid);
    else if (has_shim(pid) || errno != 0)
        return pid;
    else
        report("process %d was started without gtrace, which cannot be added to a running "
               "program; start it as: gtrace-attach --paused COMMAND",
               pid);
    return 0;
}

char *process_variable(pid_t pid, const char *variable)
{
    char *key = alloc_printf("%s=", variable);
    char *value = search(pid, "environ", '\0', key, false);

    free(key);
    if (value && *value)
        return value;
    free(value);
    return NULL;
}
