#include "cli/doctor/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/attach/preload.h"
#include "cli/layout.h"

#define OWN_PREFIX "GTRACE_"

static void forget_shim(const char *variable, const char *separators)
{
    const char *value = getenv(variable);

    if (!value || !strstr(value, SHIM_FILE_NAME))
        return;

    char *entries = alloc_string(value);
    char *kept;
    size_t size;
    FILE *out = alloc_check(open_memstream(&kept, &size));

    for (char *rest = entries, *entry; (entry = strsep(&rest, separators));) {
        if (strcmp(basename(entry), SHIM_FILE_NAME) != 0)
            fprintf(out, "%s%s", ftell(out) > 0 ? " " : "", entry);
    }
    fclose(out);
    setenv(variable, kept, 1);
    free(kept);
    free(entries);
}

void environment_forget_gtrace(void)
{
    size_t count = 0;

    while (environ[count])
        count++;
    /* Backwards, since unsetenv moves up those that follow. */
    while (count-- > 0) {
        const char *entry = environ[count];

        if (entry && strncmp(entry, OWN_PREFIX, strlen(OWN_PREFIX)) == 0) {
            char *name = alloc_check(strndup(entry, strcspn(entry, "=")));

            unsetenv(name);
            free(name);
        }
    }
    forget_shim(PRELOAD_FOR_LOADER, " :");
    forget_shim(PRELOAD_FOR_ROCR, " ");
}
