/*
 * ROCTx annotations for a program that has no ROCTx library:
 *
 *     cc $(pkg-config --cflags gtrace) app.c $(pkg-config --libs gtrace)
 *
 * Under gtrace they are recorded. Otherwise they do nothing, and the program does not need gtrace
 * to be installed. Use this header or ROCm's roctx.h, not both.
 */
#ifndef GTRACE_ROCTX_H
#define GTRACE_ROCTX_H

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t roctx_range_id_t;
typedef uint64_t roctx_thread_id_t;

/* Copies the function's address, or NULL, to `function`. The cache is itself if there is none. */
static inline void gtrace_roctx_find(void **cache, const char *name, void *function)
{
    void *address = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (!address) {
        void *program = dlopen(NULL, RTLD_LAZY);

        address = program ? dlsym(program, name) : NULL;
        if (!address) {
            dlerror();
            address = cache;
        }
        __atomic_store_n(cache, address, __ATOMIC_RELAXED);
    }
    if (address == cache)
        address = NULL;
    memcpy(function, &address, sizeof address);
}

#define GTRACE_ROCTX(result, name, parameters, arguments, otherwise)                               \
    static inline result name parameters                                                           \
    {                                                                                              \
        static void *cache;                                                                        \
        result(*real) parameters;                                                                  \
        gtrace_roctx_find(&cache, #name, &real);                                                   \
        return real ? real arguments : otherwise;                                                  \
    }

#define GTRACE_ROCTX_VOID(name, parameters, arguments)                                             \
    static inline void name parameters                                                             \
    {                                                                                              \
        static void *cache;                                                                        \
        void(*real) parameters;                                                                    \
        gtrace_roctx_find(&cache, #name, &real);                                                   \
        if (real)                                                                                  \
            real arguments;                                                                        \
    }

/* Ranges that nest within a thread. Each returns the level that it opens or closes, from 0. */
GTRACE_ROCTX(int, roctxRangePushA, (const char *name), (name), 0)
GTRACE_ROCTX(int, roctxRangePop, (void), (), 0)

/* Ranges that may overlap, and that any thread may stop. */
GTRACE_ROCTX(roctx_range_id_t, roctxRangeStartA, (const char *name), (name), 0)
GTRACE_ROCTX_VOID(roctxRangeStop, (roctx_range_id_t id), (id))

GTRACE_ROCTX_VOID(roctxMarkA, (const char *name), (name))
GTRACE_ROCTX(int, roctxNameOsThread, (const char *name), (name), 0)

/* For one thread, or with 0 for the whole process. */
GTRACE_ROCTX(int, roctxProfilerPause, (roctx_thread_id_t thread), (thread), 0)
GTRACE_ROCTX(int, roctxProfilerResume, (roctx_thread_id_t thread), (thread), 0)
GTRACE_ROCTX(int, roctxGetThreadId, (roctx_thread_id_t * thread), (thread), -1)

#undef GTRACE_ROCTX
#undef GTRACE_ROCTX_VOID

#define roctxRangePush roctxRangePushA
#define roctxRangeStart roctxRangeStartA
#define roctxMark roctxMarkA

#endif
