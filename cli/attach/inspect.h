/* Recognises programs that the shim cannot be preloaded into. */
#ifndef GTRACE_CLI_ATTACH_INSPECT_H
#define GTRACE_CLI_ATTACH_INSPECT_H

/* Tells the user if the program, or the interpreter of a script, is one of them, and why. */
void inspect_program(const char *path);

#endif
