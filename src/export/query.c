#include "export/query.h"

#include "base/text.h"
#include "base/units.h"
#include "export/database.h"

#include <ctype.h>

enum {
	RESULT_BYTES_MAX = 256 << 20,
	TEXT_OVERHEAD_BYTES = 48,
	STEPS_PER_PROGRESS = 1000000
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct omission {
	const char *table, *message, *hint;
};

struct query {
	const char *sql;
	struct database database;
	sqlite3_stmt *statement;
	bool lists_tables, was_refused;
	/* For messages. */
	struct strings texts;
	ARRAY(const char *) tables;
	ARRAY(struct omission) omissions;
	size_t result_bytes;
};

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* A word in a comment or a string counts too, which costs only time. */
static bool has_word(const char *sql, const char *word)
{
	for (const char *at = sql; (at = strcasestr(at, word)); at++)
		if ((at == sql || !is_word_character(at[-1])) &&
		    !is_word_character(at[strlen(word)]))
			return true;
	return false;
}

static enum need need(void *context, const char *name)
{
	struct query *query = context;
	const char *kept = strings_add(&query->texts, name);

	/* Without memory, a hint is merely shorter. */
	if (kept)
		(void)array_push(&query->tables, kept);
	if (has_word(query->sql, name))
		return NEED_ROWS;
	return query->lists_tables ? NEED_COLUMNS : NEED_NOTHING;
}

static struct error *omit(void *context, const char *name, const struct error *reason)
{
	struct query *query = context;
	struct omission omission = {
		strings_add(&query->texts, name),
		strings_add(&query->texts, reason->message),
		reason->hint ? strings_add(&query->texts, reason->hint) : NULL,
	};

	TRY_ALLOC(omission.table && omission.message && array_push(&query->omissions, omission));
	return NULL;
}

/* Whether a statement writes is checked apart: json_each() seems to, when it declares itself. */
static int authorise(void *context, int action, const char *first, const char *second,
		     const char *schema, const char *trigger)
{
	bool is_refused = action == SQLITE_ATTACH || action == SQLITE_DETACH ||
			  action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT;

	if (action == SQLITE_PRAGMA)
		is_refused = strcasecmp(first, "table_info") != 0 &&
			     strcasecmp(first, "table_list") != 0;
	if (action == SQLITE_FUNCTION)
		is_refused = strcasecmp(second, "load_extension") == 0 ||
			     strcasecmp(second, "fts3_tokenizer") == 0;
	((struct query *)context)->was_refused |= is_refused;
	return is_refused ? SQLITE_DENY : SQLITE_OK;
}

static struct error *refusal(void)
{
	return error_hint(error_new("a query can only read the recording's tables"),
			  "`wallpath export --format sqlite` makes a database that you can change");
}

static struct error *missing_table(const struct query *query, const char *name)
{
	const char *nearest = NULL;

	name += text_starts_with(name, "main.") ? strlen("main.") : 0;
	array_for_each(omission, &query->omissions)
		if (strcasecmp(omission->table, name) == 0) {
			struct error *err = error_new("this recording has no table %s: %s", name,
						      omission->message);

			return omission->hint ? error_hint(err, "%s", omission->hint) : err;
		}
	array_for_each(table, &query->tables)
		if (!nearest || text_distance(*table, name) < text_distance(nearest, name))
			nearest = *table;

	struct error *err = error_new("the query failed: no such table: %s", name);

	if (nearest && text_distance(nearest, name) <= 2)
		return error_hint(err, "did you mean %s?", nearest);
	return error_hint(err, "'SELECT name FROM sqlite_schema' lists the tables");
}

static struct error *failure(const struct query *query)
{
	static const char no_table[] = "no such table: ";
	const char *message = query->database.sqlite.errmsg(query->database.connection);

	TRY_ALLOC(message);
	if (query->was_refused)
		return refusal();
	if (text_starts_with(message, no_table))
		return missing_table(query, message + strlen(no_table));

	struct error *err = error_new("the query failed: %s", message);

	if (text_starts_with(message, "no such column"))
		return error_hint(err, "'PRAGMA table_info(TABLE)' lists a table's columns");
	return err;
}

static struct error *prepare(struct query *query)
{
	const struct database *database = &query->database;
	sqlite3_stmt *second = NULL;
	const char *rest;

	database->sqlite.limit(database->connection, SQLITE_LIMIT_ATTACHED, 0);
	database->sqlite.limit(database->connection, SQLITE_LIMIT_LENGTH, RESULT_BYTES_MAX / 2);
	database->sqlite.set_authorizer(database->connection, authorise, query);
	if (database->sqlite.prepare_v2(database->connection, query->sql, -1, &query->statement,
					&rest))
		return failure(query);
	if (!query->statement)
		return error_hint(error_new("the query is empty"), "try: 'SELECT * FROM threads'");
	if (!database->sqlite.stmt_readonly(query->statement) ||
	    !database->sqlite.column_count(query->statement))
		return refusal();

	bool has_more =
		database->sqlite.prepare_v2(database->connection, rest, -1, &second, NULL) ||
		second;

	database->sqlite.finalize(second);
	return has_more ? error_hint(error_new("there is more after the query's end"),
				     "give one statement at a time") :
			  NULL;
}

static bool has_column(const struct column *columns, size_t count, const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (columns[i].key == key)
			return true;
	return false;
}

/* A JSON object cannot hold a key twice, so a second `name` becomes `name_2`. */
static struct error *name_columns(const struct query *query, struct query_result *result)
{
	size_t count = (size_t)query->database.sqlite.column_count(query->statement);

	result->columns = calloc(count, sizeof(*result->columns));
	TRY_ALLOC(result->columns);
	for (size_t i = 0; i < count; i++) {
		const char *name = query->database.sqlite.column_name(query->statement, (int)i);
		const char *key = name ? strings_add(&result->names, name) : NULL;

		for (unsigned int copy = 2; key && has_column(result->columns, i, key); copy++)
			key = strings_format(&result->names, "%s_%u", name, copy);
		TRY_ALLOC(key);
		result->columns[i] = (struct column){ key, key };
	}
	return table_new(result->columns, count, &result->rows);
}

/* A blob, or a text with a NUL in it, in hexadecimal. NULL without memory. */
static const char *add_hexadecimal(struct strings *texts, const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = calloc(2 * size + 1, 1);

	for (size_t i = 0; text && i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text ? strings_add(texts, text) : NULL;
}

static struct error *read_cell(struct query *query, int column, struct strings *texts,
			       struct cell *cell)
{
	const struct database *database = &query->database;
	int type = database->sqlite.column_type(query->statement, column);

	*cell = NULL_CELL;
	if (type == SQLITE_INTEGER)
		*cell = CELL(NUMBER, database->sqlite.column_int64(query->statement, column));
	if (type == SQLITE_FLOAT)
		*cell = (struct cell){ CELL_REAL, .real = database->sqlite.column_double(
							  query->statement, column) };
	if (type != SQLITE_TEXT && type != SQLITE_BLOB)
		return NULL;

	const void *data = database->sqlite.column_blob(query->statement, column);
	size_t size = data ? (size_t)database->sqlite.column_bytes(query->statement, column) : 0;
	size_t known = texts->by_hash.count;

	*cell = text_cell(type == SQLITE_BLOB || (size && memchr(data, 0, size)) ?
				  add_hexadecimal(texts, data, size) :
				  strings_add_sized(texts, size ? data : "", size));
	TRY_ALLOC(cell->kind == CELL_TEXT);
	if (texts->by_hash.count > known)
		query->result_bytes += strlen(cell->text) + TEXT_OVERHEAD_BYTES;
	return NULL;
}

static struct error *read_rows(struct query *query, struct table *rows)
{
	AUTO_FREE struct cell *cells = calloc(rows->column_count, sizeof(*cells));
	int status;

	TRY_ALLOC(cells);
	while ((status = query->database.sqlite.step(query->statement)) == SQLITE_ROW) {
		for (size_t i = 0; i < rows->column_count; i++) {
			TRY(read_cell(query, (int)i, &rows->texts, &cells[i]));
			query->result_bytes += sizeof(*cells);
			if (query->result_bytes > RESULT_BYTES_MAX)
				return error_hint(
					error_new("the result is larger than %s",
						  format_size(RESULT_BYTES_MAX).text),
					"add a LIMIT, or use `wallpath export --format sqlite`");
		}
		TRY(table_add_row(rows, cells, rows->column_count));
	}
	return status == SQLITE_DONE ? NULL : failure(query);
}

static int show_progress(void *progress)
{
	progress_begin(progress, "running the query", 0);
	return 0;
}

static void query_free(struct query *query)
{
	if (query->statement)
		query->database.sqlite.finalize(query->statement);
	database_close(&query->database);
	strings_free(&query->texts);
	array_free(&query->tables);
	array_free(&query->omissions);
}

struct error *query_run(const struct export_request *request, const char *sql,
			struct query_result *result)
{
	CLEANUP(query_free)
	struct query query = {
		.sql = sql + (text_starts_with(sql, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		.lists_tables = has_word(sql, "sqlite_schema") || has_word(sql, "sqlite_master") ||
				strcasestr(sql, "table_list"),
	};

	TRY(database_open(&query.database, ""));
	TRY(database_fill(&query.database, request,
			  &(struct relation_sink){ need, .omit = omit, .context = &query }));
	TRY(prepare(&query));
	TRY(name_columns(&query, result));
	query.database.sqlite.progress_handler(query.database.connection, STEPS_PER_PROGRESS,
					       show_progress, request->progress);
	return read_rows(&query, result->rows);
}

void query_result_free(struct query_result *result)
{
	if (result->rows)
		table_free(result->rows);
	free(result->columns);
	strings_free(&result->names);
}
