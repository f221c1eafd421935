#include "daemon/ingest/batch.h"

#include <stdlib.h>

#include "daemon/ingest/accounts.h"
#include "daemon/ingest/details.h"
#include "daemon/ingest/names.h"
#include "daemon/ingest/text.h"
#include "daemon/store/matrix.h"
#include "daemon/store/sql.h"
#include "proto/encoder.h"

enum { COLUMN_ID, COLUMN_START, COLUMN_DURATION, COLUMN_DETAIL, COLUMN_SUBMIT, COLUMN_COUNT };

static struct matrix_table tables[RECORD_KIND_END] = {
    [RECORD_CALL].name = "call_rows",       [RECORD_LOCK].name = "lock_rows",
    [RECORD_STALL].name = "stall_rows",     [RECORD_KERNEL].name = "kernel_rows",
    [RECORD_BARRIER].name = "barrier_rows", [RECORD_COPY].name = "copy_rows",
};

/* One group, with its times as instants. */
struct events {
    struct matrix matrix;
    int64_t first_ns;
    int64_t last_ns;
};

static bool columns_are_sound(const Gtrace__Columns *group, size_t detail_count)
{
    uint32_t highest = 0;

    if (group->n_start == 0 || group->n_duration != group->n_start ||
        group->n_detail != group->n_start ||
        group->n_submit != (record_is_operation(group->kind) ? group->n_start : 0))
        return false;
    for (size_t i = 0; i < group->n_detail; i++)
        highest = group->detail[i] > highest ? group->detail[i] : highest;
    return highest < detail_count;
}

static void cover(struct events *events, int64_t first_ns, int64_t last_ns)
{
    events->first_ns = first_ns < events->first_ns ? first_ns : events->first_ns;
    events->last_ns = last_ns > events->last_ns ? last_ns : events->last_ns;
}

static void set_times(struct events *events, int64_t *row, int64_t start_ns, int64_t end_ns)
{
    row[COLUMN_START] = start_ns;
    row[COLUMN_DURATION] = end_ns > start_ns ? end_ns - start_ns : 0;
    cover(events, start_ns, start_ns + row[COLUMN_DURATION]);
}

static void read_spans(struct events *events, struct source *source, const Gtrace__Columns *group)
{
    uint64_t start = 0;

    for (size_t i = 0; i < group->n_start; i++) {
        int64_t *row = matrix_add_row(&events->matrix);
        uint64_t duration = group->duration[i];

        start += (uint64_t)group->start[i];

        int64_t start_ns = source_stamp(source, start);

        set_times(events, row, start_ns,
                  duration ? source_stamp(source, start + duration - 1) : start_ns);
        row[COLUMN_SUBMIT] = start_ns;
        if (duration == 0)
            matrix_set_null(row, COLUMN_DURATION);
    }
}

static void read_operations(struct events *events, struct source *source,
                            const Gtrace__Columns *group, const struct detail *details)
{
    uint64_t start = 0;
    uint64_t submit = 0;

    for (size_t i = 0; i < group->n_start; i++) {
        int64_t *row = matrix_add_row(&events->matrix);

        start += (uint64_t)group->start[i];
        submit += (uint64_t)group->submit[i];
        row[COLUMN_SUBMIT] = row[COLUMN_START] = source_stamp(source, submit);
        cover(events, row[COLUMN_SUBMIT], row[COLUMN_SUBMIT]);
        if (details[group->detail[i]].record.header.code == OPERATION_DONE) {
            set_times(events, row, source_instant(source, start),
                      source_instant(source, start + group->duration[i] - 1));
        } else {
            matrix_set_null(row, COLUMN_START);
            matrix_set_null(row, COLUMN_DURATION);
        }
    }
}

static void store_events(struct events *events, struct source *source, const Gtrace__Columns *group,
                         const struct detail *details)
{
    bool operations = record_is_operation(group->kind);
    int64_t batch_id = sql_insert(
        SQL("INSERT INTO batch_rows VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?7 - ?9)",
            INT(source->run_id), INT(source->process_id), INT(source->pid),
            INT_IF(!operations, details->record.header.tid), INT(group->kind), INT(group->n_start),
            INT(events->first_ns), INT(events->last_ns), INT(source->run_start_ns)));

    for (size_t i = 0; i < group->n_start; i++) {
        const struct detail *detail = &details[group->detail[i]];
        int64_t *row = matrix_row(&events->matrix, i);

        row[COLUMN_START] -= events->first_ns;
        row[COLUMN_DETAIL] = detail->id;
        row[COLUMN_SUBMIT] -= events->first_ns;
        if (detail->total)
            total_add(detail->total, !matrix_is_null(row, COLUMN_DURATION),
                      (uint64_t)row[COLUMN_DURATION]);
        if (operations)
            source->settled[group->kind - RECORD_KERNEL][detail->record.header.code]++;
    }
    matrix_row(&events->matrix, 0)[COLUMN_ID] = batch_id << BATCH_ROW_BITS;
    matrix_append(&events->matrix, &tables[group->kind]);
}

static void store_thread(const struct source *source, const struct span_record *record)
{
    char *name = text_from_bytes(record->thread.name, sizeof record->thread.name);

    sql_run(SQL("INSERT OR REPLACE INTO thread_rows VALUES (?1, ?2, ?3)", INT(source->process_id),
                INT(record->header.tid), TEXT(name)));
    free(name);
}

static void store_queue(struct source *source, const struct queue_payload *queue,
                        const int64_t *row)
{
    sql_run(SQL("UPDATE queue_rows SET size = ?2, start_ns = ?3, end_ns = ?3 + ?4"
                " WHERE queue_id = ?1",
                INT(names_queue_id(source, queue->queue, queue->gpu)), INT(queue->size),
                INT(row[COLUMN_START]),
                INT_IF(!matrix_is_null(row, COLUMN_DURATION), row[COLUMN_DURATION])));
}

static void store_facts(const struct events *events, struct source *source,
                        const Gtrace__Columns *group, const struct detail *details)
{
    for (size_t i = 0; i < group->n_start; i++) {
        const struct span_record *record = &details[group->detail[i]].record.span;

        if (group->kind == RECORD_THREAD)
            store_thread(source, record);
        else
            store_queue(source, &record->queue, matrix_row(&events->matrix, i));
    }
}

static void store_group(struct source *source, const Gtrace__Columns *group, struct detail *details,
                        size_t detail_count, bool discard)
{
    static int64_t cells[BATCH_MAX_ROWS * (COLUMN_COUNT + 1)];
    struct events events = {{cells, COLUMN_COUNT, 0}, INT64_MAX, INT64_MIN};

    if (record_is_operation(group->kind))
        read_operations(&events, source, group, details);
    else
        read_spans(&events, source, group);
    if (events.last_ns > source->last_seen_ns)
        source->last_seen_ns = events.last_ns;
    source->dirty = true;

    if (!tables[group->kind].name) {
        store_facts(&events, source, group, details);
    } else if (discard) {
        accounts_lose(source, (struct loss){loss_subject_of(group->kind), BECAUSE_DISK_FULL,
                                            group->n_start, events.first_ns, events.last_ns});
    } else {
        details_intern(source, details, detail_count);
        store_events(&events, source, group, details);
    }
}

int batch_store(struct source *source, const Gtrace__Batch *batch, bool discard)
{
    static struct detail details[BATCH_MAX_ROWS];
    size_t first_detail[RECORD_KIND_END + 1] = {0};
    size_t rows = 0;

    if (batch->n_groups > RECORD_KIND_END)
        return -1;
    for (size_t i = 0; i < batch->n_groups; i++) {
        const Gtrace__Columns *group = batch->groups[i];
        int count = details_unpack(source, group, &details[first_detail[i]],
                                   BATCH_MAX_ROWS - first_detail[i]);

        rows += group->n_start;
        if (count < 0 || rows > BATCH_MAX_ROWS || !columns_are_sound(group, (size_t)count))
            return -1;
        first_detail[i + 1] = first_detail[i] + (size_t)count;
    }
    for (size_t i = 0; i < batch->n_groups; i++)
        store_group(source, batch->groups[i], &details[first_detail[i]],
                    first_detail[i + 1] - first_detail[i], discard);
    return (int)rows;
}
