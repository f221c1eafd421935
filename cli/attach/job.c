#include "cli/attach/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "proto/frame.h"

static const char *text_or(const char *variable, const char *otherwise)
{
    const char *value = getenv(variable);

    return value && *value ? value : otherwise;
}

static long number_or(const char *variable, long otherwise)
{
    const char *value = text_or(variable, NULL);

    return value ? strtol(value, NULL, 10) : otherwise;
}

static const char *slurm_job_id(void)
{
    return text_or("SLURM_JOB_ID", text_or("SLURM_JOBID", NULL));
}

/* A batch script has a job and a number of tasks, but no step: what it runs are not ranks. */
static char *identify_slurm(void)
{
    const char *job = slurm_job_id();
    const char *step = text_or("SLURM_STEP_ID", text_or("SLURM_STEPID", NULL));

    if (!job || !step || number_or("SLURM_STEP_NUM_TASKS", number_or("SLURM_NTASKS", 1)) < 2)
        return NULL;
    return alloc_printf("slurm-%s.%s", job, step);
}

static char *identify_open_mpi(void)
{
    const char *job = text_or("PMIX_NAMESPACE", text_or("OMPI_MCA_ess_base_jobid", NULL));
    /* Other PMIx launchers give no size, and their only rank does no harm by having a job. */
    long ranks = number_or("OMPI_COMM_WORLD_SIZE", getenv("PMIX_RANK") ? 2 : 1);

    return job && ranks > 1 ? alloc_printf("mpi-%s", job) : NULL;
}

/* MPICH's Hydra exports no job id, but one proxy starts all the ranks of a host. It is at the
 * other end of PMI_FD even if a wrapper script stands between. */
static pid_t hydra_proxy(void)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (getsockopt((int)number_or("PMI_FD", -1), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.pid > 0)
        return peer.pid;
    return getppid();
}

static char *identify_mpich(void)
{
    const char *job = text_or("PMI_JOBID", NULL);

    if (number_or("PMI_SIZE", 1) < 2)
        return NULL;
    return job ? alloc_printf("mpi-%s", job) : alloc_printf("hydra-%d", hydra_proxy());
}

/* The run id is "none" unless the user gives one; the master's address tells such jobs apart. */
static char *identify_torchrun(void)
{
    const char *run = text_or("TORCHELASTIC_RUN_ID", NULL);

    if (!run || number_or("WORLD_SIZE", 1) < 2)
        return NULL;
    return alloc_printf("torchrun-%s-%s-%s", run, text_or("MASTER_ADDR", ""),
                        text_or("MASTER_PORT", ""));
}

char *job_identify(void)
{
    char *job;

    if (!(job = identify_slurm()) && !(job = identify_open_mpi()) && !(job = identify_mpich()) &&
        !(job = identify_torchrun()))
        return NULL;
    job[strnlen(job, LABEL_MAX_BYTES)] = '\0';
    return job;
}

char *job_file_label(void)
{
    const char *slurm_job = slurm_job_id();
    char *label = slurm_job ? alloc_string(slurm_job) : job_identify();

    return label ? label : alloc_printf("%d", getpid());
}

static bool has_remote_ranks(const char *all_ranks, const char *local_ranks)
{
    long all = number_or(all_ranks, 0);

    return all > number_or(local_ranks, all);
}

/* Slurm's whole allocation counts, because one-node steps may run side by side on several. */
bool job_spans_hosts(void)
{
    return number_or("SLURM_JOB_NUM_NODES", 1) > 1 || number_or("SLURM_NNODES", 1) > 1 ||
           number_or("SLURM_STEP_NUM_NODES", 1) > 1 ||
           has_remote_ranks("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE") ||
           has_remote_ranks("PMI_SIZE", "MPI_LOCALNRANKS") ||
           has_remote_ranks("WORLD_SIZE", "LOCAL_WORLD_SIZE");
}
