#include "shim/session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "shim/chunks.h"
#include "shim/drain.h"
#include "shim/gate.h"
#include "shim/link.h"
#include "shim/locations.h"
#include "shim/names.h"
#include "shim/settings.h"
#include "shim/writer.h"

struct session session;

void session_prepare(void)
{
    if (session.started.ns != 0)
        return;
    session.started = clock_read_pair();
    session.pid = getpid();
    wipe_on_fork(&session, sizeof session);
    settings_load();
}

bool session_is_ours(void)
{
    return session.pid == getpid();
}

/* Only then has the kernel checked that the TSC is steady, and the same on all CPUs. */
static bool kernel_trusts_tsc(void)
{
    char name[8] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    bool trusted = read(fd, name, sizeof name - 1) > 0 && strcmp(name, "tsc\n") == 0;

    close(fd);
    return trusted;
}

static int create_arena_file(size_t size)
{
    struct rlimit limit;

    /* Growing a file past this limit raises SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return -EFBIG;

    int fd = memfd_create("gtrace", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0)
        return -errno;
    if (ftruncate(fd, (off_t)size) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW)) {
        int error = errno;

        close(fd);
        return -error;
    }
    return fd;
}

/* Returns the arena's descriptor, or a negative errno. */
static int map_arena(void)
{
    size_t size = arena_size(session.chunk_count);
    int fd = create_arena_file(size);

    if (fd < 0)
        return fd;

    void *arena = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (arena == MAP_FAILED) {
        int error = errno;

        close(fd);
        return -error;
    }
    /* The daemon knows that the process has ended when no writable mapping is left. */
    madvise(arena, size, MADV_DONTFORK);
    madvise(arena, size, MADV_DONTDUMP);
    session.arena = arena;
    return fd;
}

/* Returns 0 or an errno. */
static int begin(void)
{
    session.uses_tsc = kernel_trusts_tsc();
    session.clock_shift = clock_namespace_shift();
    session.chunk_count = (uint32_t)(settings.buffer_bytes / sizeof(struct arena_chunk));
    if (!writers_open() || !link_allocate())
        return ENOMEM;

    int fd = map_arena();

    if (fd < 0)
        return -fd;
    gate_open();
    locations_open();
    chunks_open();
    names_open();
    link_open(fd);
    session.open = true;
    drain_wake();
    return 0;
}

static void open_once(void)
{
    lock_acquire(&session.opening);
    session_prepare();
    if (!session.open && !session.failure && session_is_ours())
        session.failure = begin();
    lock_release(&session.opening);
}

bool session_ensure(void)
{
    if (session.open || session.failure || self.mode != IN_PROGRAM)
        return session.open;

    struct shield shield = shield_raise();
    sigset_t all;
    sigset_t programs;

    /* Until there is an arena, a signal handler's event could not even be counted. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    set_mode(IN_TRACER);
    open_once();
    set_mode(IN_PROGRAM);
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    shield_lower(shield);
    return session.open;
}

void session_lose(enum loss_subject subject, enum loss_reason reason, uint64_t count)
{
    struct arena_loss *loss = &session.arena->losses[subject][reason];
    uint64_t now = session_stamp();

    if (atomic_load_explicit(&loss->first, memory_order_relaxed) == 0)
        atomic_store_explicit(&loss->first, now, memory_order_relaxed);
    atomic_store_explicit(&loss->last, now, memory_order_relaxed);
    loss->count += count;
}

void session_lose_tentatively(enum loss_reason reason)
{
    session.arena->tentative_loss = reason;
}
