#include "shim/interval.h"

#include <errno.h>
#include <stdlib.h>

#include "shim/span.h"

void interval_stamp(struct writer *writer, union record *record, enum record_kind kind,
                    uint16_t code, uint32_t words)
{
    record->header = (struct record_header){kind, (uint8_t)words, code, writer->tid};
    record->span.start = session_stamp();
    record->span.end = 0;
    record->words[words - 1] = ++writer->last_interval;
}

void interval_end(union record *record, uint64_t stamp)
{
    struct writer *writer = span_own_writer(record->header.kind);

    record->span.end = stamp;
    if (writer)
        span_emit(writer, record);
}

void intervals_put_back(struct interval_table *table, uint64_t key, struct interval *interval)
{
    enum thread_mode mode = set_mode(IN_TRACER);

    lock_acquire(&table->lock);

    struct map_entry *entry = map_add(&table->by_key, key);

    if (entry) {
        interval->older = (struct interval *)entry->value;
        entry->value = (uintptr_t)interval;
        interval->before = table->last;
        interval->after = NULL;
        if (table->last)
            table->last->after = interval;
        table->last = interval;
    } else {
        session_lose(loss_subject_of(interval->record.header.kind), BECAUSE_NO_MEMORY, 1);
        free(interval);
    }
    lock_release(&table->lock);
    set_mode(mode);
}

void intervals_begin(struct interval_table *table, uint64_t key, struct writer *writer,
                     const union record *record)
{
    int saved_errno = errno;
    struct interval *interval = malloc(sizeof *interval);

    if (interval) {
        interval->record = *record;
        span_emit(writer, record);
        intervals_put_back(table, key, interval);
    } else {
        session_lose(loss_subject_of(record->header.kind), BECAUSE_NO_MEMORY, 1);
    }
    errno = saved_errno;
}

static void unchain(struct interval_table *table, const struct interval *interval)
{
    if (interval->before)
        interval->before->after = interval->after;
    if (interval->after)
        interval->after->before = interval->before;
    else
        table->last = interval->before;
}

struct interval *intervals_take(struct interval_table *table, uint64_t key)
{
    lock_acquire(&table->lock);

    struct map_entry *entry = map_find(&table->by_key, key);
    struct interval *interval = entry ? (struct interval *)entry->value : NULL;

    if (interval && interval->older)
        entry->value = (uintptr_t)interval->older;
    else if (interval)
        map_remove(&table->by_key, entry);
    if (interval)
        unchain(table, interval);
    lock_release(&table->lock);
    return interval;
}

bool intervals_peek(struct interval_table *table, uint64_t key, union record *record)
{
    lock_acquire(&table->lock);

    const struct map_entry *entry = map_find(&table->by_key, key);

    if (entry)
        *record = ((const struct interval *)entry->value)->record;
    lock_release(&table->lock);
    return entry != NULL;
}

void intervals_clear(struct interval_table *table, bool end)
{
    lock_acquire(&table->lock);

    struct interval *interval = table->last;

    table->last = NULL;
    map_clear(&table->by_key);
    lock_release(&table->lock);
    for (struct interval *before; interval; interval = before) {
        before = interval->before;
        if (end)
            interval_end(&interval->record, session_stamp());
        free(interval);
    }
}
