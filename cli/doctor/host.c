#include "cli/doctor/host.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gnu/libc-version.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/control.h"
#include "cli/doctor/findings.h"

#define KFD_DEVICE "/dev/kfd"
#define KFD_NODES "/sys/devices/virtual/kfd/kfd/topology/nodes"
#define MAX_NODES 256
#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define SETTINGS                                                                                   \
    "@(GTRACE_*|HSA_*|ROCR_*|ROCP_*|ROCPROFILER_*|ROCM_PATH|LD_PRELOAD|LD_LIBRARY_PATH)=*"

/* The rest of the first line that starts with `key`, or NULL. */
static char *read_value(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    char line[256];
    char *value = NULL;

    while (file && !value && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, key, strlen(key)) == 0)
            value = alloc_string(line + strlen(key));
    }
    if (file)
        fclose(file);
    return value;
}

void host_describe(void)
{
    char *driver = read_value("/sys/module/amdgpu/version", "");
    char *clock = read_value(CLOCK_SOURCE, "");
    struct utsname system;

    uname(&system);
    findings_add(STATUS_INFO, "versions",
                 "gtrace " PACKAGE_VERSION ", Linux %s, glibc %s, clock source %s%s%s",
                 system.release, gnu_get_libc_version(), clock ? clock : "unknown",
                 driver ? ", amdgpu " : "", driver ? driver : "");
    for (char **variable = environ; *variable; variable++) {
        if (fnmatch(SETTINGS, *variable, FNM_EXTMATCH) == 0)
            findings_add(STATUS_INFO, "environment", "%s", *variable);
    }
    free(clock);
    free(driver);
}

static bool is_listed_in(const struct group *group)
{
    const struct passwd *user = getpwuid(geteuid());

    for (char *const *member = group->gr_mem; user && *member; member++) {
        if (strcmp(*member, user->pw_name) == 0)
            return true;
    }
    return false;
}

/* The error, and what to do about it if a group is the cure. */
static char *explain(const char *path, int error)
{
    struct stat status;

    if (error != EACCES || stat(path, &status) < 0 || !(status.st_mode & S_IWGRP) ||
        group_member(status.st_gid) || status.st_gid == getegid())
        return alloc_printf("%s: %s", path, strerror(error));

    const struct group *group = getgrgid(status.st_gid);

    if (!group)
        return alloc_printf("%s is for the group %u, which you are not in", path, status.st_gid);
    return alloc_printf("%s is for the group %s%s", path, group->gr_name,
                        is_listed_in(group) ? ", which you have joined: log in again"
                                            : ": join it, and log in again");
}

void host_check_service(const char *socket)
{
    struct control control = {.socket = alloc_string(socket ? socket : SERVICE_SOCKET)};
    enum control_result result = control_request(&control, CONTROL_ASK);

    /* A refusal is an answer too: the user has no live run. */
    if (result == CONTROL_DONE || result == CONTROL_REFUSED) {
        findings_add(STATUS_OK, "service", "gtraced answers at %s", control.socket);
    } else {
        char *problem = access(control.socket, W_OK) < 0 ? explain(control.socket, errno)
                                                         : alloc_string(control.problem);

        findings_add(socket ? STATUS_FAIL : STATUS_WARN, "service", "%s%s", problem,
                     socket ? "" : "; gtrace-attach will use a private daemon");
        free(problem);
    }
    control_clear(&control);
}

/* Opens it, since a container may forbid that whatever the mode says. */
static bool can_open(const char *device, enum status otherwise)
{
    int file = open(device, O_RDWR | O_CLOEXEC);
    int error = errno;

    if (file >= 0) {
        close(file);
        return true;
    }

    char *problem = explain(device, error);

    findings_add(otherwise, "devices", "%s%s", problem,
                 error == ENOENT ? "; is amdgpu loaded, and the device passed to any container?"
                                 : "");
    free(problem);
    return false;
}

/* 0 for a CPU, and for a node that does not exist or is hidden from this process. */
static long render_minor_of(int node)
{
    char *path = alloc_printf(KFD_NODES "/%d/properties", node);
    char *value = read_value(path, "drm_render_minor ");
    long minor = value ? strtol(value, NULL, 10) : 0;

    free(value);
    free(path);
    return minor;
}

void host_check_devices(void)
{
    int usable = 0;

    if (!can_open(KFD_DEVICE, STATUS_FAIL))
        return;
    for (int node = 0; node < MAX_NODES; node++) {
        long minor = render_minor_of(node);
        char device[PATH_MAX];

        snprintf(device, sizeof device, "/dev/dri/renderD%ld", minor);
        /* A job may rightly have been given only some of the GPUs. */
        usable += minor > 0 && can_open(device, STATUS_WARN);
    }
    findings_add(usable > 0 ? STATUS_OK : STATUS_FAIL, "devices",
                 KFD_DEVICE " and %d render node%s can be opened", usable, usable == 1 ? "" : "s");
}
