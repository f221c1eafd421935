#include "shim/settings.h"

#include <stdlib.h>
#include <string.h>

#include "proto/environment.h"

struct settings settings;

static bool variable_is(const char *name, const char *wanted)
{
    const char *value = secure_getenv(name);

    return value && strcmp(value, wanted) == 0;
}

/* Programs overwrite their environment to set a title, so values are copied. */
static void copy_variable(char *to, size_t size, const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);

    if (!value || !*value)
        value = fallback;
    memcpy(to, value, strnlen(value, size - 1));
}

static int64_t find_rank(void)
{
    /* Innermost first: torchrun or mpirun may itself be a task of a Slurm step. */
    static const char *const names[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};

    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        const char *value = secure_getenv(names[i]);
        size_t digits = value ? strspn(value, "0123456789") : 0;

        if (digits > 0 && digits < 10 && value[digits] == '\0')
            return strtol(value, NULL, 10);
    }
    return -1;
}

void settings_load(void)
{
    if (settings.locks != LOCKS_UNDECIDED)
        return;
    settings.all_calls = variable_is(ENV_CALLS, "all");
    settings.drop_when_full = variable_is(ENV_ON_FULL, "drop");
    settings.private_daemon = variable_is(ENV_PRIVATE, "1");
    settings.rank = find_rank();
    copy_variable(settings.launch, sizeof settings.launch, ENV_LAUNCH, "");
    copy_variable(settings.socket_path, sizeof settings.socket_path, ENV_SOCKET, SERVICE_SOCKET);
    settings.locks = variable_is(ENV_LOCKS, "all") ? LOCKS_ALL : LOCKS_CONTENDED;
}
