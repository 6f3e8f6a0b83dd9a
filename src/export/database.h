/* A SQLite database that is filled with a recording's tables. */
#pragma once
#include "export/relations.h"

#include <sqlite3.h>

/* The library is opened on demand: linking it would slow the start of every other command. */
/* clang-format off */
#define SQLITE_CALLS(CALL)                                                                     \
	CALL(bind_double) CALL(bind_int64) CALL(bind_null) CALL(bind_text) CALL(close_v2)      \
	CALL(column_blob) CALL(column_bytes) CALL(column_count) CALL(column_double)            \
	CALL(column_int64) CALL(column_name) CALL(column_text) CALL(column_type) CALL(errmsg)  \
	CALL(exec) CALL(finalize) CALL(limit) CALL(open_v2) CALL(prepare_v2)                   \
	CALL(progress_handler) CALL(reset) CALL(set_authorizer) CALL(step) CALL(stmt_readonly)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define SQLITE_MEMBER(name) __typeof__(sqlite3_##name) *name;

struct database {
	struct {
		SQLITE_CALLS(SQLITE_MEMBER)
	} sqlite;
	void *library;
	sqlite3 *connection;
	sqlite3_stmt *inserts[RELATION_SLOTS];
};

/* `database` must be zeroed. With the path "", it is in memory and spills to a private file. */
struct error *database_open(struct database *database, const char *path);

/* `choice` may be NULL for all tables. Only its `need`, `omit` and `context` count. */
struct error *database_fill(struct database *database, const struct export_request *request,
			    const struct relation_sink *choice);

void database_close(struct database *database);
