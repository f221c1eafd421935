/* Switches the recording of a live run or process, through its daemon. */
#ifndef GTRACE_CLI_CONTROL_H
#define GTRACE_CLI_CONTROL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum control_result {
    CONTROL_DONE,
    CONTROL_REFUSED, /* the daemon has no such live target for this user */
    CONTROL_ABSENT,  /* nothing that this user may connect to is at the socket */
    CONTROL_FAILED,
};

/* CONTROL_RESTORE undoes the latest switch. */
enum control_action { CONTROL_ASK, CONTROL_PAUSE, CONTROL_RESUME, CONTROL_RESTORE };

struct control {
    char *socket;
    bool is_private;

    /* The target is the first of these that is set; with none, the user's latest live run. */
    pid_t pid;
    int64_t run_id; /* every answer sets it */
    char *launch;
    char *run_name;

    /* From the latest answer. */
    char *database;
    uint32_t processes;
    uint32_t exhausted; /* of those, by --duration or --max-events */

    /* From the latest switch. */
    bool recording;
    bool was_recording;
    uint32_t *exceptions; /* processes that were in the other state */
    size_t exception_count;

    char *problem; /* why the latest request was not done, as a sentence for the user */
};

/* Uses a connection of its own each time, so a daemon may restart between requests. */
enum control_result control_request(struct control *control, enum control_action action);

/* Frees the members, and leaves them zero. */
void control_clear(struct control *control);

#endif
