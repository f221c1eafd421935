/* The program's own strings, such as the names of ranges. There may be no end of them, so they
 * travel in the streams, and records refer to them by number. */
#ifndef GTRACE_SHIM_TEXT_H
#define GTRACE_SHIM_TEXT_H

#include "shim/writer.h"

/* Records the string unless that was done lately. NO_TEXT, with the loss counted, on failure. */
uint32_t text_number(struct writer *writer, const char *string);

#endif
