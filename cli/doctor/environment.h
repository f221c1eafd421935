#ifndef GTRACE_CLI_DOCTOR_ENVIRONMENT_H
#define GTRACE_CLI_DOCTOR_ENVIRONMENT_H

/* Takes gtrace's settings and its shim out of this process's environment. A filter would make a
 * sound trace look incomplete, and a shim that is there already would hide a broken route. */
void environment_forget_gtrace(void);

#endif
