/* RCCL's functions. They only enqueue; the kernels that they launch are the communication. */
#include "shim/call.h"
#include "shim/rccl/communicators.h"

#define NCCL_SYSTEM_ERROR 2
#define NCCL_IN_PROGRESS 7
#define MADE(name) ((outcome == 0 || outcome == NCCL_IN_PROGRESS) && name)

/* These take the other parameters that they need by the names that rccl.def gives them. */

#define TYPE_UNIQUE_ID struct unique_id
#define WIDTH_UNIQUE_ID 0
#define BEFORE_UNIQUE_ID(name)
#define AFTER_UNIQUE_ID(name)

#define TYPE_COMM uint64_t
#define WIDTH_COMM 4
#define BEFORE_COMM(name) communicator_use(word, name, COLLECTIVE, 0);
#define AFTER_COMM(name)

#define TYPE_COMM_TO uint64_t
#define WIDTH_COMM_TO 4
#define BEFORE_COMM_TO(name) communicator_use(word, name, SEND, peer);
#define AFTER_COMM_TO(name)

#define TYPE_COMM_FROM uint64_t
#define WIDTH_COMM_FROM 4
#define BEFORE_COMM_FROM(name) communicator_use(word, name, RECEIVE, peer);
#define AFTER_COMM_FROM(name)

/* The first new handle, and the id. */
#define NOTE_NEW(name, id)                                                                         \
    if (MADE(name))                                                                                \
        word[0] = *name, word[1] = id;

#define TYPE_NEW_COMM uint64_t *
#define WIDTH_NEW_COMM 2
#define BEFORE_NEW_COMM(name) word[0] = word[1] = 0;
#define AFTER_NEW_COMM(name) NOTE_NEW(name, communicator_add(*name, &commId, rank))

#define TYPE_NEW_COMM_OF_IDS uint64_t *
#define WIDTH_NEW_COMM_OF_IDS 2
#define BEFORE_NEW_COMM_OF_IDS BEFORE_NEW_COMM
#define AFTER_NEW_COMM_OF_IDS(name) NOTE_NEW(name, communicator_add(*name, commIds, rank))

#define TYPE_NEW_COMMS uint64_t *
#define WIDTH_NEW_COMMS 2
#define BEFORE_NEW_COMMS BEFORE_NEW_COMM
#define AFTER_NEW_COMMS(name) NOTE_NEW(name, communicator_add_local(name, ndev))

#define TYPE_SPLIT_COMM uint64_t *
#define WIDTH_SPLIT_COMM 2
#define BEFORE_SPLIT_COMM BEFORE_NEW_COMM
#define AFTER_SPLIT_COMM(name) NOTE_NEW(name, communicator_split(parent, color, *name))

#define OWNER(result, ...) EXPORT_OWNER(FAMILY_RCCL, NCCL_SYSTEM_ERROR, __VA_ARGS__)
#include "proto/api/rccl.def"
