#include "export/database.h"

#include "base/text.h"
#include "export/json.h"

#include <dlfcn.h>

#define SQLITE_LIBRARY "libsqlite3.so.0"

/* Nothing needs a journal: a database that fails is thrown away. */
#define SETUP                                                                                   \
	"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;" \
	"PRAGMA cache_size = -65536; BEGIN"

/* As rows, these would grow with the square of a stack's depth. */
static const struct {
	const char *name, *definition;
} stack_views[] = {
	{ "stack_frames",
	  "CREATE VIEW stack_frames AS WITH RECURSIVE walk(stack, depth, node) AS ("
	  "SELECT id, 0, id FROM stacks UNION ALL "
	  "SELECT stack, depth + 1, caller FROM walk JOIN stacks ON id = node WHERE caller) "
	  "SELECT stack, depth, function, module, file, line FROM walk JOIN stacks ON id = node" },
	{ "stack_paths",
	  "CREATE VIEW stack_paths AS WITH RECURSIVE walk(stack, path) AS ("
	  "SELECT id, coalesce(function, module, '?') FROM stacks WHERE caller IS NULL UNION ALL "
	  "SELECT id, path || ';' || coalesce(function, module, '?') "
	  "FROM walk JOIN stacks ON caller = stack) SELECT * FROM walk" },
};

static struct error *check(const struct database *database, int status)
{
	if (status == SQLITE_OK || status == SQLITE_DONE)
		return NULL;

	struct error *err = error_new("cannot build the database: %s",
				      database->sqlite.errmsg(database->connection));

	if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
		return error_hint(err, "set TMPDIR to a folder that has more room");
	return err;
}

static struct error *execute(const struct database *database, const char *sql)
{
	return check(database, database->sqlite.exec(database->connection, sql, NULL, NULL, NULL));
}

static struct error *load_library(struct database *database)
{
#define SQLITE_SYMBOL(name) { "sqlite3_" #name, &database->sqlite.name },
	const struct {
		const char *name;
		void *member;
	} symbols[] = { SQLITE_CALLS(SQLITE_SYMBOL) };

	database->library = dlopen(SQLITE_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	if (!database->library)
		return error_hint(error_new("cannot load SQLite: %s", dlerror()),
				  "try: sudo apt install libsqlite3-0");
	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		void *function = dlsym(database->library, symbols[i].name);

		if (!function)
			return error_new(SQLITE_LIBRARY " lacks %s", symbols[i].name);
		memcpy(symbols[i].member, &function, sizeof(function));
	}
	return NULL;
}

struct error *database_open(struct database *database, const char *path)
{
	TRY(load_library(database));
	TRY(check(database,
		  database->sqlite.open_v2(path, &database->connection,
					   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)));
	return execute(database, SETUP);
}

struct filling {
	struct database *database;
	const struct relation_sink *choice;
};

static enum need need(void *context, const char *name)
{
	const struct relation_sink *choice = ((const struct filling *)context)->choice;
	enum need most = choice->need(choice->context, name);

	for (size_t i = 0; i < COUNT_OF(stack_views) && text_equal(name, "stacks"); i++) {
		enum need view = choice->need(choice->context, stack_views[i].name);

		most = MAX(most, view);
	}
	return most;
}

static struct error *omit(void *context, const char *name, const struct error *reason)
{
	const struct relation_sink *choice = ((const struct filling *)context)->choice;

	return choice ? choice->omit(choice->context, name, reason) : NULL;
}

/* Closes a stream from open_memstream(). */
static struct error *finish_text(FILE *out, char *const *text)
{
	bool has_failed = ferror(out);

	TRY_ALLOC(!fclose(out) && !has_failed && *text);
	return NULL;
}

/* Two statements: one creates the table, and one inserts a row. Names may be keywords. */
static void describe(FILE *out, const struct relation *relation)
{
	static const char *const types[] = {
		[TYPE_ANY] = "",
		[TYPE_KEY] = " INTEGER PRIMARY KEY",
		[TYPE_INTEGER] = " INTEGER",
		[TYPE_UNSIGNED] = " INTEGER",
		[TYPE_REAL] = " REAL",
		[TYPE_TEXT] = " TEXT",
	};

	fprintf(out, "CREATE TABLE \"%s\"", relation->name);
	for (size_t i = 0; i < relation->count; i++)
		fprintf(out, "%s\"%s\"%s", i ? ", " : " (", relation->attributes[i].name,
			types[relation->attributes[i].type]);
	fprintf(out, ")%cINSERT INTO \"%s\" VALUES", '\0', relation->name);
	for (size_t i = 0; i < relation->count; i++)
		fputs(i ? ", ?" : " (?", out);
	putc(')', out);
}

static struct error *begin(void *context, const struct relation *relation)
{
	struct database *database = ((struct filling *)context)->database;
	sqlite3_stmt **insert = &database->inserts[relation->slot];
	AUTO_FREE char *sql = NULL;
	size_t size;
	FILE *out = open_memstream(&sql, &size);

	TRY_ALLOC(out);
	describe(out, relation);
	TRY(finish_text(out, &sql));
	database->sqlite.finalize(take_pointer(insert));
	TRY(execute(database, sql));
	for (size_t i = 0; i < COUNT_OF(stack_views) && text_equal(relation->name, "stacks"); i++)
		TRY(execute(database, stack_views[i].definition));
	return check(database,
		     database->sqlite.prepare_v2(database->connection, sql + strlen(sql) + 1, -1,
						 insert, NULL));
}

static bool is_utf8(const char *text)
{
	while (*text)
		if ((uint8_t)*text < 0x80)
			text++;
		else if (text_next(&text) >= TEXT_INVALID)
			return false;
	return true;
}

/* As in JSON, an invalid byte becomes U+FFFD: many of SQLite's clients fail on one. */
static void write_as_utf8(FILE *out, const char *text)
{
	while (*text) {
		const char *start = text;

		if (text_next(&text) >= TEXT_INVALID)
			fputs("\ufffd", out);
		else
			fwrite(start, 1, (size_t)(text - start), out);
	}
}

static struct error *bind_rewritten(const struct database *database, sqlite3_stmt *insert,
				    int index, const struct cell *cell)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	TRY_ALLOC(out);
	if (cell->kind == CELL_TEXT)
		write_as_utf8(out, cell->text);
	else
		json_write_cell(out, NULL, cell);
	TRY(finish_text(out, &text));
	return check(database,
		     database->sqlite.bind_text(insert, index, take_pointer(&text), -1, free));
}

static struct error *bind_cell(const struct database *database, sqlite3_stmt *insert, int index,
			       const struct cell *cell)
{
	switch (cell->kind) {
	case CELL_NULL:
		return check(database, database->sqlite.bind_null(insert, index));
	case CELL_REAL:
	case CELL_SHARE:
		return check(database, database->sqlite.bind_double(insert, index, cell->real));
	case CELL_TEXT:
		if (!is_utf8(cell->text))
			return bind_rewritten(database, insert, index, cell);
		return check(database, database->sqlite.bind_text(insert, index, cell->text, -1,
								  SQLITE_STATIC));
	case CELL_TABLE:
	case CELL_RECORD:
		return bind_rewritten(database, insert, index, cell);
	default:
		return check(database, database->sqlite.bind_int64(insert, index, cell->number));
	}
}

static struct error *add_row(void *context, const struct relation *relation,
			     const struct cell *cells)
{
	const struct database *database = ((struct filling *)context)->database;
	sqlite3_stmt *insert = database->inserts[relation->slot];

	for (size_t i = 0; i < relation->count; i++)
		TRY(bind_cell(database, insert, (int)i + 1, &cells[i]));
	TRY(check(database, database->sqlite.step(insert)));
	return check(database, database->sqlite.reset(insert));
}

struct error *database_fill(struct database *database, const struct export_request *request,
			    const struct relation_sink *choice)
{
	TRY(relations_write(request,
			    &(struct relation_sink){ choice ? need : NULL, begin, add_row, omit,
						     &(struct filling){ database, choice } }));
	return execute(database, "COMMIT");
}

void database_close(struct database *database)
{
	if (database->connection) {
		for (size_t i = 0; i < COUNT_OF(database->inserts); i++)
			database->sqlite.finalize(database->inserts[i]);
		database->sqlite.close_v2(database->connection);
	}
	if (database->library)
		dlclose(database->library);
	*database = (struct database){ 0 };
}
