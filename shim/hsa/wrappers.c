#include "shim/hsa/wrappers.h"

#include <hsa/hsa_ext_finalize.h>

#include "shim/settings.h"
#include "shim/span.h"

void *hsa_real[HSA_FUNCTION_COUNT];
void *hsa_next[HSA_FUNCTION_COUNT];

/* How the types of proto/functions.h are passed. A handle travels as its one member would. */
#define TYPE_VOID void
#define TYPE_BOOL bool
#define TYPE_U16 uint16_t
#define TYPE_U32 uint32_t
#define TYPE_I32 int32_t
#define TYPE_U64 uint64_t
#define TYPE_I64 int64_t
#define TYPE_PTR uintptr_t
#define TYPE_HANDLE uint64_t
#define TYPE_OUT uint64_t *
#define TYPE_DIRECTIVES hsa_ext_control_directives_t

/* What is recorded of each before the call, */
#define BEFORE_VOID(name) 0
#define BEFORE_BOOL(name) name
#define BEFORE_U16(name) name
#define BEFORE_U32(name) name
#define BEFORE_I32(name) (uint64_t)(int64_t) name
#define BEFORE_U64(name) name
#define BEFORE_I64(name) (uint64_t) name
#define BEFORE_PTR(name) name
#define BEFORE_HANDLE(name) name
#define BEFORE_OUT(name) 0
#define BEFORE_DIRECTIVES(name) 0

/* and after it has succeeded. */
#define AFTER_VOID(name)
#define AFTER_BOOL(name)
#define AFTER_U16(name)
#define AFTER_U32(name)
#define AFTER_I32(name)
#define AFTER_U64(name)
#define AFTER_I64(name)
#define AFTER_PTR(name)
#define AFTER_HANDLE(name)
#define AFTER_OUT(name) *word = name ? *name : 0;
#define AFTER_DIRECTIVES(name)

#define KEEP_VOID(call) (call, 0)
#define KEEP_U32(call) call
#define KEEP_U64(call) call
#define KEEP_I64(call) (uint64_t) call
#define RETURN_VOID(value) (void)(value)
#define RETURN_U32(value) return (uint32_t)(value)
#define RETURN_U64(value) return (uint64_t)(value)
#define RETURN_I64(value) return (int64_t)(value)

#define PARAMETER(type, name) TYPE_##type name
#define ARGUMENT(type, name) name
#define ONE(type, name) +1
#define BEFORE(type, name) *word++ = BEFORE_##type(name);
#define AFTER(type, name) AFTER_##type(name) word++;
#define PARAMETERS(...) EACH(PARAMETER, COMMA, __VA_ARGS__)
#define ARGUMENTS(...) EACH(ARGUMENT, COMMA, __VA_ARGS__)
#define CALL_NEXT(name, ...)                                                                       \
    ((__typeof__(record_##name) *)hsa_next[FN_##name])(ARGUMENTS(__VA_ARGS__))

#define CALL(result_type, name, ...)                                                               \
    static TYPE_##result_type record_##name(PARAMETERS(__VA_ARGS__))                               \
    {                                                                                              \
        enum { WORDS = CALL_WORDS(0 EACH(ONE, NOTHING, __VA_ARGS__)) };                            \
        union record record;                                                                       \
        uint64_t *word = record.span.call.arguments;                                               \
                                                                                                   \
        EACH(BEFORE, NOTHING, __VA_ARGS__)                                                         \
        record.span.call.result = 0;                                                               \
        struct span span = span_begin(&record, RECORD_CALL, FN_##name, WORDS);                     \
        record.span.call.result = KEEP_##result_type(CALL_NEXT(name, __VA_ARGS__));                \
        if (record.span.call.result == HSA_STATUS_SUCCESS) {                                       \
            word = record.span.call.arguments;                                                     \
            EACH(AFTER, NOTHING, __VA_ARGS__)                                                      \
        }                                                                                          \
        span_end(span, &record, WORDS);                                                            \
        RETURN_##result_type(record.span.call.result);                                             \
    }

INLINE void count_chatter(enum chatter chatter)
{
    struct writer *writer = self.writer;

    if (likely(writer->stream) || (writer = span_find_writer(RECORD_CALL)))
        count_one(&writer->stream->chatter[chatter]);
}

#define CHATTER(result_type, name, ...)                                                            \
    CALL(result_type, name, __VA_ARGS__)                                                           \
    static TYPE_##result_type count_##name(PARAMETERS(__VA_ARGS__))                                \
    {                                                                                              \
        count_chatter(CHATTER_##name);                                                             \
        RETURN_##result_type(CALL_NEXT(name, __VA_ARGS__));                                        \
    }

#include "proto/api/hsa.def"
#undef CALL
#undef CHATTER

static const struct {
    void *recording;
    void *counting;
} wrappers[HSA_FUNCTION_COUNT] = {
#define CALL(result_type, name, ...) {(void *)record_##name, NULL},
#define CHATTER(result_type, name, ...) {(void *)record_##name, (void *)count_##name},
#include "proto/api/hsa.def"
};

void wrappers_learn(const struct root_table *root)
{
    for (int i = 0; i < HSA_FUNCTION_COUNT; i++) {
        void **slot = layout_find(root, i);

        /* A table that was not reset since the last hsa_init still has our wrapper. */
        if (!slot || *slot != wrappers[i].recording)
            hsa_real[i] = slot ? *slot : NULL;
        hsa_next[i] = hsa_real[i];
    }
}

void wrappers_install(const struct root_table *root)
{
    for (int i = 0; i < HSA_FUNCTION_COUNT; i++) {
        bool counts = wrappers[i].counting && !settings.all_calls;

        if (hsa_real[i])
            *layout_find(root, i) = counts ? wrappers[i].counting : wrappers[i].recording;
    }
}
