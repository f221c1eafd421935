#include "cli/gtrace/json.h"

#include <err.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>

#include "cli/alloc.h"

void json_execute(const char *format, ...)
{
    static sqlite3 *scratch;
    sqlite3_stmt *statement;
    va_list arguments;

    if (!scratch)
        sqlite3_open(":memory:", &scratch);
    va_start(arguments, format);

    char *sql = alloc_check(sqlite3_vmprintf(format, arguments));
    int result = sqlite3_prepare_v2(scratch, sql, -1, &statement, NULL);

    va_end(arguments);
    if (result == SQLITE_OK && (result = sqlite3_step(statement)) == SQLITE_ROW)
        puts((const char *)sqlite3_column_text(statement, 0));
    else if (result != SQLITE_DONE)
        errx(EXIT_TOOL_FAILURE, "cannot write JSON: %s", sqlite3_errmsg(scratch));
    sqlite3_finalize(statement);
    sqlite3_free(sql);
}
