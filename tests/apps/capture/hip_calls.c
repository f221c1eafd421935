/* Scenes of HIP calls with known arguments. KERNELS is the path of kernels.hsaco. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "include/gtrace/roctx.h"
#include "tests/apps/capture/hip.h"
#include "tests/apps/unusual/scene.h"

#define HIP(call) REQUIRE((call) == 0)
#define MIB ((size_t)1 << 20)
#define NON_BLOCKING 1
#define THREADS 6

static void *empty;
static unsigned rounds;

static void load_kernel(void)
{
    void *module;

    HIP(hipModuleLoad(&module, getenv("KERNELS")));
    HIP(hipModuleGetFunction(&empty, module, "empty"));
}

static char *allocate(size_t bytes)
{
    void *address;

    HIP(hipMalloc(&address, bytes));
    return address;
}

static void *create_stream(void)
{
    void *stream;

    HIP(hipStreamCreateWithFlags(&stream, NON_BLOCKING));
    return stream;
}

/* Prints the addresses and errors that it is given. */
static void make_calls(unsigned chatter)
{
    static uint64_t host[1024];
    void *stream = create_stream();
    void *device = allocate(12345);
    void *refused = host;
    int number;

    printf("%p %p %p %d", stream, device, (void *)host, hipMalloc(&refused, (size_t)1 << 50));
    printf(" %d\n", hipStreamCreateWithFlags(&refused, 99));
    REQUIRE(hipGetLastError() != 0);
    load_kernel();
    HIP(hipModuleLaunchKernel(empty, 2, 3, 4, 5, 6, 7, 128, stream, NULL, NULL));
    HIP(hipExtModuleLaunchKernel(empty, 80, 12, 6, 8, 4, 2, 256, stream, NULL, NULL, NULL, NULL,
                                 1));
    HIP(hipStreamSynchronize(stream));
    HIP(hipMemcpy_spt(device, host, 777, HOST_TO_DEVICE));
    HIP(hipMemset(device, -2, 100));
#ifdef HIP_6
    HIP(hipGetDevicePropertiesR0600(host, 1));
#else
    HIP(hipGetDeviceProperties(host, 1));
#endif
    for (unsigned i = 0; i < chatter; i++)
        HIP(hipGetDevice(&number));
    HIP(hipDeviceSynchronize());
    HIP(hipFree(device));
}

static void push_number(size_t number)
{
    char name[24];

    snprintf(name, sizeof name, "%zu", number);
    roctxRangePush(name);
}

/* Each launch and copy has a size that no other has, and is in a range named for it. */
static void *launch_and_copy(void *unused)
{
    static atomic_uint last;
    void *stream = create_stream();
    char *device = allocate(2 * MIB);
    void *host;

    HIP(hipHostMalloc(&host, MIB, 0));
    roctxRangePush("outer");
    for (unsigned i = 0; i < rounds; i++) {
        unsigned size = ++last;

        push_number(size);
        HIP(hipModuleLaunchKernel(empty, size, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
        roctxRangePop();
        size += i % 2 ? MIB / 2 : 0;
        push_number(size);
        if (i % 4 < 2)
            HIP(hipMemcpyAsync(device, host, size, HOST_TO_DEVICE, stream));
        else
            HIP(hipMemcpyAsync(device, device + MIB, size, DEVICE_TO_DEVICE, stream));
        roctxRangePop();
    }
    HIP(hipStreamSynchronize(stream));
    roctxRangePop();
    return unused;
}

static void share_queues(unsigned count)
{
    rounds = count;
    load_kernel();
    run_threads(THREADS, launch_and_copy, NULL);
}

/* HIP picks its kernel by size and alignment. Each range is named for the bytes that it moves. */
static void transfer(unsigned unused)
{
    static const size_t sizes[] = {12, 1000, 1004, 4096, 65540, 3 * MIB};
    char *from = allocate(8 * MIB);
    char *to = allocate(8 * MIB);

    (void)unused;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t offset = 0; offset <= 4; offset++) {
            size_t bytes = sizes[i] + offset % 4;

            push_number(bytes);
            HIP(hipMemcpyAsync(to + offset, from, bytes, DEVICE_TO_DEVICE, NULL));
            HIP(hipMemcpyAsync(to, from + 16, bytes, DEVICE_TO_DEVICE, NULL));
            HIP(hipMemsetAsync(to + offset, 1, bytes, NULL));
            roctxRangePop();
        }
        push_number(sizes[i]);
        HIP(hipMemsetD16(to, 0x102, sizes[i] / 2));
        HIP(hipMemsetD32(to, 0x1020304, sizes[i] / 4));
        HIP(hipMemcpy2DAsync(to, 2 * MIB, from, MIB, sizes[i] / 4, 4, DEVICE_TO_DEVICE, NULL));
        roctxRangePop();
    }
    HIP(hipDeviceSynchronize());
}

static void hold_memory(unsigned unused)
{
    static _Alignas(4096) char registered[7 * MIB];
    void *host;

    (void)unused;
    HIP(hipSetDevice(1));
    HIP(hipFree(allocate(22 * MIB)));
    HIP(hipHostMalloc(&host, 6 * MIB, 0));
    HIP(hipHostFree(host));
    HIP(hipHostRegister(registered, sizeof registered, 0));
    HIP(hipHostUnregister(registered));
}

const struct scene scenes[] = {
    {"calls", make_calls},
    {"threads", share_queues},
    {"transfers", transfer},
    {"memory", hold_memory},
    {NULL, NULL},
};
