/* Where GPU code is loaded, and for how long. */
#ifndef GTRACE_SHIM_HSA_CODE_OBJECTS_H
#define GTRACE_SHIM_HSA_CODE_OBJECTS_H

#include <hsa/hsa.h>

void code_objects_open(void);
void code_objects_close(void);

void code_objects_loaded(hsa_executable_t executable);
void code_objects_unloaded(hsa_executable_t executable);

#endif
