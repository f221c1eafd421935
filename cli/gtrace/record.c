/* gtrace record is another name for gtrace-attach. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/gtrace/subcommands.h"
#include "cli/layout.h"
#include "cli/report.h"

int record_main(int argc, char **argv)
{
    char *launcher = layout_find(LAYOUT_LAUNCHER);

    (void)argc;
    if (launcher) {
        argv[0] = launcher;
        execv(launcher, argv);
        report("cannot run %s: %s", launcher, strerror(errno));
    }
    free(launcher);
    return EXIT_TOOL_FAILURE;
}
