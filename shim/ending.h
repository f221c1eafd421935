/* The end of a process image, by exit or exec. The daemon does the rest from the arena. */
#ifndef GTRACE_SHIM_ENDING_H
#define GTRACE_SHIM_ENDING_H

/* Called once, at the start. */
void ending_watch(void);

#endif
