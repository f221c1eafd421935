/* Kernels' readable names. The caller frees each result. */
#ifndef GTRACE_DAEMON_INGEST_DEMANGLE_H
#define GTRACE_DAEMON_INGEST_DEMANGLE_H

/* The symbol itself if it is not a C++ name, or is too much to demangle. */
char *demangle(const char *symbol);

/* A demangled name in at most 64 bytes: the function, with its template arguments if they fit.
 * Otherwise the most telling parts, and a tag such as #3fa that is a hash of the whole name. */
char *demangle_shorten(const char *name);

#endif
