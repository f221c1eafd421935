#include "proto/frame.h"

#include <endian.h>
#include <stdalign.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

size_t frame_size(const ProtobufCMessage *message)
{
    return FRAME_PREFIX_BYTES + protobuf_c_message_get_packed_size(message);
}

size_t frame_pack(const ProtobufCMessage *message, uint8_t *out)
{
    size_t length = protobuf_c_message_pack(message, out + FRAME_PREFIX_BYTES);
    uint32_t prefix = htole32((uint32_t)length);

    memcpy(out, &prefix, sizeof prefix);
    return FRAME_PREFIX_BYTES + length;
}

enum frame_state frame_peek(const uint8_t *bytes, size_t available, size_t *size)
{
    uint32_t prefix = 0;

    if (available >= FRAME_PREFIX_BYTES)
        memcpy(&prefix, bytes, sizeof prefix);
    *size = FRAME_PREFIX_BYTES + (size_t)le32toh(prefix);
    if (*size > FRAME_MAX_BYTES)
        return FRAME_TOO_LONG;
    return *size <= available ? FRAME_WHOLE : FRAME_PARTIAL;
}

static void *scratch_allocate(void *context, size_t size)
{
    struct frame_scratch *scratch = context;
    size_t start = (scratch->used + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);

    if (start > scratch->capacity || size > scratch->capacity - start)
        return NULL;
    scratch->used = start + size;
    return scratch->memory + start;
}

static void scratch_keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

void *frame_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *frame, size_t size,
                   struct frame_scratch *scratch)
{
    ProtobufCAllocator allocator = {scratch_allocate, scratch_keep, scratch};

    scratch->used = 0;
    return protobuf_c_message_unpack(type, &allocator, size - FRAME_PREFIX_BYTES,
                                     frame + FRAME_PREFIX_BYTES);
}

void token_generate(char token[TOKEN_LENGTH + 1])
{
    uint64_t bits[2];
    struct timespec now;

    /* Tokens need only be unique, so the time and pid will do where randomness is refused. */
    if (getrandom(bits, sizeof bits, GRND_NONBLOCK) != (ssize_t)sizeof bits) {
        clock_gettime(CLOCK_REALTIME, &now);
        bits[0] = (uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec;
        bits[1] = (uint64_t)getpid();
    }
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        token[i] = "0123456789abcdef"[bits[i / 16] >> (i % 16 * 4) & 15];
    token[TOKEN_LENGTH] = '\0';
}
