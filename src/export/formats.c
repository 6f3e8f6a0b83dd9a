#include "export/formats.h"

extern const struct format html_format;
extern const struct format folded_format;
extern const struct format perfetto_format, pprof_format, sqlite_format, jsonl_format;

const struct format *const formats[] = {
	&folded_format, &html_format, &perfetto_format, &pprof_format, &sqlite_format,
	&jsonl_format,	NULL,
};
