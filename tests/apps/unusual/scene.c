#include "tests/apps/unusual/scene.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMER_PERIOD_US 100

void require(bool holds, const char *condition, int line)
{
    if (!holds)
        err(EXIT_FAILURE, "line %d: %s does not hold", line, condition);
}

void plant(unsigned count)
{
    const struct timespec long_ago = {-1, 0};
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    REQUIRE(pthread_mutex_trylock(&mutex) == 0);
    for (unsigned i = 0; i < count; i++) {
        errno = EDOM;
        REQUIRE(pthread_mutex_timedlock(&mutex, &long_ago) == ETIMEDOUT && errno == EDOM);
    }
    pthread_mutex_unlock(&mutex);
}

void *plant_one(void *unused)
{
    plant(1);
    return unused;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

void *join_thread(pthread_t thread)
{
    void *result;

    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

void run_threads(unsigned count, void *(*run)(void *), void *argument)
{
    pthread_t threads[count];

    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread(run, argument);
    for (unsigned i = 0; i < count; i++)
        join_thread(threads[i]);
}

pid_t start_child(void (*play)(unsigned), unsigned count)
{
    fflush(stdout);

    pid_t child = fork();

    REQUIRE(child >= 0);
    if (child == 0) {
        play(count);
        fflush(stdout);
        _exit(0);
    }
    return child;
}

void join_child(pid_t child)
{
    int status;

    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void set_timer(void (*handler)(int))
{
    struct timeval period = {0, handler ? TIMER_PERIOD_US : 0};

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler ? handler : SIG_IGN}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

int main(int count, char **arguments)
{
    for (const struct scene *scene = scenes; count > 1 && scene->name; scene++) {
        if (strcmp(scene->name, arguments[1]) == 0) {
            scene->play(count > 2 ? (unsigned)strtoul(arguments[2], NULL, 10) : 0);
            return 0;
        }
    }
    errx(EXIT_FAILURE, "there is no such scene");
}
