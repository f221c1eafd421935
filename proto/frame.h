/* Framing: each message on the socket follows its length, a 32-bit little-endian integer. */
#ifndef GTRACE_PROTO_FRAME_H
#define GTRACE_PROTO_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include <protobuf-c/protobuf-c.h>

/* Covers the messages, the arena, the records and the numbering of functions and losses. */
#define PROTOCOL_VERSION 1

#define FRAME_PREFIX_BYTES 4
#define FRAME_MAX_BYTES (1024 * 1024)

#define TOKEN_LENGTH 32                /* lower-case hexadecimal digits */
#define COMMAND_MAX_BYTES (128 * 1024) /* senders cut longer command lines */
#define LABEL_MAX_BYTES 1024           /* run names, job ids, GPU names */
#define SYMBOL_MAX_BYTES (256 * 1024)

enum frame_state { FRAME_WHOLE, FRAME_PARTIAL, FRAME_TOO_LONG };

/* Memory to unpack one message into. Each unpacking reuses it, so nothing is ever freed. */
struct frame_scratch {
    uint8_t *memory; /* aligned for any type */
    size_t capacity;
    size_t used;
};

/* The room that frame_pack needs, prefix included. */
size_t frame_size(const ProtobufCMessage *message);

/* Returns the number of bytes written. Does not allocate. */
size_t frame_pack(const ProtobufCMessage *message, uint8_t *out);

/* Examines the frame that starts at `bytes`. Unless it is too long, `*size` is the number of
 * bytes that it takes, or the least that it can take if even the prefix is partial. */
enum frame_state frame_peek(const uint8_t *bytes, size_t available, size_t *size);

/* Unpacks a whole frame. NULL if it is malformed or does not fit the scratch memory. */
void *frame_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *frame, size_t size,
                   struct frame_scratch *scratch);

/* Makes a name that no other process or launch has. */
void token_generate(char token[TOKEN_LENGTH + 1]);

#endif
