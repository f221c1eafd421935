/* Makes the parts of a wrapper from an entry of proto/api. proto/functions.h has the notation. */
#ifndef GTRACE_SHIM_PARAMETERS_H
#define GTRACE_SHIM_PARAMETERS_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/functions.h"

/*
 * Each type has four macros: how it is passed, how many words of the record it takes, and what goes
 * into them BEFORE the call and AFTER it. Those two have `word`, the first of its words, and AFTER
 * has the call's `outcome`. Types that only one API has are defined with its wrappers.
 */
#define TYPE_VOID void
#define WIDTH_VOID 0
#define BEFORE_VOID(name)
#define AFTER_VOID(name)

#define TYPE_UNSHOWN const void *
#define WIDTH_UNSHOWN 0
#define BEFORE_UNSHOWN(name)
#define AFTER_UNSHOWN(name)

#define TYPE_OUT uint64_t *
#define WIDTH_OUT 1
#define BEFORE_OUT(name) *word = 0;
#define AFTER_OUT(name) *word = outcome == 0 && name ? *name : 0;

/* A handle travels as its one member would. */
#define TYPE_HANDLE uint64_t
#define TYPE_PTR uintptr_t
#define TYPE_BOOL bool
#define TYPE_U8 uint8_t
#define TYPE_U16 uint16_t
#define TYPE_U32 uint32_t
#define TYPE_I32 int32_t
#define TYPE_U64 uint64_t
#define TYPE_I64 int64_t

enum {
    WIDTH_HANDLE = 1,
    WIDTH_PTR = 1,
    WIDTH_BOOL = 1,
    WIDTH_U8 = 1,
    WIDTH_U16 = 1,
    WIDTH_U32 = 1,
    WIDTH_I32 = 1,
    WIDTH_U64 = 1,
    WIDTH_I64 = 1,
};

#define BEFORE_U64(name) *word = (uint64_t)(name);
#define BEFORE_HANDLE BEFORE_U64
#define BEFORE_PTR BEFORE_U64
#define BEFORE_BOOL BEFORE_U64
#define BEFORE_U8 BEFORE_U64
#define BEFORE_U16 BEFORE_U64
#define BEFORE_U32 BEFORE_U64
#define BEFORE_I32 BEFORE_U64
#define BEFORE_I64 BEFORE_U64

#define AFTER_HANDLE(name)
#define AFTER_PTR(name)
#define AFTER_BOOL(name)
#define AFTER_U8(name)
#define AFTER_U16(name)
#define AFTER_U32(name)
#define AFTER_I32(name)
#define AFTER_U64(name)
#define AFTER_I64(name)

#define ONE_PARAMETER(type, name) TYPE_##type name
#define ONE_ARGUMENT(type, name) name
#define ONE_WIDTH(type, name) +WIDTH_##type
#define ONE_BEFORE(type, name) BEFORE_##type(name) word += WIDTH_##type;
#define ONE_AFTER(type, name) AFTER_##type(name) word += WIDTH_##type;

#define PARAMETERS(...) EACH(ONE_PARAMETER, COMMA, __VA_ARGS__)
#define ARGUMENTS(...) EACH(ONE_ARGUMENT, COMMA, __VA_ARGS__)
#define RECORD_WORDS(...) CALL_WORDS(0 EACH(ONE_WIDTH, NOTHING, __VA_ARGS__))

#define NOTE_BEFORE(record, ...)                                                                   \
    do {                                                                                           \
        _Static_assert(RECORD_WORDS(__VA_ARGS__) <= CALL_WORDS(CALL_MAX_ARGUMENTS), "too wide");   \
        uint64_t *word = (record).span.call.arguments;                                             \
        EACH(ONE_BEFORE, NOTHING, __VA_ARGS__)                                                     \
        (void)word;                                                                                \
        (record).span.call.result = 0;                                                             \
    } while (0)

#define NOTE_AFTER(record, returned, ...)                                                          \
    do {                                                                                           \
        uint64_t outcome = (record).span.call.result = (uint64_t)(returned);                       \
        uint64_t *word = (record).span.call.arguments;                                             \
        EACH(ONE_AFTER, NOTHING, __VA_ARGS__)                                                      \
        (void)word;                                                                                \
        (void)outcome;                                                                             \
    } while (0)

#endif
