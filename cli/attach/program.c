#include "cli/attach/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/report.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define DEFAULT_SEARCH_PATH "/usr/local/bin:/usr/bin:/bin"

static _Noreturn void fail(const char *name, int error, const char *reason)
{
    report("cannot run %s: %s", name, reason);
    _exit(error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

/* Returns 0 or an errno. */
static int check_executable(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0 ? errno : 0;
}

static char *search_path(const char *name)
{
    const char *folder = getenv("PATH");
    bool denied = false;

    for (folder = folder ? folder : DEFAULT_SEARCH_PATH;; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = alloc_printf("%.*s/%s", length ? length : 1, length ? folder : ".", name);
        int error = check_executable(path);

        if (error == 0)
            return path;
        /* A folder that may not be searched does not make a mistyped name exist. */
        denied |= error == EACCES && access(path, F_OK) == 0;
        free(path);
        folder += length;
        if (!*folder)
            break;
    }
    if (denied)
        fail(name, EACCES, strerror(EACCES));
    fail(name, ENOENT, "command not found");
}

char *program_find(const char *name)
{
    int error;

    if (!strchr(name, '/'))
        return search_path(name);
    error = check_executable(name);
    if (error)
        fail(name, error, strerror(error));
    return alloc_string(name);
}

/* The test that shells use: a script has no NUL in its first line. */
static bool is_text_file(const char *path)
{
    char start[128];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length;
    const char *newline;

    if (fd < 0)
        return false;
    length = read(fd, start, sizeof start);
    close(fd);
    if (length < 0)
        return false;
    newline = memchr(start, '\n', (size_t)length);
    return !memchr(start, '\0', (size_t)(newline ? newline - start : length));
}

void program_execute(const char *path, char *const *command)
{
    int error;

    execv(path, command);
    error = errno;
    /* execvp hands a script without #! to sh, but would do the same with any binary. */
    if (error == ENOEXEC && is_text_file(path))
        execvp(path, command);
    fail(path, error, error == ENOENT ? "its interpreter was not found" : strerror(error));
}
