/* What the environment tells about the Slurm, MPI or torchrun job that this launcher is in. */
#ifndef GTRACE_CLI_ATTACH_JOB_H
#define GTRACE_CLI_ATTACH_JOB_H

#include <stdbool.h>

/* An allocated name that this host's ranks of the job share; NULL if this is the only rank. */
char *job_identify(void);

/* An allocated name for files: Slurm's job id, else the job's name, else the launcher's pid. */
char *job_file_label(void);

bool job_spans_hosts(void);

#endif
