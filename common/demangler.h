/* C++ names, within limits on input, output and stack. */
#ifndef GTRACE_COMMON_DEMANGLER_H
#define GTRACE_COMMON_DEMANGLER_H

enum demangler_detail { DEMANGLER_NAME, DEMANGLER_SIGNATURE };

/* The symbol itself if it is not a C++ name, or is too much to demangle. Any other result lasts
 * until the next call, so this is for one thread only. */
const char *demangler_run(const char *symbol, enum demangler_detail detail);

#endif
