/* Variables that release what they hold when they go out of scope, and small common macros. */
#pragma once
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For a struct held by value: `CLEANUP(map_free) struct map seen = { 0 };` */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* After `DEFINE_AUTO(model, model_free)`, write `AUTO(model) *model = NULL;` */
#define DEFINE_AUTO(tag, release)                                                           \
	static inline __attribute__((unused)) void auto_release_##tag(struct tag **pointer) \
	{                                                                                   \
		if (*pointer)                                                               \
			release(*pointer);                                                  \
	}
#define AUTO(tag) CLEANUP(auto_release_##tag) struct tag

#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(close_fd)
#define AUTO_FCLOSE CLEANUP(cleanup_fclose)
#define AUTO_CLOSEDIR CLEANUP(cleanup_closedir)

/* Moves a pointer out of its variable, so that the scope no longer releases it. */
#define take_pointer(variable)                                \
	({                                                    \
		__typeof__(*(variable)) taken_ = *(variable); \
		*(variable) = NULL;                           \
		taken_;                                       \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(take_fd(fd));
}

static inline void cleanup_free(void *variable)
{
	free(*(void **)variable);
}

static inline void cleanup_fclose(FILE **file)
{
	if (*file)
		fclose(*file);
}

static inline void cleanup_closedir(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
