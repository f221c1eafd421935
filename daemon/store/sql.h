/*
 * Running SQL on the open database.
 *
 * An error sticks: it is logged, every later statement does nothing, and the transaction will not
 * commit. So callers need no error paths; the recorder sees the failure, and starts afresh from
 * what was committed.
 */
#ifndef GTRACE_DAEMON_STORE_SQL_H
#define GTRACE_DAEMON_STORE_SQL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sqlite3.h>

struct sql_value {
    bool is_null;
    const char *text; /* if both are NULL, it is the number */
    const void *blob;
    int64_t number; /* or the blob's length */
};

static inline struct sql_value sql_integer_if(bool present, int64_t number)
{
    return (struct sql_value){!present, NULL, NULL, number};
}

static inline struct sql_value sql_text(const char *text)
{
    return (struct sql_value){!text, text, NULL, 0};
}

static inline struct sql_value sql_blob(const void *bytes, size_t length)
{
    return (struct sql_value){false, NULL, length ? bytes : "", (int64_t)length};
}

#define BLOB(bytes, length) sql_blob(bytes, length)
#define INT(number) sql_integer_if(true, (int64_t)(number))
#define INT_IF(present, number) sql_integer_if(present, (int64_t)(number))
#define TEXT(text) sql_text(text)
#define NO_VALUES sql_text(NULL)

void sql_attach(sqlite3 *database);
void sql_detach(void);
bool sql_failed(void);

/* Acts as if there had been an error. */
void sql_abandon(void);

/* Binds ?1, ?2... `text` must last: statements are prepared once, and found by address. */
sqlite3_stmt *sql_bind(const char *text, const struct sql_value *values, size_t count);
#define SQL(text, ...)                                                                             \
    sql_bind(text, (const struct sql_value[]){__VA_ARGS__},                                        \
             sizeof((const struct sql_value[]){__VA_ARGS__}) / sizeof(struct sql_value))

/* Moves to the next row. After the last, the statement is reset; else call sqlite3_reset. */
bool sql_next(sqlite3_stmt *statement);

void sql_run(sqlite3_stmt *statement);

/* The first column of the first row; 0 if there is none. */
int64_t sql_number(sqlite3_stmt *statement);

/* Runs an INSERT, and returns the new row's id. */
int64_t sql_insert(sqlite3_stmt *statement);

/* How many rows the last statement changed. */
int sql_changes(void);

/* Runs several statements, once. */
void sql_script(const char *text);

static inline const char *sql_column_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);

    return text ? (const char *)text : "";
}

#endif
