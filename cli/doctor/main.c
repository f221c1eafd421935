/* gtrace doctor finds out whether gtrace works on this machine. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/doctor/environment.h"
#include "cli/doctor/findings.h"
#include "cli/doctor/host.h"
#include "cli/doctor/runtime.h"
#include "cli/gtrace/subcommands.h"
#include "cli/report.h"
#include "proto/clock.h"
#include "proto/environment.h"
#include "proto/values.h"

#define DEFAULT_TIMEOUT "30s"

enum { OPTION_JSON, OPTION_RUNTIME, OPTION_SOCKET, OPTION_TIMEOUT, OPTION_HELP, OPTION_COUNT };

static const struct option_spec specs[OPTION_COUNT] = {
    [OPTION_JSON] = {"json", 0, VALUE_SWITCH, NULL, NULL, "print one JSON object"},
    [OPTION_RUNTIME] = {"runtime", 0, VALUE_TEXT, "FILE", NULL,
                        "test this libhsa-runtime64.so, such as PyTorch's"},
    [OPTION_SOCKET] = {"socket", 0, VALUE_TEXT, "PATH", ENV_SOCKET,
                       "check the gtraced at PATH, and not the service"},
    [OPTION_TIMEOUT] = {"timeout", 0, VALUE_PERIOD, "TIME", NULL,
                        "the limit for each part of the test (" DEFAULT_TIMEOUT ")"},
    [OPTION_HELP] = {"help", 'h', VALUE_SWITCH, NULL, NULL, "print this help"},
};

static const struct syntax syntax = {"gtrace doctor", specs, OPTION_COUNT};

static bool print_help(void)
{
    puts("Usage: gtrace doctor [OPTION]...\n"
         "Check the service, the permissions and ROCm, and test gtrace on each GPU.\n");
    arguments_print_help(&syntax);
    puts("\nThe exit status is 1 if a check failed. See gtrace-doctor(1).");
    return report_flush_output();
}

static bool examine(char *const *values)
{
    uint64_t limit_ns = 0;

    value_duration(values[OPTION_TIMEOUT] ? values[OPTION_TIMEOUT] : DEFAULT_TIMEOUT, &limit_ns);
    findings_begin(values[OPTION_JSON] != NULL);
    host_describe();
    host_check_service(values[OPTION_SOCKET]);
    host_check_devices();
    environment_forget_gtrace();
    runtime_check(values[OPTION_RUNTIME], (int64_t)(limit_ns / NS_PER_MS));

    bool passed = findings_end();

    return report_flush_output() && passed;
}

int doctor_main(int argc, char **argv)
{
    char *values[OPTION_COUNT] = {0};
    char **operands = arguments_read(&syntax, argc, argv, values);
    int status = EXIT_USAGE;

    if (operands && values[OPTION_HELP])
        status = print_help() ? EXIT_SUCCESS : EXIT_FAILURE;
    else if (operands && operands[0])
        report("unexpected argument %s; see gtrace doctor --help", operands[0]);
    else if (operands && arguments_settle(&syntax, values))
        status = examine(values) ? EXIT_SUCCESS : EXIT_FAILURE;
    arguments_free(&syntax, values);
    return status;
}
