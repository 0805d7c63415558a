/*
 * Another tool's SQLite file, which is only read. Its tables and columns differ between versions,
 * so they are asked for by name, and what is absent reads as no rows or as NULL. After a failure
 * every table has no rows, and database_close tells why.
 */
#ifndef ACCPROF_SQLITE_DATABASE_H
#define ACCPROF_SQLITE_DATABASE_H

#include <sqlite3.h>
#include <stdint.h>

#include "formats/base/error.h"

#define DATABASE_MAGIC "SQLite format 3"

struct database;

/* `name` is what the user called the file. */
struct database *database_open(const char *path, const char *name);
int database_close(struct database *database, struct error *error);

bool database_has(struct database *database, const char *table);

/*
 * Prepares "SELECT columns FROM table rest". The columns are separated by blanks, and a|b is the
 * first of those that the table has. `rest` may call the columns c0, c1 and so on. The result is
 * NULL if there is no such table, and is freed by sqlite3_finalize.
 */
sqlite3_stmt *database_select(struct database *database, const char *table, const char *columns,
                              const char *rest);

/* Moves to the next row. After the last it returns false, and the statement can be run again. */
bool database_step(struct database *database, sqlite3_stmt *row);

/* Runs its body for each row. The body must not break out of it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a declarator */
#define database_each(row, database, table, columns, rest)                                         \
	for (sqlite3_stmt *row = database_select(database, table, columns, rest);                  \
	     database_step(database, row) || (sqlite3_finalize(row), false);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL reads as 0. */
static inline int64_t row_number(sqlite3_stmt *row, int column)
{
	return sqlite3_column_int64(row, column);
}

static inline bool row_has(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) != SQLITE_NULL;
}

static inline int64_t row_number_or(sqlite3_stmt *row, int column, int64_t absent)
{
	return row_has(row, column) ? row_number(row, column) : absent;
}

/* NULL reads as "". Valid until the next row. */
static inline const char *row_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column) ?: "";
}

#endif
