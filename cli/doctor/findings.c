#include "cli/doctor/findings.h"

#include <err.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/alloc.h"
#include "cli/report.h"

static const char *const status_names[STATUS_COUNT] = {
    [STATUS_INFO] = "info", [STATUS_OK] = "ok",     [STATUS_SKIP] = "skip",
    [STATUS_WARN] = "warn", [STATUS_FAIL] = "fail",
};

static struct {
    int counts[STATUS_COUNT];
    sqlite3 *json; /* SQLite does the encoding; NULL for text */
} findings;

/* Runs a statement made by sqlite3_mprintf, and prints the value that it returns, if any. */
static void execute(char *sql)
{
    sqlite3_stmt *statement;
    int result = sqlite3_prepare_v2(findings.json, alloc_check(sql), -1, &statement, NULL);

    if (result == SQLITE_OK && (result = sqlite3_step(statement)) == SQLITE_ROW)
        puts((const char *)sqlite3_column_text(statement, 0));
    else if (result != SQLITE_DONE)
        errx(EXIT_TOOL_FAILURE, "cannot write JSON: %s", sqlite3_errmsg(findings.json));
    sqlite3_finalize(statement);
    sqlite3_free(sql);
}

void findings_begin(bool as_json)
{
    if (!as_json)
        return;
    sqlite3_open(":memory:", &findings.json);
    execute(sqlite3_mprintf("CREATE TABLE findings (name, status, detail)"));
}

void findings_add(enum status status, const char *check, const char *format, ...)
{
    va_list arguments;
    char *raw;

    va_start(arguments, format);
    raw = alloc_vprintf(format, arguments);
    va_end(arguments);

    char *detail = report_escape(raw);

    findings.counts[status]++;
    if (findings.json) {
        execute(sqlite3_mprintf("INSERT INTO findings VALUES (%Q, %Q, %Q)", check,
                                status_names[status], detail));
    } else {
        printf("%-4s  %-22s  %s\n", status_names[status], check, detail);
        fflush(stdout);
    }
    free(detail);
    free(raw);
}

bool findings_end(void)
{
    const int *counts = findings.counts;
    bool passed = counts[STATUS_FAIL] == 0;
    const char *verdict = passed ? "pass" : "fail";

    if (findings.json) {
        execute(sqlite3_mprintf("SELECT json_object('verdict', %Q, 'checks', json_group_array("
                                "json_object('check', name, 'status', status, 'detail', detail)))"
                                " FROM findings",
                                verdict));
        sqlite3_close(findings.json);
    } else {
        printf("\nVerdict: %s (%d ok, %d skipped, %d with a warning, %d failed)\n", verdict,
               counts[STATUS_OK], counts[STATUS_SKIP], counts[STATUS_WARN], counts[STATUS_FAIL]);
    }
    return passed;
}
