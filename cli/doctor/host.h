/* The checks that need no GPU runtime. */
#ifndef GTRACE_CLI_DOCTOR_HOST_H
#define GTRACE_CLI_DOCTOR_HOST_H

/* The versions, and the variables that bear on ROCr and gtrace. */
void host_describe(void);

/* `socket` is NULL for the service's, without which gtrace still works. */
void host_check_service(const char *socket);

void host_check_devices(void);

#endif
