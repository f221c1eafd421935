/*
 * emitter TALLY: makes numbered calls and kernels as its input says, and counts them in the file
 * TALLY, which outlasts any kill. It answers each line of input with "ready".
 *
 *     work N             N numbered calls, and a numbered kernel for every tenth
 *     flood N            N calls that all have the number 0
 *     flow, halt         a second thread starts to work steadily, or stops
 *     hang               leaves a kernel, a barrier, a copy, a call and a lock wait unfinished
 *     calls-until US     calls at full speed, until a SIGKILL after US microseconds
 *     kernels-until US   the same with kernels
 *     segv, abort, _exit, exec, return
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "tests/apps/faults/hang.h"
#include "tests/apps/gpu.h"

#define QUEUE_PACKETS 1024
#define CALLS_PER_KERNEL 10
#define FLOW_BURST 20
#define FLOW_PAUSE_US 1000
#define STATUS_OF_EXIT 3

enum { MAIN_THREAD, FLOW_THREAD, THREADS };

/* An event that has ended must be in the trace; one that has only begun may be. */
struct count {
    _Atomic uint64_t begun;
    _Atomic uint64_t ended;
};

struct tally {
    uint64_t pid;
    uint64_t tid;
    struct count calls;
    struct count kernels;
};

static struct worker {
    struct tally *tally;
    hsa_queue_t *queue;
} workers[THREADS];

static struct machine machine;
static hsa_executable_t executable;
static struct kernel empty;
static pthread_t flow_thread;
static _Atomic bool flowing;

static void call(uint64_t number)
{
    const char *text;

    hsa_status_string((hsa_status_t)number, &text);
}

static void emit_call(const struct worker *worker)
{
    call(++worker->tally->calls.begun);
    worker->tally->calls.ended++;
}

static void emit_kernel(const struct worker *worker)
{
    hsa_kernel_dispatch_packet_t packet = gpu_dispatch_packet(&empty, NULL, GPU_NO_SIGNAL);

    packet.grid_size_x = (uint32_t)++worker->tally->kernels.begun;
    gpu_submit(worker->queue, &packet);
    worker->tally->kernels.ended++;
}

static void work(const struct worker *worker, uint64_t calls)
{
    for (uint64_t i = 1; i <= calls; i++) {
        emit_call(worker);
        if (i % CALLS_PER_KERNEL == 0)
            emit_kernel(worker);
    }
}

static const struct worker *become_worker(int thread)
{
    workers[thread].tally->pid = (uint64_t)getpid();
    workers[thread].tally->tid = (uint64_t)gettid();
    workers[thread].queue = gpu_create_queue(&machine.gpus[0], QUEUE_PACKETS);
    return &workers[thread];
}

static void *flow(void *unused)
{
    const struct worker *worker = become_worker(FLOW_THREAD);

    while (flowing) {
        work(worker, FLOW_BURST);
        usleep(FLOW_PAUSE_US);
    }
    return unused;
}

/* Unlike another process's kill, a timer's can land on any instruction, however few cores. */
static void die_in(uint64_t microseconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec delay = {.it_value.tv_nsec = 1 + 1000 * (long)microseconds};
    timer_t timer;

    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &delay, NULL) != 0)
        err(EXIT_FAILURE, "cannot set a timer");
}

static _Noreturn void end(const char *how)
{
    if (strcmp(how, "segv") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "_exit") == 0)
        _exit(STATUS_OF_EXIT);
    if (strcmp(how, "exec") == 0)
        execlp("true", "true", (char *)NULL);
    errx(EXIT_FAILURE, "cannot %s", how);
}

static void obey(const struct worker *worker, const char *order, uint64_t number)
{
    if (strcmp(order, "work") == 0) {
        work(worker, number);
    } else if (strcmp(order, "flood") == 0) {
        while (number-- > 0)
            call(0);
    } else if (strcmp(order, "flow") == 0) {
        flowing = true;
        pthread_create(&flow_thread, NULL, flow, NULL);
    } else if (strcmp(order, "halt") == 0) {
        flowing = false;
        pthread_join(flow_thread, NULL);
    } else if (strcmp(order, "hang") == 0) {
        hang_everything(&machine, executable);
    } else if (strcmp(order, "calls-until") == 0) {
        for (die_in(number);;)
            emit_call(worker);
    } else if (strcmp(order, "kernels-until") == 0) {
        for (die_in(number);;)
            emit_kernel(worker);
    } else {
        end(order);
    }
}

static void map_tallies(const char *path)
{
    size_t size = THREADS * sizeof(struct tally);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    struct tally *tallies = MAP_FAILED;

    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0)
        tallies = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (tallies == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %s", path);
    close(fd);
    for (int i = 0; i < THREADS; i++)
        workers[i].tally = &tallies[i];
}

int main(int count, char **arguments)
{
    char line[64];

    if (count != 2)
        errx(EXIT_FAILURE, "usage: emitter TALLY");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    map_tallies(arguments[1]);
    gpu_init(&machine);
    executable = gpu_load_kernels(&machine.gpus[0]);
    empty = gpu_find_kernel(&machine.gpus[0], executable, "empty");

    const struct worker *worker = become_worker(MAIN_THREAD);

    while (puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        char *rest = line;
        const char *order = strsep(&rest, " \n");

        if (strcmp(order, "return") == 0)
            break;
        obey(worker, order, rest ? strtoull(rest, NULL, 10) : 0);
    }
    return EXIT_SUCCESS;
}
