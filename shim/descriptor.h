/* Descriptors kept inside a program that may close or reuse any of them at any time. */
#ifndef GTRACE_SHIM_DESCRIPTOR_H
#define GTRACE_SHIM_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

/* Zeroed, it is closed. */
struct descriptor {
    bool open;
    int number;
    dev_t device;
    ino_t inode;
};

/* Remembers which file a descriptor is now. */
struct descriptor descriptor_identify(int number);

/* Takes over a new descriptor and moves it far from the numbers that the program will get. */
struct descriptor descriptor_adopt(int number);

/* Whether the number still names the same file. If not, the descriptor counts as closed. */
bool descriptor_is_intact(struct descriptor *descriptor);

void descriptor_close(struct descriptor *descriptor);

/* Grows the descriptor table for descriptor_adopt. With threads, that stalls for milliseconds. */
void descriptor_make_room(void);

#endif
