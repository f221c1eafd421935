#include "tests/fuzz/events.h"

#include <string.h>

#include "daemon/store/sql.h"
#include "proto/functions.h"

#define SELECT(began, mark, view)                                                                  \
    "SELECT tid, e." began " - boot_offset_ns, ifnull(duration_ns, -1), " mark " FROM " view       \
    " e JOIN runs USING (run_id)"

#define TEXTS 8

static uint64_t make_location(struct random *random)
{
    uint64_t module = random_below(random, EVENT_MODULES + 1);

    return module << LOCATION_MODULE_SHIFT | random_below(random, 4);
}

static uint32_t pick_gpu_or_none(struct random *random)
{
    return random_below(random, 4) ? random_below(random, EVENT_GPUS) : NO_GPU;
}

/* Each of these fills in a zeroed payload so that the kind's query finds `mark` in it. */

static void fill_call(struct random *random, union record *record, uint32_t mark)
{
    record->header.code = FN_hsa_status_string;
    record->span.call.result = random_below(random, 2);
    record->span.call.arguments[0] = mark;
}

static void fill_lock(struct random *random, union record *record, uint32_t mark)
{
    record->header.code = (uint16_t)random_below(random, LOCK_OPERATION_COUNT);
    record->span.lock.address = mark;
    record->span.lock.holder_tid = random_below(random, 2);
    record->span.lock.location = make_location(random);
    record->span.lock.site = make_location(random);
    record->span.lock.waker_site = make_location(random);
}

static void fill_kernel(struct random *random, union record *record, uint32_t mark)
{
    uint32_t symbol = random_below(random, EVENT_SYMBOLS + 1);

    record->operation.kernel.symbol = symbol < EVENT_SYMBOLS ? symbol : NO_SYMBOL;
    record->operation.kernel.grid[0] = mark;
    record->operation.place.sort = (uint8_t)random_below(random, TRANSFER_SORTS);
    record->operation.place.peer_gpu = (uint16_t)pick_gpu_or_none(random);
}

static void fill_barrier(struct random *random, union record *record, uint32_t mark)
{
    record->operation.place.sort = (uint8_t)random_below(random, BARRIER_KINDS);
    record->operation.place.signal = mark;
}

static void fill_copy(struct random *random, union record *record, uint32_t mark)
{
    record->operation.place.direction = (uint8_t)random_below(random, COPY_UNKNOWN);
    record->operation.place.peer_gpu = NO_GPU;
    record->operation.copy.bytes = mark;
}

static void fill_range(struct random *random, union record *record, uint32_t mark)
{
    record->header.code = (uint16_t)random_below(random, RANGE_SORTS);
    record->span.range = (struct range_payload){random_below(random, TEXTS), mark};
}

static void fill_memory(struct random *random, union record *record, uint32_t mark)
{
    record->header.code = (uint16_t)random_below(random, MEMORY_SORTS);
    record->span.memory.bytes = mark;
    record->span.memory.gpu = pick_gpu_or_none(random);
    record->span.memory.text = random_below(random, TEXTS);
}

static void fill_label(struct random *random, union record *record, uint32_t mark)
{
    record->header.code = (uint16_t)random_below(random, LABEL_SORTS);
    record->span.label = (struct label_payload){mark, random_below(random, TEXTS)};
}

static void fill_text(struct random *random, union record *record, uint32_t mark)
{
    record->span.text = (struct text_payload){1 + random_below(random, TEXTS), sizeof mark};
    record->words[SPAN_WORDS(text_payload)] = mark;
}

static const struct kind {
    enum event_sort sort;
    enum record_kind number;
    uint8_t words;
    void (*fill)(struct random *random, union record *record, uint32_t mark);
    const char *query;
} kinds[] = {
    {THREAD_SPAN, RECORD_CALL, CALL_WORDS(2), fill_call,
     SELECT("start_ns", "json_extract(args, '$.status')", "calls")},
    {THREAD_SPAN, RECORD_OWNER_CALL, CALL_WORDS(3), fill_call, NULL}, /* found among the calls */
    {THREAD_SPAN, RECORD_LOCK, SPAN_WORDS(lock_payload), fill_lock,
     SELECT("start_ns", "address", "locks")},
    {THREAD_SPAN, RECORD_STALL, SPAN_LEAD_WORDS, NULL, SELECT("start_ns", "0", "tracer_stalls")},
    {GPU_OPERATION, RECORD_KERNEL, OPERATION_WORDS(kernel_payload), fill_kernel,
     SELECT("submit_ns", "grid_x", "kernels")},
    {GPU_OPERATION, RECORD_BARRIER, OPERATION_WORDS(barrier_payload), fill_barrier,
     SELECT("submit_ns",
            "(SELECT signal FROM barrier_details WHERE printf('0x%x', signal) = e.signal)",
            "barriers")},
    {GPU_OPERATION, RECORD_COPY, OPERATION_WORDS(copy_payload), fill_copy,
     SELECT("submit_ns", "bytes", "copies") " WHERE kernel_id IS NULL"},
    {INTERVAL, RECORD_RANGE, INTERVAL_WORDS(range_payload), fill_range,
     SELECT("start_ns", "depth", "ranges")},
    {INTERVAL, RECORD_ALLOCATION, INTERVAL_WORDS(memory_payload), fill_memory,
     SELECT("start_ns", "bytes", "allocations")},
    {INTERVAL, RECORD_CODE_OBJECT, INTERVAL_WORDS(memory_payload), fill_memory,
     SELECT("start_ns", "bytes", "code_objects")},
    {FACT, RECORD_LABEL, SPAN_WORDS(label_payload), fill_label, NULL},
    {FACT, RECORD_TEXT, SPAN_WORDS(text_payload) + 1, fill_text, NULL},
    {FACT, RECORD_THREAD, SPAN_WORDS(thread_payload), NULL, NULL},
    {FACT, RECORD_QUEUE, SPAN_WORDS(queue_payload), NULL, NULL},
};

#define KIND_COUNT (sizeof kinds / sizeof *kinds)

static void time_operation(struct random *random, struct operation_record *record, struct row *row)
{
    record->place.gpu = (uint16_t)random_below(random, EVENT_GPUS);
    record->place.queue = 1 + record->place.gpu;
    record->place.range = random_below(random, TEXTS);
    record->submit = (uint64_t)row->began;
    if (row->duration == NO_DURATION) {
        record->header.code = OPERATION_UNFINISHED;
    } else if (random_below(random, 8) == 0) {
        record->header.code = OPERATION_UNTIMED;
        row->duration = NO_DURATION;
    } else {
        record->header.code = OPERATION_DONE;
        record->start = record->submit + random_below(random, 1000);
        record->end = record->start + (uint64_t)row->duration;
    }
}

struct row event_make(struct random *random, enum event_sort sort, uint32_t tid, bool ended,
                      union record *record)
{
    const struct kind *kind;

    do
        kind = &kinds[random_below(random, KIND_COUNT)];
    while (kind->sort != sort);

    struct row row = {.kind = kind->query ? kind->number : 0, .tid = tid};

    if (kind->number == RECORD_OWNER_CALL)
        row.kind = RECORD_CALL;
    row.began = 1 + random_below(random, UINT32_MAX);
    row.duration = (int64_t)random_below(random, UINT64_C(1) << random_below(random, 33));
    if (!ended)
        row.duration = NO_DURATION;
    memset(record, 0, sizeof *record);
    record->header = (struct record_header){(uint8_t)kind->number, kind->words, 0, tid};
    if (kind->fill) {
        /* Half of the payloads repeat, as real ones do. */
        row.mark = 1 + random_below(random, random_below(random, 2) ? 3 : INT32_MAX);
        kind->fill(random, record, (uint32_t)row.mark);
    }
    if (sort == GPU_OPERATION) {
        time_operation(random, &record->operation, &row);
    } else {
        record->span.start = (uint64_t)row.began;
        record->span.end = ended ? (uint64_t)(row.began + row.duration) : 0;
    }
    return row;
}

size_t events_stored(struct row *rows, size_t capacity)
{
    size_t count = 0;

    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        sqlite3_stmt *found = kind->query ? SQL(kind->query, NO_VALUES) : NULL;

        for (; found && sql_next(found); count++) {
            if (count < capacity)
                rows[count] = (struct row){
                    kind->number, sqlite3_column_int64(found, 0), sqlite3_column_int64(found, 1),
                    sqlite3_column_int64(found, 2), sqlite3_column_int64(found, 3)};
        }
    }
    return count;
}
