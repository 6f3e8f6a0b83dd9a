#include "export/binaries.h"

struct error *binaries_list(const struct model *model, struct set *binaries)
{
	*binaries = SET_KEYED(struct binary, path);
	array_for_each(module, &model->definitions.modules) {
		struct binary *binary = set_put(binaries, &module->name);

		TRY_ALLOC(binary);
		if (!binary->path)
			*binary = (struct binary){ module->name, module->path, module->build_id };
		if (binary->path != module->path)
			binary->path = module->name;
		if (binary->build_id != module->build_id)
			binary->build_id = "";
	}
	return NULL;
}
