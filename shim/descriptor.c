#include "shim/descriptor.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_LIMIT 1024
#define ROOM_BELOW_LIMIT 8

static int first_high_number(void)
{
    struct rlimit limit;
    int top = USUAL_LIMIT;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < USUAL_LIMIT)
        top = (int)limit.rlim_cur;
    return top - ROOM_BELOW_LIMIT;
}

struct descriptor descriptor_identify(int number)
{
    struct stat status;

    if (fstat(number, &status) != 0)
        return (struct descriptor){0};
    return (struct descriptor){true, number, status.st_dev, status.st_ino};
}

struct descriptor descriptor_adopt(int number)
{
    int high = fcntl(number, F_DUPFD_CLOEXEC, first_high_number());

    if (high < 0)
        return descriptor_identify(number);
    close(number);
    return descriptor_identify(high);
}

bool descriptor_is_intact(struct descriptor *descriptor)
{
    if (descriptor->open) {
        struct descriptor now = descriptor_identify(descriptor->number);

        descriptor->open =
            now.open && now.device == descriptor->device && now.inode == descriptor->inode;
    }
    return descriptor->open;
}

void descriptor_close(struct descriptor *descriptor)
{
    if (descriptor_is_intact(descriptor))
        close(descriptor->number);
    descriptor->open = false;
}

/* Linux grows the table before it finds the source bad. Closing a real copy of one of the program's
 * descriptors would give up its locks on that file. */
void descriptor_make_room(void)
{
    dup2(-1, first_high_number());
}
