#include "tests/sim/topology.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/sim/settings.h"

enum {
    CPU_NODE = 0,
    FIRST_GPU_NODE = 1,
    FIRST_GPU_ID = 41000,
    GPU_CACHE_LEVELS = 2,
    HEAP_SYSTEM = 0,
    HEAP_VISIBLE_VRAM = 1,
};

/* A gfx906. The capability word announces 64-bit doorbells, and neither SVM nor a debugger. */
static const char gpu_model[] = "vendor_id 4098\n"
                                "device_id 26273\n"
                                "gfx_target_version 90006\n"
                                "capability 8192\n"
                                "fw_version 470\n"
                                "sdma_fw_version 145\n"
                                "simd_count 240\n"
                                "simd_per_cu 4\n"
                                "array_count 4\n"
                                "simd_arrays_per_engine 1\n"
                                "cu_per_simd_array 16\n"
                                "max_waves_per_simd 8\n"
                                "wave_front_size 64\n"
                                "lds_size_in_kb 64\n"
                                "max_slots_scratch_cu 32\n"
                                "max_engine_clk_fcompute 1700\n"
                                "num_xcc 1\n"
                                "num_cp_queues 24\n"
                                "num_sdma_engines 2\n"
                                "num_sdma_queues_per_engine 8\n"
                                "mem_banks_count 1\n"
                                "io_links_count 1\n";

uint32_t topology_gpu_id(unsigned gpu)
{
    return FIRST_GPU_ID + gpu;
}

bool topology_find_gpu(uint32_t gpu_id, unsigned *gpu)
{
    *gpu = gpu_id - FIRST_GPU_ID;
    return *gpu < settings_get()->gpu_count;
}

unsigned topology_pci_bus(unsigned gpu)
{
    return 0x03 + 0x10 * gpu;
}

unsigned topology_node_count(void)
{
    return FIRST_GPU_NODE + settings_get()->gpu_count;
}

/* Consumes "DIRECTORY/N/" from the front of *path, if it is there and N is below count. */
static bool enter(const char **path, const char *directory, unsigned count, unsigned *index)
{
    size_t length = strlen(directory);
    char *end;

    if (strncmp(*path, directory, length) != 0 || (*path)[length] != '/')
        return false;
    *index = strtoul(*path + length + 1, &end, 10);
    if (*end != '/' || *index >= count)
        return false;
    *path = end + 1;
    return true;
}

/* Whether path is "DIRECTORY/N/properties" with N below count. */
static bool is_item(const char *path, const char *directory, unsigned count, unsigned *index)
{
    return enter(&path, directory, count, index) && strcmp(path, "properties") == 0;
}

static void print_memory_bank(FILE *out, int heap_type, uint64_t bytes)
{
    fprintf(out, "heap_type %d\nsize_in_bytes %" PRIu64 "\nwidth 64\nmem_clk_max 1000\n", heap_type,
            bytes);
}

static void print_pcie_link(FILE *out, unsigned from_node, unsigned to_node)
{
    fprintf(out, "type 2\nnode_from %u\nnode_to %u\nweight 20\nflags 1\n", from_node, to_node);
}

static bool print_cpu_file(const char *path, FILE *out)
{
    unsigned gpu_count = settings_get()->gpu_count;
    unsigned index;

    if (strcmp(path, "gpu_id") == 0)
        fputs("0\n", out);
    else if (strcmp(path, "properties") == 0)
        fprintf(out, "cpu_cores_count %ld\nmem_banks_count 1\ncaches_count 0\nio_links_count %u\n",
                sysconf(_SC_NPROCESSORS_ONLN), gpu_count);
    else if (is_item(path, "mem_banks", 1, &index))
        print_memory_bank(out, HEAP_SYSTEM, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    else if (is_item(path, "io_links", gpu_count, &index))
        print_pcie_link(out, CPU_NODE, FIRST_GPU_NODE + index);
    else
        return false;
    return true;
}

static bool print_gpu_file(unsigned gpu, const char *path, FILE *out)
{
    uint32_t first_simd = 0x80000000 + 0x1000 * gpu;
    unsigned index;

    if (strcmp(path, "gpu_id") == 0) {
        fprintf(out, "%u\n", topology_gpu_id(gpu));
    } else if (strcmp(path, "properties") == 0) {
        fputs(gpu_model, out);
        fprintf(out, "caches_count %d\nsimd_id_base %u\n", GPU_CACHE_LEVELS, first_simd);
        fprintf(out, "domain 0\nlocation_id %u\n", topology_pci_bus(gpu) << 8);
        fprintf(out, "unique_id %" PRIu64 "\n", UINT64_C(0x5100000000000001) + gpu);
        fprintf(out, "drm_render_minor %u\n", FIRST_RENDER_MINOR + gpu);
    } else if (is_item(path, "mem_banks", 1, &index)) {
        print_memory_bank(out, HEAP_VISIBLE_VRAM, VRAM_BYTES);
    } else if (is_item(path, "caches", GPU_CACHE_LEVELS, &index)) {
        fprintf(out, "processor_id_low %u\nlevel %u\nsize %u\ncache_line_size 64\ntype 9\n",
                first_simd, index + 1, index == 0 ? 16 : 4096);
    } else if (is_item(path, "io_links", 1, &index)) {
        print_pcie_link(out, FIRST_GPU_NODE + gpu, CPU_NODE);
    } else {
        return false;
    }
    return true;
}

bool topology_print_file(const char *path, FILE *out)
{
    unsigned node;

    if (strcmp(path, "generation_id") == 0)
        return fputs("1\n", out) >= 0;
    if (strcmp(path, "system_properties") == 0)
        return fputs("platform_id 0\n", out) >= 0;
    if (!enter(&path, "nodes", topology_node_count(), &node))
        return false;
    if (node == CPU_NODE)
        return print_cpu_file(path, out);
    return print_gpu_file(node - FIRST_GPU_NODE, path, out);
}
