/* JSON Lines: each row of each table as an object, with the table's name under "table". */
#include "export/json.h"
#include "export/relations.h"

#include <inttypes.h>

static struct error *write_line(void *context, const struct relation *relation,
				const struct cell *cells)
{
	FILE *out = context;

	fputs_unlocked("{\"table\":\"", out);
	fputs_unlocked(relation->name, out);
	putc_unlocked('"', out);
	for (size_t i = 0; i < relation->count; i++) {
		fputs_unlocked(",\"", out);
		fputs_unlocked(relation->attributes[i].name, out);
		fputs_unlocked("\":", out);
		if (relation->attributes[i].type == TYPE_UNSIGNED)
			fprintf(out, "%" PRIu64, (uint64_t)cells[i].number);
		else
			json_write_cell(out, NULL, &cells[i]);
	}
	return export_write(out, "}\n", 2);
}

static struct error *write_jsonl(const struct export_request *request, FILE *out)
{
	return relations_write(request,
			       &(struct relation_sink){ .row = write_line, .context = out });
}

const struct format jsonl_format = {
	.name = "jsonl",
	.summary = "every table and event, one JSON object a line",
	.write = write_jsonl,
};
