/* gtrace-attach runs a command with the shim loaded, and records it as one run. */
#include <stdlib.h>

#include "cli/alloc.h"
#include "cli/attach/child.h"
#include "cli/attach/descriptors.h"
#include "cli/attach/inspect.h"
#include "cli/attach/launch.h"
#include "cli/attach/options.h"
#include "cli/attach/preload.h"
#include "cli/attach/program.h"
#include "cli/attach/summary.h"
#include "cli/clock.h"
#include "cli/layout.h"

/* Whatever becomes of the daemon meanwhile, the session sees to it and the command runs on. */
static void await_command(struct session *session, struct child *child)
{
    while (!child->ended) {
        if (session_wait(session, child->signal_fd, CLOCK_NEVER) == SESSION_WOKEN)
            child_attend(child);
    }
}

/* Returns false if the command was not run. */
static bool trace(const struct options *options, const char *program, const char *witness_program,
                  struct child *child)
{
    struct launch launch;
    bool started = false;

    if (launch_begin(&launch, options)) {
        inspect_program(program);
        options_export(options);
        session_export(launch.session);
        started = child_start(child, program, options->command, witness_program);
    }
    if (started) {
        await_command(launch.session, child);
        summary_await(launch.session, child);
    }
    launch_free(&launch);
    return started;
}

int main(int argc, char **argv)
{
    struct options options;
    struct child child;
    char *program;
    char *witness_program;
    bool ran;

    descriptors_fill_stdio();
    child_init(&child);
    options_parse(&options, argc, argv);

    /* What can fail without a daemon comes first, so that a typing mistake leaves no run behind. */
    program = program_find(options.command[0]);
    witness_program = layout_find(LAYOUT_WITNESS);
    ran = witness_program && preload_export() && trace(&options, program, witness_program, &child);
    free(witness_program);
    free(program);
    if (ran)
        child_exit_alike(&child);
    return EXIT_TOOL_FAILURE;
}
