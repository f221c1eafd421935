#include "proto/encoder.h"

#include <string.h>

/* Through a pointer, since a text runs on past the end of union record. */
static inline const uint64_t *words_of(const union record *record)
{
    return (const uint64_t *)record;
}

static inline bool same_detail(const union record *a, const union record *b, uint32_t lead,
                               size_t payload_words)
{
    uint64_t difference = 0;

    if (a->words[0] != b->words[0])
        return false;
    for (size_t i = lead; i < lead + payload_words; i++)
        difference |= words_of(a)[i] ^ words_of(b)[i];
    return difference == 0;
}

/* Returns the number of the record's detail in the group, adding it if it is new. */
static inline uint32_t intern_detail(struct encoder *encoder, Gtrace__Columns *group,
                                     uint32_t *detail_count, const union record *record,
                                     uint32_t lead, uint32_t tail)
{
    size_t payload_words = record->header.words - lead - tail;
    uint64_t hash = detail_hash(record->words[0], words_of(record) + lead, payload_words);
    uint16_t *seen = &encoder->seen[hash % (sizeof encoder->seen / sizeof *encoder->seen)];

    /* `seen` is never cleared: an entry left from another group fails one of these tests. */
    if (*seen < *detail_count &&
        same_detail(record, encoder->first_with[*seen], lead, payload_words))
        return *seen;

    *seen = (uint16_t)(*detail_count)++;
    encoder->first_with[*seen] = record;
    group->details[group->n_details] = record->words[0];
    memcpy(&group->details[group->n_details + 1], words_of(record) + lead,
           payload_words * sizeof(uint64_t));
    group->n_details += 1 + payload_words;
    return *seen;
}

static void fill_group(struct encoder *encoder, Gtrace__Columns *group, size_t count)
{
    uint32_t kind = group->kind;
    uint32_t lead = record_lead_words(kind);
    uint32_t tail = record_tail_words(kind);
    bool has_serial = record_has_serial(kind);
    bool operations = record_is_operation(kind);
    uint64_t previous_start = 0;
    uint64_t previous_submit = 0;
    uint64_t previous_serial = 0;
    uint32_t detail_count = 0;
    size_t row = 0;

    for (size_t i = 0; i < count; i++) {
        const union record *record = encoder->records[i];

        if (record->header.kind != kind)
            continue;

        uint64_t start = record->span.start;
        uint64_t end = record->span.end;

        group->start[row] = (int64_t)(start - previous_start);
        previous_start = start;
        /* Unfenced reads of the TSC can come out a few ticks backwards. */
        group->duration[row] = end == 0 ? 0 : end < start ? 1 : end - start + 1;
        if (operations) {
            group->submit[row] = (int64_t)(record->operation.submit - previous_submit);
            previous_submit = record->operation.submit;
        }
        if (has_serial) {
            uint64_t serial =
                operations ? record->operation.call : record->words[record->header.words - 1];

            group->serial[row] = (int64_t)(serial - previous_serial);
            previous_serial = serial;
        }
        group->detail[row++] = intern_detail(encoder, group, &detail_count, record, lead, tail);
    }
    group->n_start = group->n_duration = group->n_detail = row;
    group->n_submit = operations ? row : 0;
    group->n_serial = has_serial ? row : 0;
}

void encoder_group(struct encoder *encoder, size_t count)
{
    uint32_t kinds = 0;
    size_t rows = 0;
    size_t detail_words = 0;

    for (size_t i = 0; i < count; i++)
        kinds |= 1U << encoder->records[i]->header.kind;

    gtrace__batch__init(&encoder->batch);
    encoder->batch.groups = encoder->group_list;
    for (uint32_t kind = 0; kind < RECORD_KIND_END; kind++) {
        Gtrace__Columns *group = &encoder->groups[kind];

        if (!(kinds >> kind & 1))
            continue;
        gtrace__columns__init(group);
        group->kind = kind;
        group->start = &encoder->start[rows];
        group->duration = &encoder->duration[rows];
        group->submit = &encoder->submit[rows];
        group->serial = &encoder->serial[rows];
        group->detail = &encoder->detail[rows];
        group->details = &encoder->details[detail_words];
        fill_group(encoder, group, count);
        rows += group->n_start;
        detail_words += group->n_details;
        encoder->group_list[encoder->batch.n_groups++] = group;
    }
}

int encoder_read(struct encoder *encoder, const struct reader *reader, uint32_t stream,
                 struct cursor *cursor)
{
    uint64_t from = cursor->position;
    int count = reader_next(reader, stream, cursor, encoder->records, BATCH_MAX_ROWS);

    if (count > 0) {
        encoder_group(encoder, (size_t)count);
        encoder->batch.stream = stream;
        encoder->batch.from = from;
        encoder->batch.to = cursor->position;
    }
    return count;
}
