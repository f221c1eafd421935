/* A stand-in for a ROCTx library. It prints its calls, and returns numbers that gtrace would not.
 */
#include <inttypes.h>
#include <stdio.h>

#define API(result, name, ...)                                                                     \
    __attribute__((visibility("default"))) result name(__VA_ARGS__);                               \
    result name(__VA_ARGS__)

API(int, roctxRangePushA, const char *name)
{
    printf("push %s\n", name);
    return 70;
}

API(int, roctxRangePop, void)
{
    puts("pop");
    return 71;
}

/* Ids start at 0, as they do in some of AMD's libraries. */
API(uint64_t, roctxRangeStartA, const char *name)
{
    static uint64_t next;

    printf("start %s\n", name);
    return next++;
}

API(void, roctxRangeStop, uint64_t id)
{
    printf("stop %" PRIu64 "\n", id);
}

API(void, roctxMarkA, const char *name)
{
    printf("mark %s\n", name);
}
