/* Turns a site into text, from the files on this machine that have its build id. */
#ifndef GTRACE_CLI_SITES_RESOLVER_H
#define GTRACE_CLI_SITES_RESOLVER_H

#include "proto/gtrace.pb-c.h"

/* Keeps each module open once it has been asked about. */
struct resolver;

struct resolver *resolver_new(void);

/* `function (file:line)` or `symbol+0xoffset` for a return address, and `variable` or
 * `variable+0xoffset` for data: valid UTF-8 of at most LABEL_MAX_BYTES, which the caller frees.
 * NULL if nothing is known. */
char *resolver_describe(struct resolver *resolver, const Gtrace__Site *site);

void resolver_free(struct resolver *resolver);

#endif
