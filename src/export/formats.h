/* The formats of `wallpath export`. Adding one takes a file here and a line in formats.c. */
#pragma once
#include "analysis/views.h"
#include "export/progress.h"

struct export_request {
	const struct model *model;
	const struct view *view; /* for a format that holds one stack profile */
	struct view_options options;
	const char *path;	   /* of the recording, for a format that holds its events */
	struct progress *progress; /* or NULL */
};

struct format {
	const char *name;
	const char *summary;
	struct error *(*write)(const struct export_request *request, FILE *out);
	bool is_binary; /* and so not for a terminal */
};

/* Ends with NULL. */
extern const struct format *const formats[];

/* Fails at once if the disk is full, so that a long export does not go on in vain. */
struct error *export_write(FILE *out, const void *data, size_t size);

/*
 * A format that holds every view skips one that fails, as it does when the recording lacks its
 * source. So it first checks that the subject which the user chose, if any, exists.
 */
bool export_may_skip(const struct error *err);
struct error *export_check_subject(const struct export_request *request);
