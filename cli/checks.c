#include "cli/checks.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"
#include "cli/nearest.h"
#include "proto/environment.h"
#include "proto/frame.h"
#include "proto/values.h"

#define FAMILY_CHOICE(name, text) text "|"
#define FAMILY_CHOICES TRACE_FAMILIES(FAMILY_CHOICE) "all"

static char *expect(bool is_right, const char *expected, const char *value)
{
    return is_right ? NULL : alloc_printf("%s, not '%s'", expected, value);
}

static char *check_choice(const char *choices, const char *value)
{
    char *words = alloc_string(choices);
    char *rest = words;
    struct nearest nearest = {.typed = value};
    const char *word;
    char *complaint = NULL;

    while ((word = strsep(&rest, "|")) && !value_is(value, word))
        nearest_offer(&nearest, word);
    if (!word) {
        char *hint = nearest_hint(&nearest, "");

        complaint = alloc_printf("%s, not '%s'%s", choices, value, hint);
        free(hint);
    }
    free(words);
    return complaint;
}

static char *check_families(const char *list)
{
    char *complaint = NULL;
    size_t length;

    for (const char *item; !complaint && (item = value_next_item(&list, &length));) {
        char *family = alloc_check(strndup(item, length));

        complaint = check_choice(FAMILY_CHOICES, family);
        free(family);
    }
    return complaint;
}

static char *check_length(const char *value, size_t most)
{
    return strlen(value) > most ? alloc_printf("at most %zu bytes", most) : NULL;
}

static char *check_buffer_size(const char *value)
{
    uint64_t bytes;

    if (value_size(value, &bytes) && bytes >= BUFFER_MIN_BYTES && bytes <= BUFFER_MAX_BYTES)
        return NULL;
    return alloc_printf("a size from %" PRIu64 "K to %" PRIu64 "G, not '%s'",
                        BUFFER_MIN_BYTES >> 10, BUFFER_MAX_BYTES >> 30, value);
}

static bool is_pid(const char *value)
{
    char *end;
    long pid = strtol(value, &end, 10);

    return pid > 0 && pid <= INT_MAX && end[strspn(end, " \t\n")] == '\0';
}

/* For the kinds in which no blank means anything. */
static char *check_word(enum value_kind kind, const char *argument, const char *value)
{
    uint64_t number;
    bool on;

    switch (kind) {
    case VALUE_CHOICE:
        return check_choice(argument, value);
    case VALUE_DURATION:
        return expect(value_duration(value, &number), "a duration such as 1.5s or 500ms", value);
    case VALUE_PERIOD:
        return expect(value_duration(value, &number) && number > 0,
                      "a duration above zero, such as 1.5s or 500ms", value);
    case VALUE_COUNT:
        return expect(value_count(value, &number) && number > 0,
                      "a count above zero, such as 5000 or 1.5M", value);
    case VALUE_BUFFER_SIZE:
        return check_buffer_size(value);
    case VALUE_PID:
        return expect(is_pid(value), "a process id", value);
    default:
        return expect(value_switch(value, &on), "1 or 0", value);
    }
}

static void remove_blanks(char *value)
{
    char *kept = value;

    for (; *value; value++) {
        if (!isspace((unsigned char)*value))
            *kept++ = *value;
    }
    *kept = '\0';
}

/* Leaves single commas between the items, and nothing around them. */
static void tidy_list(char *list)
{
    const char *rest = list;
    char *end = list;
    size_t length;

    for (const char *item; (item = value_next_item(&rest, &length)); end += length) {
        if (end > list)
            *end++ = ',';
        memmove(end, item, length);
    }
    *end = '\0';
}

char *check_value(enum value_kind kind, const char *argument, char *value)
{
    char *complaint;

    switch (kind) {
    case VALUE_TEXT:
        return expect(*value, argument, value);
    case VALUE_LABEL:
        return *value ? check_length(value, LABEL_MAX_BYTES) : expect(false, argument, value);
    case VALUE_FAMILIES:
        tidy_list(value);
        return *value ? check_families(value) : expect(false, FAMILY_CHOICES, value);
    case VALUE_GLOBS:
        tidy_list(value);
        return *value ? check_length(value, GLOBS_MAX_BYTES) : expect(false, argument, value);
    default:
        complaint = check_word(kind, argument, value);
        remove_blanks(value);
        return complaint;
    }
}
