#include "formats/sqlite/database.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/base/block.h"

/*
 * A damaged file's pages may refer to each other in circles. Reading a sound one takes fewer than
 * 20 of SQLite's instructions for each of its bytes.
 */
enum { STEPS_PER_BYTE = 200, STEPS_PER_CHECK = 10000, TEXT_BYTES_MAX = 1 << 26 };

struct database {
	sqlite3 *handle;
	const char *name;
	uint64_t checks_left;
	bool failed;
	struct error error;
};

static void fail(struct database *database, const char *cause)
{
	if (!database->failed)
		error_format(&database->error,
		             "%s is damaged or cut short (%s); copy or export it again",
		             database->name, cause);
	database->failed = true;
}

static bool succeeds(struct database *database, int code)
{
	if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
		return true;
	if (!database->failed && (code == SQLITE_CANTOPEN || code == SQLITE_FULL ||
	                          code == SQLITE_IOERR || code == SQLITE_NOMEM)) {
		error_format(&database->error, "cannot read %s: %s", database->name,
		             sqlite3_errstr(code));
		database->failed = true;
	}
	fail(database, code == SQLITE_INTERRUPT ? "its tables have no end" : sqlite3_errstr(code));
	return false;
}

static int is_endless(void *user)
{
	struct database *database = user;

	return !database->checks_left || !--database->checks_left;
}

/* As immutable, it gets no journal and no lock, which cluster file systems may refuse. */
static char *uri_of(const char *path)
{
	char *uri = mem_zeroed(strlen(path) + 16, 3), *end = stpcpy(uri, "file:");

	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		end += sprintf(end, isalnum(*at) ? "%c" : "%%%02x", *at);
	stpcpy(end, "?immutable=1");
	return uri;
}

/* Frees the text. */
static sqlite3_stmt *prepare(struct database *database, char *sql)
{
	sqlite3_stmt *statement = NULL;

	if (!database->failed)
		succeeds(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
	free(sql);
	return statement;
}

static int64_t first_number(struct database *database, char *sql)
{
	sqlite3_stmt *row = prepare(database, sql);
	int64_t number = database_step(database, row) ? row_number(row, 0) : 0;

	sqlite3_finalize(row);
	return number;
}

struct database *database_open(const char *path, const char *name)
{
	struct database *database = mem_zeroed(1, sizeof(*database));
	char *uri = uri_of(path);
	struct stat status = { 0 };

	database->name = name;
	stat(path, &status);
	database->checks_left = 1000 + (uint64_t)status.st_size * STEPS_PER_BYTE / STEPS_PER_CHECK;
	if (succeeds(database,
	             sqlite3_open_v2(uri, &database->handle,
	                             SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
	                             NULL))) {
		sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, TEXT_BYTES_MAX);
		sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, is_endless, database);
	}
	/* SQLite would take the missing end of the last page for zeros. */
	if (first_number(database, mem_strdup("PRAGMA page_count")) *
	            first_number(database, mem_strdup("PRAGMA page_size")) >
	    status.st_size)
		fail(database, "its last page is not whole");
	free(uri);
	return database;
}

int database_close(struct database *database, struct error *error)
{
	bool failed = database->failed;

	if (failed)
		*error = database->error;
	sqlite3_close(database->handle);
	free(database);
	return -failed;
}

/* Views and virtual tables, which have no pages, would run what the file's author wrote. */
bool database_has(struct database *database, const char *table)
{
	return first_number(database,
	                    mem_format("SELECT 1 FROM sqlite_master WHERE type = 'table' AND "
	                               "rootpage > 0 AND name = '%s' COLLATE NOCASE",
	                               table));
}

/* The first of "a|b" that is among the table's, as SQL. It ends at a blank. */
static void append_column(struct block *sql, const char *choices, sqlite3_stmt *all)
{
	for (size_t length; *choices && *choices != ' ';
	     choices += length + (choices[length] == '|')) {
		length = strcspn(choices, "| ");
		for (int i = 0; i < sqlite3_column_count(all); i++) {
			const char *name = sqlite3_column_name(all, i);

			if (name && strlen(name) == length && !strncasecmp(name, choices, length)) {
				block_append(sql, "[", 1);
				block_append(sql, choices, length);
				block_append(sql, "]", 1);
				return;
			}
		}
	}
	block_append(sql, "NULL", strlen("NULL"));
}

sqlite3_stmt *database_select(struct database *database, const char *table, const char *columns,
                              const char *rest)
{
	struct block list = { 0 };
	sqlite3_stmt *all, *selection;

	if (!database_has(database, table) ||
	    !(all = prepare(database, mem_format("SELECT * FROM [%s]", table))))
		return NULL;
	for (int i = 0; *columns; i++) {
		char alias[24];

		append_column(&list, columns, all);
		columns += strcspn(columns, " ");
		columns += *columns == ' ';
		block_append(&list, alias, sprintf(alias, " AS c%d%s", i, *columns ? ", " : ""));
	}
	selection = prepare(database, mem_format("SELECT %.*s FROM [%s] %s", (int)list.count,
	                                         list.items, table, rest));
	sqlite3_finalize(all);
	vec_free(&list);
	return selection;
}

bool database_step(struct database *database, sqlite3_stmt *row)
{
	int code = row && !database->failed ? sqlite3_step(row) : SQLITE_DONE;

	if (code == SQLITE_ROW)
		return true;
	succeeds(database, code);
	sqlite3_reset(row);
	return false;
}
