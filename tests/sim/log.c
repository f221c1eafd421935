#include "tests/sim/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/sim/topology.h"
#include "tests/sim/util.h"

static int log_fd = -1;

void log_open(const char *directory)
{
    char path[PATH_MAX];

    /* A pid repeats after exec, and across pid namespaces. */
    for (unsigned repeat = 0; directory && log_fd < 0; repeat++) {
        if (repeat == 0)
            snprintf(path, sizeof(path), "%s/%d.tsv", directory, getpid());
        else
            snprintf(path, sizeof(path), "%s/%d.%u.tsv", directory, getpid(), repeat);
        log_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (log_fd < 0 && errno != EEXIST)
            sim_die("SIMGPU_LOG: cannot create %s: %s", path, strerror(errno));
    }
}

void log_close(void)
{
    if (log_fd >= 0)
        close(log_fd);
    log_fd = -1;
}

void log_operation(const struct queue *queue, const struct operation *operation)
{
    char fields[160];

    if (log_fd < 0 || !operation->kind)
        return;
    size_t length = snprintf(
        fields, sizeof(fields), "%s\t0000:%02x:00.0\t%u\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s",
        operation->kind, topology_pci_bus(queue->gpu), queue->id, operation->start_ns,
        operation->end_ns, operation->bytes, operation->internal ? "rocr:" : "");
    size_t name_length = strlen(operation->name);
    struct iovec line[] = {{fields, length}, {(void *)operation->name, name_length}, {"\n", 1}};
    ssize_t written = writev(log_fd, line, 3);
    if (written != (ssize_t)(length + name_length + 1))
        sim_die("SIMGPU_LOG: cannot write: %s", strerror(written < 0 ? errno : ENOSPC));
}
