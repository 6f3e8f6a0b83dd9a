/* A library for dlopen(). -DINNER gives each build a function name of its own. */
#include "planted.h"

#ifndef INNER
#define INNER plugin_inner
#endif

FRAME static void INNER(void (*callback)(void))
{
	callback();
}

FRAME void plugin_entry(void (*callback)(void))
{
	INNER(callback);
}
