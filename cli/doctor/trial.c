#include "cli/doctor/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/doctor/supervise.h"
#include "cli/layout.h"
#include "cli/report.h"

#define OUTPUT_QUOTED_BYTES 600
#define BUSY_TIMEOUT_MS 10000
#define MAX_WORDS 16

struct files {
    char results[PATH_MAX];
    char output[PATH_MAX];
    char trace[PATH_MAX];
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void trial_free(struct trial *trial)
{
    sqlite3_close(trial->trace);
    if (trial->results)
        munmap(trial->results, sizeof *trial->results);
    if (trial->folder)
        nftw(trial->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(trial->folder);
    free(trial->mishap);
}

static _Noreturn void give_up(struct trial *trial, const char *action, const char *path, int error)
{
    report("cannot %s %s: %s", action, path, strerror(error));
    trial_free(trial);
    exit(EXIT_TOOL_FAILURE);
}

static void make_files(struct trial *trial, struct files *files)
{
    const char *given = getenv("TMPDIR");
    /* The launcher would expand a % in the database's name. */
    const char *parent = given && *given == '/' && !strchr(given, '%') ? given : "/tmp";
    char folder[PATH_MAX - NAME_MAX];

    snprintf(folder, sizeof folder, "%s/gtrace-doctor-XXXXXX", parent);
    if (!mkdtemp(folder))
        give_up(trial, "make a folder in", parent, errno);
    trial->folder = alloc_string(folder);
    snprintf(files->results, sizeof files->results, "%s/results", folder);
    snprintf(files->output, sizeof files->output, "%s/output", folder);
    snprintf(files->trace, sizeof files->trace, "%s/trace.db", folder);

    int file = open(files->results, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    /* Allocated now, since a full disk would otherwise be a SIGBUS. */
    int error = file < 0 ? errno : posix_fallocate(file, 0, sizeof *trial->results);

    if (error)
        give_up(trial, "write", files->results, error);

    void *results = mmap(NULL, sizeof *trial->results, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

    if (results == MAP_FAILED)
        give_up(trial, "map", files->results, errno);
    trial->results = results;
    close(file);
}

static char *find_part(struct trial *trial, enum layout_part part)
{
    char *path = layout_find(part);

    if (!path) {
        trial_free(trial);
        exit(EXIT_TOOL_FAILURE);
    }
    return path;
}

static void instruct_probe(struct trial *trial, const struct trial_plan *plan)
{
    struct probe_results *results = trial->results;

    results->exercises = plan->exercises;
    snprintf(results->runtime, sizeof results->runtime, "%s", plan->runtime ? plan->runtime : "");
    if (!plan->queues) {
        char *reader = find_part(trial, LAYOUT_TABLE_READER);

        snprintf(results->table_reader, sizeof results->table_reader, "%s", reader);
        free(reader);
    }
}

static void build_command(struct trial *trial, const struct trial_plan *plan,
                          const struct files *files, char *words[MAX_WORDS])
{
    if (plan->queues) {
        *words++ = find_part(trial, LAYOUT_LAUNCHER);
        *words++ = alloc_printf("--output=%s", files->trace);
        *words++ = alloc_printf("--queues=%s", plan->queues);
    }
    if (plan->withheld) {
        const char *value = getenv(plan->withheld);

        *words++ = alloc_string("/usr/bin/env");
        *words++ = value ? alloc_printf("%s=%s", plan->withheld, value)
                         : alloc_printf("--unset=%s", plan->withheld);
    }
    *words++ = find_part(trial, LAYOUT_PROBE);
    *words++ = alloc_string(files->results);
    *words = NULL;
}

/* The beginning of what the command printed, as one line. */
static char *quote_output(const char *path)
{
    char text[OUTPUT_QUOTED_BYTES + 1];
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, OUTPUT_QUOTED_BYTES, file) : 0;

    if (file)
        fclose(file);
    while (length > 0 && text[length - 1] == '\n')
        length--;
    text[length] = '\0';
    for (char *newline = text; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    return length > 0 ? alloc_printf("; the output was: %s", text) : alloc_string("");
}

static char *describe_mishap(const struct probe_results *results, const struct ending *ending,
                             const char *output_path)
{
    const char *step = *results->step ? results->step : "its start";
    char *output = quote_output(output_path);
    char *mishap = NULL;

    if (ending->timed_out)
        mishap = alloc_printf("the test ran out of time in %s", step);
    else if (WIFSIGNALED(ending->status))
        mishap = alloc_printf("the test died in %s (%s)%s", step,
                              strsignal(WTERMSIG(ending->status)), output);
    else if (*results->failure)
        mishap = alloc_string(results->failure);
    else if (ending->status != 0)
        mishap = alloc_printf("the test ended in %s with status %d%s", step,
                              WEXITSTATUS(ending->status), output);
    free(output);
    return mishap;
}

void trial_run(struct trial *trial, const struct trial_plan *plan)
{
    struct files files;
    char *words[MAX_WORDS];
    struct ending ending;

    *trial = (struct trial){0};
    make_files(trial, &files);
    instruct_probe(trial, plan);
    build_command(trial, plan, &files, words);

    int error = -supervise(words, files.output, plan->limit_ms, &ending);

    trial->mishap = error ? alloc_printf("cannot run %s: %s", words[0], strerror(error))
                          : describe_mishap(trial->results, &ending, files.output);
    for (char **word = words; *word; word++)
        free(*word);
    if (ending.interruption) {
        trial_free(trial);
        raise(ending.interruption);
        exit(EXIT_FAILURE);
    }
    /* If this fails then so does every query, which says why. */
    if (plan->queues) {
        sqlite3_open_v2(files.trace, &trial->trace, SQLITE_OPEN_READONLY, NULL);
        sqlite3_busy_timeout(trial->trace, BUSY_TIMEOUT_MS);
    }
}
