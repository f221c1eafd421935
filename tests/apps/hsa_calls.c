/* Makes HSA calls with known arguments, and prints as JSON what came of them. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "tests/apps/gpu.h"

#include <hsa/hsa_ext_finalize.h>

static void call_other_tables(hsa_agent_t gpu)
{
    hsa_ext_image_format_t format = {0};
    hsa_ext_control_directives_t directives = {0};
    hsa_ext_program_t program = {0};
    hsa_code_object_t code;
    uint32_t mask = 0;

    printf("\"hsa_amd_queue_cu_get_mask\": %d, ", hsa_amd_queue_cu_get_mask(NULL, 32, &mask));
    printf("\"hsa_ext_image_get_capability\": %d, ",
           hsa_ext_image_get_capability(gpu, HSA_EXT_IMAGE_GEOMETRY_1D, &format, &mask));
    printf("\"hsa_ext_program_create\": %d, ",
           hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_BASE,
                                  HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &program));
    printf("\"hsa_ext_program_finalize\": %d, ",
           hsa_ext_program_finalize(program, (hsa_isa_t){0}, 0, directives, NULL,
                                    (hsa_code_object_type_t)77, &code));
}

int main(void)
{
    struct machine machine;
    hsa_signal_t signal;
    hsa_queue_t *queue = NULL;

    gpu_init(&machine);
    GPU_CHECK(hsa_signal_create(-7, 0, NULL, &signal));
    printf("{\"signal\": \"0x%" PRIx64 "\", ", signal.handle);
    printf("\"memory\": \"%p\", ", gpu_allocate(&machine, &machine.host, 12345));
    printf("\"bad_queue\": %d, ", hsa_queue_create(machine.gpus[0].agent, 3, HSA_QUEUE_TYPE_MULTI,
                                                   NULL, NULL, 0, 0, &queue));
    call_other_tables(machine.gpus[0].agent);

    errno = 4242;
    for (int i = 0; i < 1000; i++)
        hsa_signal_add_relaxed(signal, 1);

    hsa_signal_value_t value = hsa_signal_wait_relaxed(signal, HSA_SIGNAL_CONDITION_EQ, 993,
                                                       UINT64_MAX, HSA_WAIT_STATE_ACTIVE);

    printf("\"errno\": %d, \"value\": %" PRId64 "}\n", errno, value);
    GPU_CHECK(hsa_signal_destroy(signal));
    GPU_CHECK(hsa_shut_down());
    return 0;
}
