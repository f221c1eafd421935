#ifndef GTRACE_DAEMON_SCHEMA_H
#define GTRACE_DAEMON_SCHEMA_H

/* The text of schema.sql. */
extern const char schema_sql[];

#endif
