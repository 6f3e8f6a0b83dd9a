#include "export/formats.h"

extern const struct format folded_format;

const struct format *const formats[] = {
	&folded_format,
	NULL,
};
