/* Catches a mistyped function name in --include or --exclude, which would silently match nothing.
 */
#ifndef GTRACE_CLI_ATTACH_MISSPELLING_H
#define GTRACE_CLI_ATTACH_MISSPELLING_H

/* Only warns, since the name may be a kernel's. `globs` is a comma list, or NULL. */
void misspelling_warn(const char *globs);

#endif
