/* ROCTx's ranges and marks: passed on to a real library, or else played by these alone. */
#include <stdlib.h>

#include "shim/interval.h"
#include "shim/roctx/real.h"
#include "shim/settings.h"
#include "shim/span.h"
#include "shim/text.h"

#define RANGE_WORDS INTERVAL_WORDS(range_payload)

EXPORT void roctxMarkA(const char *name);
EXPORT int roctxRangePushA(const char *name);
EXPORT int roctxRangePop(void);
EXPORT uint64_t roctxRangeStartA(const char *name);
EXPORT void roctxRangeStop(uint64_t id);

static struct {
    alignas(4096) struct interval_table table; /* by id plus one */
} started;

static _Atomic uint64_t last_id;

/* Returns NULL if the range is not to be recorded. */
static struct writer *stamp(union record *record, enum range_sort sort, const char *name)
{
    settings_load();

    struct writer *writer = settings_trace(FAMILY_ROCTX) ? span_writer(RECORD_RANGE) : NULL;

    if (writer) {
        record->span.range = (struct range_payload){text_number(writer, name),
                                                    sort == RANGE_STARTED ? 0 : self.range_depth};
        interval_stamp(writer, record, RECORD_RANGE, sort, RANGE_WORDS);
    }
    return writer;
}

void roctxMarkA(const char *name)
{
    FIND_REAL(roctxMarkA);
    union record record;
    struct writer *writer = stamp(&record, RANGE_MARK, name);

    if (writer) {
        record.span.end = record.span.start;
        span_emit(writer, &record);
    }
    if (real)
        real(name);
}

int roctxRangePushA(const char *name)
{
    FIND_REAL(roctxRangePushA);
    union record record;
    struct writer *writer = stamp(&record, RANGE_PUSHED, name);
    uint32_t depth = self.range_depth++;

    if (writer && depth < RANGE_STACK_DEPTH) {
        writer->ranges[depth] = (struct pushed_range){
            record.span.start, record.words[RANGE_WORDS - 1], record.span.range.text};
        span_emit(writer, &record);
    } else if (writer) {
        session_lose(LOST_RANGES, BECAUSE_TOO_DEEP, 1);
    }
    if (self.writer->stream)
        self.writer->context.range = writer ? record.span.range.text : NO_TEXT;
    return real ? real(name) : (int)depth;
}

static void pop(struct writer *writer, uint32_t depth)
{
    writer->context.range =
        depth > 0 && depth <= RANGE_STACK_DEPTH ? writer->ranges[depth - 1].text : NO_TEXT;
    if (depth >= RANGE_STACK_DEPTH || writer->ranges[depth].serial == 0)
        return;

    struct pushed_range range = writer->ranges[depth];
    union record record;

    writer->ranges[depth] = (struct pushed_range){0};
    record.header = (struct record_header){RECORD_RANGE, RANGE_WORDS, RANGE_PUSHED, writer->tid};
    record.span.start = range.start;
    record.span.range = (struct range_payload){range.text, depth};
    record.words[RANGE_WORDS - 1] = range.serial;
    interval_end(&record, session_stamp());
}

int roctxRangePop(void)
{
    FIND_REAL(roctxRangePop);
    int level = (int)self.range_depth - 1;

    if (level >= 0) {
        self.range_depth--;
        if (self.writer->stream)
            pop(self.writer, self.range_depth);
    }
    return real ? real() : level;
}

/* Under the lock, or a range that another thread has just stopped might be the one to stay. */
static void publish_latest(void)
{
    lock_acquire(&started.table.lock);
    session.range = started.table.last ? started.table.last->record.span.range.text : NO_TEXT;
    lock_release(&started.table.lock);
}

uint64_t roctxRangeStartA(const char *name)
{
    FIND_REAL(roctxRangeStartA);
    uint64_t id = real ? real(name) : ++last_id;
    union record record;
    struct writer *writer = stamp(&record, RANGE_STARTED, name);

    if (writer && id != UINT64_MAX) {
        if (started.table.by_key.capacity == 0)
            wipe_on_fork(&started, sizeof started);
        intervals_begin(&started.table, id + 1, writer, &record);
        publish_latest();
    }
    return id;
}

void roctxRangeStop(uint64_t id)
{
    FIND_REAL(roctxRangeStop);
    struct interval *range = session.open ? intervals_take(&started.table, id + 1) : NULL;

    if (range) {
        interval_end(&range->record, session_stamp());
        publish_latest();
        free(range);
    }
    if (real)
        real(id);
}
