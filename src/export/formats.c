#include "export/formats.h"

extern const struct format html_format;
extern const struct format folded_format;

const struct format *const formats[] = {
	&folded_format,
	&html_format,
	NULL,
};
