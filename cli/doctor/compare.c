#include "cli/doctor/compare.h"

#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"

/* ROCr refits a GPU's clock to the host's many times a second, so two conversions of one instant
 * may differ. A duration is hardly affected. */
#define INSTANT_TOLERANCE_NS 100000
#define DURATION_TOLERANCE_NS 5000
#define DURATION_TOLERANCE_PERCENT 1
#define HOST_TOLERANCE_NS 1000000

#define ROWS(label, view)                                                                          \
    "SELECT " label ", state, o.start_ns - boot_offset_ns, o.end_ns - boot_offset_ns FROM " view   \
    " o JOIN gpus USING (gpu_id) JOIN runs USING (run_id) WHERE pci = ?1 ORDER BY submit_ns"

static const struct kind {
    const char *noun;
    const char *query;
} kinds[PROBE_KIND_COUNT] = {
    [PROBE_KERNEL] = {"kernel", ROWS("o.name || ' ' || grid_x", "kernels")},
    [PROBE_BARRIER] = {"barrier", ROWS("kind", "barriers")},
    [PROBE_COPY] = {"copy", ROWS("direction || ' ' || bytes", "copies")},
};

static double us(int64_t ns)
{
    return (double)ns / 1e3;
}

static const char *text_of(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);

    return text ? (const char *)text : "NULL";
}

/* This and the next two return the end of a sentence about the operation, or NULL if it is right.
 */
static char *check_against_runtime(const struct probe_operation *sent, int64_t start_ns,
                                   int64_t end_ns, int64_t *worst_ns)
{
    int64_t duration_ns = sent->end_ns - sent->start_ns;
    int64_t start_error_ns = start_ns - sent->start_ns;
    int64_t end_error_ns = end_ns - sent->end_ns;
    int64_t error_ns = labs(start_error_ns) > labs(end_error_ns) ? start_error_ns : end_error_ns;

    if (sent->end_ns == 0)
        return alloc_string("has times in the trace, but none from the runtime");
    if (labs(error_ns) > INSTANT_TOLERANCE_NS)
        return alloc_printf("is stored %+.1f us from the runtime's time", us(error_ns));
    if (labs(end_error_ns - start_error_ns) >
        DURATION_TOLERANCE_NS + duration_ns * DURATION_TOLERANCE_PERCENT / 100)
        return alloc_printf("lasted %.1f us by the runtime, but %.1f us in the trace",
                            us(duration_ns), us(end_ns - start_ns));
    if (labs(error_ns) > *worst_ns)
        *worst_ns = labs(error_ns);
    return NULL;
}

static char *check_against_host(const struct probe_operation *sent, int64_t start_ns,
                                int64_t end_ns)
{
    if (start_ns < sent->sent_ns - HOST_TOLERANCE_NS)
        return alloc_printf("starts %.1f us before it was sent", us(sent->sent_ns - start_ns));
    if (end_ns > sent->seen_ns + HOST_TOLERANCE_NS)
        return alloc_printf("ends %.1f us after it was seen to be complete",
                            us(end_ns - sent->seen_ns));
    return end_ns < start_ns ? alloc_string("ends before it starts") : NULL;
}

static char *check_row(const struct probe_operation *sent, sqlite3_stmt *row, int64_t *worst_ns)
{
    int64_t start_ns = sqlite3_column_int64(row, 2);
    int64_t end_ns = sqlite3_column_int64(row, 3);
    char *problem = NULL;

    if (strcmp(text_of(row, 0), sent->label) != 0)
        return alloc_printf("is stored as '%s', not '%s'", text_of(row, 0), sent->label);
    if (strcmp(text_of(row, 1), "done") != 0)
        return alloc_printf("is stored as %s", text_of(row, 1));
    if (sent->has_signal)
        problem = check_against_runtime(sent, start_ns, end_ns, worst_ns);
    else if (sent[1].end_ns != 0 && end_ns > sent[1].end_ns + INSTANT_TOLERANCE_NS)
        problem = alloc_printf("ends %.1f us after the runtime's time for the next packet",
                               us(end_ns - sent[1].end_ns));
    return problem ? problem : check_against_host(sent, start_ns, end_ns);
}

static char *check_rows(const struct probe_gpu *gpu, enum probe_kind kind, sqlite3_stmt *rows,
                        struct comparison *comparison)
{
    for (int i = 0; i < gpu->operation_count; i++) {
        const struct probe_operation *sent = &gpu->operations[i];

        if (sent->kind != kind)
            continue;
        comparison->counts[kind]++;

        char *ending = sqlite3_step(rows) == SQLITE_ROW
                           ? check_row(sent, rows, &comparison->worst_ns)
                           : alloc_string("is not in the trace");

        if (ending) {
            char *problem = alloc_printf("%s %d, sent %s a signal, %s", kinds[kind].noun,
                                         comparison->counts[kind],
                                         sent->has_signal ? "with" : "without", ending);

            free(ending);
            return problem;
        }
    }
    if (sqlite3_step(rows) == SQLITE_ROW)
        return alloc_printf("the trace has a %s that was never sent", kinds[kind].noun);
    return NULL;
}

struct comparison compare_with_trace(const struct probe_gpu *gpu, sqlite3 *trace)
{
    struct comparison comparison = {0};

    for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT && !comparison.problem; kind++) {
        sqlite3_stmt *rows;

        if (sqlite3_prepare_v2(trace, kinds[kind].query, -1, &rows, NULL) != SQLITE_OK) {
            comparison.problem = alloc_printf("cannot read the trace: %s", sqlite3_errmsg(trace));
            break;
        }
        sqlite3_bind_text(rows, 1, gpu->pci, -1, SQLITE_STATIC);
        comparison.problem = check_rows(gpu, kind, rows, &comparison);
        sqlite3_finalize(rows);
    }
    return comparison;
}
