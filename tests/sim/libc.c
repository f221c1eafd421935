/*
 * The libc calls through which ROCm reaches the driver. Everything else passes through.
 *
 * A device descriptor is an ordinary one on /dev/null, where a KFD ioctl or an mmap could never
 * succeed. That identifies the calls to take over without keeping track of close and dup.
 */
#undef _FORTIFY_SOURCE /* it would define open() inline */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tests/sim/kfd.h"
#include "tests/sim/topology.h"
#include "tests/sim/util.h"

#define MAX_FILE_BYTES 4096

/* The definition that ours hides. Found at first use, which may precede any constructor. */
#define NEXT(function) ((__typeof__(&function))find_next(#function, &next_##function))

static void *_Atomic next_open, *_Atomic next_ioctl, *_Atomic next_mmap, *_Atomic next_fopen;
static void *_Atomic next_opendir, *_Atomic next_readdir, *_Atomic next_closedir;

/* A directory whose entries are named 0, 1, ... Callers read one at a time, to its end. */
static _Thread_local struct {
    unsigned count;
    unsigned position;
    struct dirent entry;
} listing;

static void *find_next(const char *name, void *_Atomic *cache)
{
    if (!*cache)
        *cache = dlsym(RTLD_NEXT, name);
    return *cache;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_device(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3);
}

SIM_EXPORT int open(const char *path, int flags, ...)
{
    mode_t mode = 0;

    if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
        va_list args;

        va_start(args, flags);
        mode = va_arg(args, mode_t);
        va_end(args);
    }
    if (strcmp(path, "/dev/kfd") == 0) {
        kfd_open();
        path = "/dev/null";
    } else if (starts_with(path, "/dev/dri/renderD")) {
        path = "/dev/null";
    }
    return NEXT(open)(path, flags, mode);
}

SIM_EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list args;

    va_start(args, request);
    void *argument = va_arg(args, void *);
    va_end(args);
    if (!kfd_owns_request(request) || !is_device(fd))
        return NEXT(ioctl)(fd, request, argument);

    int caller_errno = errno;
    int result = kfd_ioctl(request, argument);
    errno = result < 0 ? -result : caller_errno;
    return result < 0 ? -1 : 0;
}

SIM_EXPORT void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    /* Allocation has mapped the pages already, and the engines need them to stay accessible. */
    if ((flags & MAP_FIXED) && !(flags & MAP_ANONYMOUS) && is_device(fd))
        return address;
    return NEXT(mmap)(address, bytes, protection, flags, fd, offset);
}

SIM_EXPORT FILE *fopen(const char *path, const char *mode)
{
    /* rocminfo refuses to run unless lsmod lists the driver. */
    bool is_module_list = strcmp(path, "/proc/modules") == 0;

    if (!is_module_list && !starts_with(path, TOPOLOGY_ROOT))
        return NEXT(fopen)(path, mode);

    FILE *file = sim_allocated(fmemopen(NULL, MAX_FILE_BYTES, "w+"));
    if (is_module_list) {
        fputs("amdgpu 4096 0 - Live 0x0000000000000000\n", file);
    } else if (!topology_print_file(path + strlen(TOPOLOGY_ROOT), file)) {
        fclose(file);
        errno = ENOENT;
        return NULL;
    }
    rewind(file);
    return file;
}

SIM_EXPORT DIR *opendir(const char *path)
{
    if (strcmp(path, TOPOLOGY_ROOT "nodes") == 0)
        listing.count = topology_node_count();
    else if (strcmp(path, "/sys/module/amdgpu/holders") == 0)
        listing.count = 0;
    else
        return NEXT(opendir)(path);
    listing.position = 0;
    return (DIR *)&listing;
}

SIM_EXPORT struct dirent *readdir(DIR *directory)
{
    if (directory != (DIR *)&listing)
        return NEXT(readdir)(directory);
    if (listing.position == listing.count)
        return NULL;
    listing.entry.d_type = DT_DIR;
    snprintf(listing.entry.d_name, sizeof(listing.entry.d_name), "%u", listing.position++);
    return &listing.entry;
}

SIM_EXPORT int closedir(DIR *directory)
{
    return directory == (DIR *)&listing ? 0 : NEXT(closedir)(directory);
}
