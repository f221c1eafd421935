#include "daemon/ingest/source.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"

static char *copy_globs(const char *globs)
{
    return globs ? or_die(strdup(globs)) : NULL;
}

void source_take_hello(struct source *source, const Gtrace__Hello *hello)
{
    source->clock.uses_tsc = hello->has_start_ticks;
    source->clock.birth = (struct clock_pair){hello->start_ticks, hello->start_ns};
    source->include = copy_globs(hello->include);
    source->exclude = copy_globs(hello->exclude);
    source->no_arguments = hello->no_arguments;
    source->lock_threshold_ns = hello->lock_threshold_ns;
}

void source_free(struct source *source)
{
    free(source->include);
    free(source->exclude);
    free(source->symbols);
    free(source->module_ids);
}
