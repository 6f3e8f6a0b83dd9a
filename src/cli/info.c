#include "analysis/overview.h"
#include "cli/flags.h"
#include "export/json.h"
#include "export/text_table.h"
#include "machine/facts.h"

static const struct argp_option flags[] = {
	{ "machine", OWN_FLAG, "ROOT", OPTION_ARG_OPTIONAL,
	  "describe this machine, or the one whose /proc and /sys are under ROOT, and read no recording",
	  1 },
	{ 0 },
};

static struct error *take(void *options, int key, const char *value)
{
	const char **root = options;

	*root = value ? value : "";
	return **root && access(*root, X_OK) ? error_from_errno("cannot open %s", *root) : NULL;
}

static const struct syntax syntax = {
	.usage = "[FILE]\n--machine[=ROOT]",
	.about = "Shows what a recording holds, the machine that it came from, and its quality.",
	.groups = FLAGS_RESULT | FLAGS_LIMIT,
	.flags = flags,
	.take = take,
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
	return NULL;
}

/* The machine reads as a recording that holds nothing else. */
static struct error *model_of_machine(const char *root, struct model **model)
{
	struct machine_fact facts[MACHINE_FACTS_MAX];
	struct hardware hardware;

	hardware_discover(root, &hardware);
	TRY(model_new(model));
	for (size_t i = 0, count = machine_facts(&hardware, facts); i < count; i++)
		TRY(model_add(*model, &EVENT(property, 0, wire_text_of(facts[i].key),
					     wire_text_of(facts[i].value))));
	return NULL;
}

static struct error *describe_machine(struct invocation *invocation, const char *root)
{
	static const struct column columns[] = {
		{ "schema" },
		{ "hardware", "Machine" },
		{ "budgets", "Budgets" },
	};
	AUTO(model) *model = NULL;
	AUTO(table) *hardware = NULL;
	AUTO(table) *budgets = NULL;
	AUTO(table) *info = NULL;

	if (invocation->operands.count)
		return error_hint(usage_error(invocation, "give either a FILE or --machine"),
				  "a ROOT goes after an equals sign: --machine=ROOT");
	TRY(open_result(invocation, NULL));
	TRY(model_of_machine(root, &model));
	TRY(hardware_record(model, &hardware));
	TRY(budgets_record(model, &budgets));
	TRY(TABLE_NEW(columns, &info));
	TRY(TABLE_ADD(info, CELL(NUMBER, JSON_SCHEMA), RECORD_CELL(&hardware),
		      RECORD_CELL(&budgets)));
	if (!invocation->wants_json)
		return print_text(invocation, model, info);
	json_write_record(invocation->screen.out, model, info);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	static const struct column columns[] = {
		{ "schema" },
		{ "recording", "Recording" },
		{ "hardware", "Machine" },
		{ "budgets", "Budgets" },
		{ "quality", "Quality" },
		{ "threads", "Threads" },
	};
	AUTO(model) *model = NULL;
	AUTO(table) *recording = NULL;
	AUTO(table) *hardware = NULL;
	AUTO(table) *budgets = NULL;
	AUTO(table) *quality = NULL;
	AUTO(table) *threads = NULL;
	AUTO(table) *info = NULL;
	const char *root = NULL;

	TRY(parse_arguments(invocation, &syntax, &root));
	if (root)
		return describe_machine(invocation, root);
	TRY(obtain_model(invocation, 0, &model));
	TRY(recording_record(model, &recording));
	TRY(hardware_record(model, &hardware));
	TRY(budgets_record(model, &budgets));
	TRY(quality_record(model, &quality));
	TRY(threads_table(model, &threads));
	TRY(TABLE_NEW(columns, &info));
	TRY(TABLE_ADD(info, CELL(NUMBER, JSON_SCHEMA), RECORD_CELL(&recording),
		      RECORD_CELL(&hardware), RECORD_CELL(&budgets), RECORD_CELL(&quality),
		      TABLE_CELL(&threads)));
	if (invocation->wants_json) {
		json_write_record(invocation->screen.out, model, info);
		return NULL;
	}
	TRY(print_text(invocation, model, info));
	text_write_quality(&invocation->screen, model, NULL);
	return NULL;
}

const struct subcommand info_command = { "info", "show a recording's machine, threads and quality",
					 run };
