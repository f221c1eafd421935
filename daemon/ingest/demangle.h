/* Kernels' readable names. The caller frees each result. */
#ifndef GTRACE_DAEMON_INGEST_DEMANGLE_H
#define GTRACE_DAEMON_INGEST_DEMANGLE_H

/* The symbol itself if it is not a C++ name, or is too much to demangle. */
char *demangle(const char *symbol);

/* A demangled name without its result, namespaces, template arguments and parameters. */
char *demangle_shorten(const char *name);

#endif
