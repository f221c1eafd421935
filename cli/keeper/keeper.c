#include "cli/keeper/keeper.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/alloc.h"

/* The lock goes last: from then on, the names are the next keeper's. */
void keeper_remove_files(const char *stem)
{
    static const char *const suffixes[] = {KEEPER_SOCKET_SUFFIX, KEEPER_NOTIFY_SUFFIX,
                                           KEEPER_LOG_SUFFIX, KEEPER_LOCK_SUFFIX};

    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *path = alloc_printf("%s%s", stem, suffixes[i]);

        unlink(path);
        free(path);
    }
}
