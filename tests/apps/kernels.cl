/* The kernels of the plain HSA test programs. */

/* The period of s_memrealtime. */
#define NS_PER_TICK 10

kernel void empty(void)
{
}

/* Lasts duration_ns on real hardware; the simulator does the same for any kernel so named. */
kernel void timed(ulong duration_ns)
{
    ulong start = __builtin_amdgcn_s_memrealtime();

    while (__builtin_amdgcn_s_memrealtime() - start < duration_ns / NS_PER_TICK)
        ;
}

/* Has 4096 bytes of LDS. */
kernel void uses_lds(void)
{
    volatile local uint words[1024];

    words[__builtin_amdgcn_workitem_id_x()] = 1;
}

/* Has 40 vector registers, and 48 scalar ones once rounded up to the allocation granule. */
kernel void uses_registers(void)
{
    __asm__ volatile("" ::: "v39", "s39");
}
