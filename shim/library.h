/* Finds the real function behind an interposed one of HIP, RCCL or ROCTx. */
#ifndef GTRACE_SHIM_LIBRARY_H
#define GTRACE_SHIM_LIBRARY_H

/* Also in a library that was loaded RTLD_LOCAL, as Python's wheels are; first in whichever the
 * `caller` was linked with. That library then stays loaded. NULL if there is none. */
void *library_find(const char *symbol, const void *caller);

/* Before dlclose. To keep a library takes the loader's lock, so it is put off until then. */
void library_pin_all(void);

#endif
