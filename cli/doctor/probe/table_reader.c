#include "cli/doctor/probe/table_reader.h"

#include "shim/hsa/layout.h"

#define UNUSED __attribute__((unused))

struct probe_tables table_reader_tables;

static struct probe_table describe(const struct api_table *table)
{
    return (struct probe_table){table->version.major, table->version.step,
                                (table->version.bytes - sizeof *table) / sizeof *table->slots};
}

bool OnLoad(const struct root_table *root, UNUSED uint64_t version, UNUSED uint64_t failure_count,
            UNUSED const char *const *failures)
{
    table_reader_tables = (struct probe_tables){
        .core = describe(root->core),
        .amd = describe(root->amd),
        .are_known = layout_of_amd_is_known(root->amd),
        .are_newer = layout_of_amd_is_newer(root->amd),
    };
    return true;
}
