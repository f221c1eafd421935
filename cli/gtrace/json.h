/* The output of --json. SQLite does the encoding. */
#ifndef GTRACE_CLI_GTRACE_JSON_H
#define GTRACE_CLI_GTRACE_JSON_H

/* Runs a statement on a scratch database, and prints the value that it returns, if any. The format
 * is sqlite3_mprintf's. */
void json_execute(const char *format, ...);

#endif
