/* The answer of `why` for spans: how the slow ones differ from the median, then their story. */
#pragma once
#include "analysis/contrast.h"
#include "analysis/story.h"
#include "export/screen.h"

struct error *text_write_contrast(const struct screen *screen, const struct contrast *contrast,
				  const struct story *story);

/* "The slowest 20 of 2,000 `request` spans", or "Request 7". */
void name_span_subject(const struct subject *subject, char *text, size_t size);
