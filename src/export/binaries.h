/* The files behind frames' modules, which the model knows only by their base names. */
#pragma once
#include "model/model.h"

struct binary {
	const char *name;

	const char *path;     /* only the name, where several files share it */
	const char *build_id; /* in hexadecimal; empty if unknown, or if several builds share it */
	bool is_written;      /* the exporter's own */
};

/* Makes a set of struct binary, to be searched by a frame's `module`. */
struct error *binaries_list(const struct model *model, struct set *binaries);

/* For a frame whose function is unknown, this is its module. */
static inline const char *frame_title(const struct frame *frame)
{
	if (frame->function)
		return frame->function;
	return frame->module ? frame->module : "?";
}
