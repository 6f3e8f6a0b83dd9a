/* One SQL query on a recording. It can change nothing, and reach no other file. */
#pragma once
#include "export/formats.h"
#include "export/screen.h"

/* A zeroed result is empty. */
struct query_result {
	struct table *rows; /* of integers, reals, texts and nulls */
	struct column *columns;
	struct strings names;
};

/* Builds only the tables that the query names. */
struct error *query_run(const struct export_request *request, const char *sql,
			struct query_result *result);

/* Unlike a view's table, it shows every column and rounds nothing. */
struct error *query_write_text(const struct screen *screen, const struct table *rows,
			       size_t most_rows);

void query_result_free(struct query_result *result);
