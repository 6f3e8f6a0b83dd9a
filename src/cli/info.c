#include "analysis/overview.h"
#include "cli/flags.h"
#include "export/json.h"
#include "export/text_table.h"

static const struct syntax syntax = {
	.usage = "[FILE]",
	.about = "Shows what a recording holds, the machine that it came from, and its quality.",
	.groups = FLAGS_RESULT | FLAGS_LIMIT,
};

static struct error *print_text(const struct invocation *invocation, const struct model *model,
				const struct table *info)
{
	const struct screen *screen = &invocation->screen;

	for (size_t i = 1; i < info->column_count; i++) {
		const struct cell *part = &table_row(info, 0)[i];

		screen_paragraph(screen, STRONG, "%s", info->columns[i].title);
		if (part->kind == CELL_RECORD)
			TRY(text_write_record(screen, model, part->table));
		else
			TRY(text_write_table(screen, model, part->table, invocation->most_rows));
		putc('\n', screen->out);
	}
	text_write_quality(screen, model, NULL);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	static const struct column columns[] = {
		{ "schema" },
		{ "recording", "Recording" },
		{ "hardware", "Machine" },
		{ "quality", "Quality" },
		{ "threads", "Threads" },
	};
	AUTO(model) *model = NULL;
	AUTO(table) *recording = NULL;
	AUTO(table) *hardware = NULL;
	AUTO(table) *quality = NULL;
	AUTO(table) *threads = NULL;
	AUTO(table) *info = NULL;

	TRY(parse_arguments(invocation, &syntax, NULL));
	TRY(obtain_model(invocation, 0, &model));
	TRY(recording_record(model, &recording));
	TRY(hardware_record(model, &hardware));
	TRY(quality_record(model, &quality));
	TRY(threads_table(model, &threads));
	TRY(TABLE_NEW(columns, &info));
	TRY(TABLE_ADD(info, CELL(NUMBER, JSON_SCHEMA), RECORD_CELL(&recording),
		      RECORD_CELL(&hardware), RECORD_CELL(&quality), TABLE_CELL(&threads)));
	if (!invocation->wants_json)
		return print_text(invocation, model, info);
	json_write_record(invocation->screen.out, model, info);
	return NULL;
}

const struct subcommand info_command = { "info", "show a recording's machine, threads and quality",
					 run };
