/* Programs that take away what a tracer relies on: descriptors, paths and its identity. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/apps/unusual/scene.h"

#define FIRST_FREE (STDERR_FILENO + 1)
#define DESCRIPTOR_LIMIT 1024
#define NOTICE_US 30000 /* long enough for a tracer to want to send */

static void plant_in_two_goes(unsigned count)
{
    plant(count / 2);
    usleep(NOTICE_US);
    plant(count - count / 2);
}

static void close_all(unsigned count)
{
    for (int round = 0; round < 4; round++) {
        plant_in_two_goes(count / 4);
        closefrom(FIRST_FREE);
    }
}

static void require_all_open(unsigned unused)
{
    (void)unused;
    for (int fd = FIRST_FREE; fd < DESCRIPTOR_LIMIT; fd++)
        REQUIRE(fcntl(fd, F_GETFD) >= 0);
}

/* Every descriptor becomes one socket, which must be neither read, written nor closed. */
static void reuse_all(unsigned count)
{
    int ends[2];
    char byte = 0;

    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT}) == 0);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    REQUIRE(write(ends[1], &byte, 1) == 1);
    plant(count / 2);
    for (int fd = FIRST_FREE; fd < DESCRIPTOR_LIMIT; fd++)
        REQUIRE(fd == ends[1] || dup2(ends[0], fd) == fd);
    plant_in_two_goes(count / 2);
    join_child(start_child(require_all_open, 0));
    require_all_open(0);
    REQUIRE(read(ends[0], &byte, 1) == 1);
    REQUIRE(read(ends[1], &byte, 1) < 0 && errno == EAGAIN);
}

static void keep_low_numbers(unsigned count)
{
    close(STDIN_FILENO);
    closefrom(FIRST_FREE);
    plant(count);
    REQUIRE(open("/dev/null", O_RDONLY) == STDIN_FILENO);
    REQUIRE(open("/dev/null", O_RDONLY) == FIRST_FREE);
}

static void print_whether_locked(unsigned unused)
{
    struct flock lock = {.l_type = F_WRLCK};

    (void)unused;
    REQUIRE(fcntl(STDERR_FILENO, F_GETLK, &lock) == 0);
    puts(lock.l_type == F_UNLCK ? "unlocked" : "locked");
}

/* Closing any copy of a descriptor gives up the process's locks on its file. */
static void lock_own_log(unsigned count)
{
    REQUIRE(freopen("log", "w", stderr) != NULL);
    REQUIRE(fcntl(STDERR_FILENO, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    run_threads(count, plant_one, NULL);
    join_child(start_child(print_whether_locked, 0));
}

/* The kernel refuses this to a process with threads, and takes a moment to forget a joined one. */
static void enter_user_namespace(unsigned count)
{
    run_threads(count / 2, plant_one, NULL);
    for (int tries = 0; unshare(CLONE_NEWUSER) != 0; tries++) {
        REQUIRE(errno == EINVAL && tries < 1000);
        usleep(1000);
    }
    closefrom(FIRST_FREE);
    plant_in_two_goes(count / 2);
}

static void change_root(unsigned count)
{
    REQUIRE(chroot(".") == 0);
    plant_in_two_goes(count);
}

static void fork_in_new_root(unsigned count)
{
    change_root(count);
    join_child(start_child(plant, count));
}

const struct scene scenes[] = {
    {"close-all", close_all},          {"reuse-all", reuse_all},
    {"low-numbers", keep_low_numbers}, {"locked-log", lock_own_log},
    {"unshare", enter_user_namespace}, {"chroot", change_root},
    {"chroot-fork", fork_in_new_root}, {0},
};
