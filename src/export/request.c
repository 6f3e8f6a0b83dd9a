/* What the formats share. */
#include "export/formats.h"

#include <errno.h>

struct error *export_write(FILE *out, const void *data, size_t size)
{
	if (fwrite_unlocked(data, 1, size, out) < size || ferror_unlocked(out))
		return error_from_errno("cannot write the export");
	return NULL;
}

struct error *export_check_subject(const struct export_request *request)
{
	const struct subject_options *chosen = &request->options.subject;
	struct subject subject;

	if (!chosen->tid && !chosen->from_ns && !chosen->to_ns)
		return NULL;
	return subject_choose(request->model, chosen, &subject);
}

bool export_may_skip(const struct error *err)
{
	return err->code != ENOMEM;
}
