#include "cli/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/alloc.h"
#include "cli/gtrace/json.h"
#include "cli/report.h"

static const char *const status_names[STATUS_COUNT] = {
    [STATUS_INFO] = "info", [STATUS_OK] = "ok",     [STATUS_SKIP] = "skip",
    [STATUS_WARN] = "warn", [STATUS_FAIL] = "fail",
};

static struct {
    int counts[STATUS_COUNT];
    bool json;
} findings;

void findings_begin(bool as_json)
{
    findings.json = as_json;
    if (as_json)
        json_execute("CREATE TABLE findings (name, status, detail)");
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
        json_execute("INSERT INTO findings VALUES (%Q, %Q, %Q)", check, status_names[status],
                     detail);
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
        json_execute("SELECT json_object('verdict', %Q, 'checks', json_group_array("
                     "json_object('check', name, 'status', status, 'detail', detail)))"
                     " FROM findings",
                     verdict);
    } else {
        printf("\nVerdict: %s (%d ok, %d skipped, %d with a warning, %d failed)\n", verdict,
               counts[STATUS_OK], counts[STATUS_SKIP], counts[STATUS_WARN], counts[STATUS_FAIL]);
    }
    return passed;
}
