/*
 * calls stored|counted|locks COUNT [THREADS]: each thread makes COUNT cheap calls of one sort.
 * Prints the time per call.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "tests/apps/gpu.h"

#define MAX_THREADS 64

static struct machine machine;
static const char *sort;
static uint64_t count;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *work(void *elapsed)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    hsa_signal_t signal = gpu_create_signal();
    hsa_device_type_t type;
    double start = now();

    if (strcmp(sort, "stored") == 0) {
        for (uint64_t i = 0; i < count; i++)
            hsa_agent_get_info(machine.host.agent, HSA_AGENT_INFO_DEVICE, &type);
    } else if (strcmp(sort, "counted") == 0) {
        for (uint64_t i = 0; i < count; i++)
            hsa_signal_load_relaxed(signal);
    } else {
        for (uint64_t i = 0; i < count; i++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    }
    *(double *)elapsed = now() - start;
    return NULL;
}

int main(int argument_count, char **arguments)
{
    pthread_t threads[MAX_THREADS];
    double elapsed[MAX_THREADS];
    double sum = 0;
    uint64_t thread_count = argument_count > 3 ? gpu_parse_number(arguments[3]) : 1;

    if (argument_count < 3 || thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    sort = arguments[1];
    count = gpu_parse_number(arguments[2]);
    gpu_init(&machine);
    for (uint64_t i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, work, &elapsed[i]);
    for (uint64_t i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        sum += elapsed[i];
    }
    printf("ns_per_call %.2f\n", sum / (double)(thread_count * count));
    return 0;
}
