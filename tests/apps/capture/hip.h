/* The part of HIP that these programs use. Declaring it here spares them the HIP compiler. */
#ifndef GTRACE_TESTS_APPS_CAPTURE_HIP_H
#define GTRACE_TESTS_APPS_CAPTURE_HIP_H

#include <stddef.h>
#include <stdint.h>

enum hip_copy { HOST_TO_DEVICE = 1, DEVICE_TO_HOST, DEVICE_TO_DEVICE };

int hipSetDevice(int device);
int hipGetDevice(int *device);
int hipGetLastError(void);
int hipDeviceSynchronize(void);
int hipGetDeviceProperties(void *properties, int device);
int hipGetDevicePropertiesR0600(void *properties, int device);

int hipMalloc(void **address, size_t bytes);
int hipFree(void *address);
int hipHostMalloc(void **address, size_t bytes, unsigned flags);
int hipHostFree(void *address);
int hipHostRegister(void *address, size_t bytes, unsigned flags);
int hipHostUnregister(void *address);

int hipMemcpy_spt(void *to, const void *from, size_t bytes, enum hip_copy kind);
int hipMemcpyAsync(void *to, const void *from, size_t bytes, enum hip_copy kind, void *stream);
int hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height, enum hip_copy kind, void *stream);
int hipMemset(void *to, int value, size_t bytes);
int hipMemsetAsync(void *to, int value, size_t bytes, void *stream);
int hipMemsetD16(void *to, unsigned short value, size_t count);
int hipMemsetD32(void *to, int value, size_t count);

int hipStreamCreateWithFlags(void **stream, unsigned flags);
int hipStreamSynchronize(void *stream);

int hipModuleLoad(void **module, const char *path);
int hipModuleGetFunction(void **function, void *module, const char *name);
int hipModuleLaunchKernel(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                          unsigned threads_x, unsigned threads_y, unsigned threads_z,
                          unsigned lds_bytes, void *stream, void **arguments, void **extra);
int hipExtModuleLaunchKernel(
    void *function, uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, uint32_t threads_x,
    uint32_t threads_y, uint32_t threads_z, size_t lds_bytes, void *stream, void **arguments,
    void **extra, void *start, void *stop,
    uint32_t flags) __asm__("_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_"
                            "tPPvS4_P11ihipEvent_tS6_j");

#endif
