#include "cli/attach/options.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"
#include "cli/report.h"
#include "proto/environment.h"
#include "proto/frame.h"

#define SEE_HELP "; see gtrace-attach --help"

/* What getopt_long returns for a long option: this plus its id. */
#define LONG_OPTION (UCHAR_MAX + 1)

static const struct option_spec {
    const char *name;
    char letter;
    const char *argument; /* a word for the help, or the values to choose from as "a|b" */
    const char *variable;
    const char *help;
} specs[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE", NULL,
                       "add the run to FILE, through a private daemon"},
    [OPTION_SOCKET] = {"socket", 0, "PATH", ENV_SOCKET, "use the gtraced that listens at PATH"},
    [OPTION_NAME] = {"name", 0, "RUN", NULL, "name the run; concurrent launches of a name join"},
    [OPTION_CALLS] = {"calls", 0, "default|all", ENV_CALLS,
                      "all: also store calls that are only counted"},
    [OPTION_LOCKS] = {"locks", 0, "contended|all", ENV_LOCKS,
                      "all: store every lock, trylock and unlock"},
    [OPTION_ON_FULL] = {"on-full", 0, "wait|drop", ENV_ON_FULL,
                        "drop: never wait for the daemon to catch up"},
    [OPTION_HELP] = {"help", 'h', NULL, NULL, "print this help"},
    [OPTION_VERSION] = {"version", 0, NULL, NULL, "print the version"},
};

static void print_help(void)
{
    puts("Usage: gtrace-attach [-o FILE | --socket PATH] [OPTION]... [--] COMMAND [ARGUMENT]...\n"
         "Run COMMAND, and trace the ROCm activity of it and its descendants into SQLite.\n");
    for (const struct option_spec *spec = specs; spec < specs + OPTION_COUNT; spec++) {
        char letter[] = {'-', spec->letter, ',', '\0'};
        char *form = spec->argument ? alloc_printf("%s=%s", spec->name, spec->argument)
                                    : alloc_string(spec->name);

        printf("  %3s --%-20s %s\n", spec->letter ? letter : "", form, spec->help);
        free(form);
    }
    puts("\nIn FILE, %h is the host, %j the job, %p the launcher's pid, %q{VAR} a variable.\n"
         "Without -o or --socket, the run goes to the service at " SERVICE_SOCKET "\n"
         "or, if that is not available, to $XDG_STATE_HOME/gtrace/HOST.db.\n"
         "The exit status is COMMAND's, or 125 if tracing could not be set up.\n"
         "See gtrace-attach(1).");
}

static _Noreturn void exit_after_printing(void)
{
    if (fflush(stdout) == 0)
        exit(EXIT_SUCCESS);
    report("cannot write to standard output: %s", strerror(errno));
    exit(EXIT_TOOL_FAILURE);
}

/* Returns OPTION_COUNT for what is no option. */
static enum option_id identify(int code)
{
    enum option_id id = 0;

    if (code >= LONG_OPTION)
        return (enum option_id)(code - LONG_OPTION);
    while (id < OPTION_COUNT && (code == 0 || specs[id].letter != code))
        id++;
    return id;
}

static void report_bad_option(const char *word)
{
    enum option_id id = identify(optopt);

    if (id != OPTION_COUNT && specs[id].argument)
        report("%s needs a value: %s", word, specs[id].argument);
    else if (id != OPTION_COUNT)
        report("--%s takes no value", specs[id].name);
    else if (optopt)
        report("unknown option -%c" SEE_HELP, optopt);
    else
        report("unknown option %s" SEE_HELP, word);
}

static bool read_arguments(struct options *options, int argc, char **argv)
{
    struct option long_options[OPTION_COUNT + 1] = {0};
    char letters[2 * OPTION_COUNT + 2] = "+"; /* the command's own options are not ours */
    char *next_letter = letters + 1;
    int code;

    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &specs[id];

        long_options[id] = (struct option){
            spec->name, spec->argument ? required_argument : no_argument, NULL, LONG_OPTION + id};
        if (spec->letter)
            *next_letter++ = spec->letter;
        if (spec->letter && spec->argument)
            *next_letter++ = ':';
    }
    opterr = 0;
    while ((code = getopt_long(argc, argv, letters, long_options, NULL)) != -1) {
        enum option_id id = identify(code);

        if (id == OPTION_COUNT) {
            report_bad_option(argv[optind - 1]);
            return false;
        }
        options->values[id] = specs[id].argument ? optarg : "";
    }
    options->command = argv + optind;
    return true;
}

static bool is_choice(const char *value, const char *choices)
{
    for (;;) {
        size_t length = strcspn(choices, "|");

        if (strlen(value) == length && strncmp(value, choices, length) == 0)
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

/* Takes the value from the option's variable if it was not given, and checks it. */
static bool settle_value(const struct option_spec *spec, const char **value)
{
    const char *inherited = spec->variable ? getenv(spec->variable) : NULL;
    bool given = *value != NULL;

    if (!given && inherited && *inherited)
        *value = inherited;
    if (!*value || !spec->argument)
        return true;
    if (**value && (!strchr(spec->argument, '|') || is_choice(*value, spec->argument)))
        return true;
    report("%s%s takes %s, not '%s'", given ? "--" : "", given ? spec->name : spec->variable,
           spec->argument, *value);
    return false;
}

static bool settle(struct options *options)
{
    const char **values = options->values;
    const char *private = getenv(ENV_PRIVATE);

    if (values[OPTION_OUTPUT] && values[OPTION_SOCKET]) {
        report("-o and --socket cannot be used together" SEE_HELP);
        return false;
    }
    options->socket_is_private = !values[OPTION_SOCKET] && private && strcmp(private, "1") == 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!settle_value(&specs[id], &values[id]))
            return false;
    }
    if (values[OPTION_NAME] && strlen(values[OPTION_NAME]) > LABEL_MAX_BYTES) {
        report("--name takes at most %d bytes", LABEL_MAX_BYTES);
        return false;
    }
    if (!options->command[0]) {
        report("no command to run" SEE_HELP);
        return false;
    }
    return true;
}

void options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){0};
    if (!read_arguments(options, argc, argv))
        exit(EXIT_TOOL_FAILURE);
    if (options->values[OPTION_HELP]) {
        print_help();
        exit_after_printing();
    }
    if (options->values[OPTION_VERSION]) {
        puts("gtrace-attach " PACKAGE_VERSION);
        exit_after_printing();
    }
    if (!settle(options))
        exit(EXIT_TOOL_FAILURE);
}

void options_export(const struct options *options)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (specs[id].variable && options->values[id])
            setenv(specs[id].variable, options->values[id], 1);
    }
}
