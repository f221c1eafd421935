/* A program is a table of scenes, run as PROGRAM SCENE [COUNT]. Any failure ends it. */
#ifndef GTRACE_TESTS_APPS_UNUSUAL_SCENE_H
#define GTRACE_TESTS_APPS_UNUSUAL_SCENE_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

struct scene {
    const char *name;
    void (*play)(unsigned count);
};

/* Each program defines this, and ends it with an empty entry. */
extern const struct scene scenes[];

#define REQUIRE(condition) require((condition), #condition, __LINE__)
void require(bool holds, const char *condition, int line);

/* Makes events that need no GPU: each is a pthread_mutex_timedlock that times out at once. */
void plant(unsigned count);

/* A thread function that plants one event. */
void *plant_one(void *unused);

pthread_t start_thread(void *(*run)(void *), void *argument);
void *join_thread(pthread_t thread);

/* Runs `count` threads side by side, and waits for them. */
void run_threads(unsigned count, void *(*run)(void *), void *argument);

/* The child runs `play` and exits. */
pid_t start_child(void (*play)(unsigned), unsigned count);

/* The child must have exited with 0. */
void join_child(pid_t child);

/* Calls `handler` 10,000 times a second, without restarting system calls; NULL stops that. */
void set_timer(void (*handler)(int));

#endif
