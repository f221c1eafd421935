#include "daemon/ingest/text.h"

#include <stdint.h>
#include <string.h>
#include <unistr.h>

#include "daemon/log.h"

char *text_from_bytes(const void *bytes, size_t length)
{
    char *text = or_die(strndup(length ? bytes : "", length));
    uint8_t *end = (uint8_t *)text + strlen(text);

    for (uint8_t *at = (uint8_t *)text; (at = (uint8_t *)u8_check(at, (size_t)(end - at)));)
        *at = '?';
    return text;
}
