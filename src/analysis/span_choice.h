/* Which spans `why` explains, and which it sets beside them. */
#pragma once
#include "analysis/subject.h"

/* A span, an epoch, or all the spans of a request. */
struct timed_span {
	uint64_t from_ns, to_ns;
	uint32_t first, last; /* the marks that begin and end it */
};

static inline struct timed_span timed_span_of(const struct spans *spans, const struct mark *mark)
{
	uint32_t number = mark_number(spans, mark);

	return (struct timed_span){ mark->time_ns, mark->end_ns, number, number };
}

/* For qsort. */
int slower_span_first(const void *left, const void *right);

struct span_choice {
	ARRAY(struct timed_span) all;	     /* that the options match, slowest first */
	size_t slow_count;		     /* the first ones, which are the subject */
	size_t typical_first, typical_count; /* those around the median; there may be none */
	bool name_was_guessed;
};

/* Whether the subject is spans: the options say so, or the recording has nothing else. */
bool subject_is_spans(const struct model *model, const struct subject_options *options);

struct error *spans_choose(const struct model *model, const struct subject_options *options,
			   struct span_choice *out);

/* The subject that one of them makes. */
struct subject subject_of_span(const struct model *model, const struct timed_span *span);

/* The slowest one, with what the choice as a whole should be called. */
struct subject subject_of_choice(const struct model *model, const struct subject_options *options,
				 const struct span_choice *choice);

/* By nearest rank: the index of a percentile in a list that is sorted longest first. */
static inline size_t percentile_index(size_t count, size_t percent)
{
	return count - MAX(howmany(count * percent, 100), 1);
}

void span_choice_free(struct span_choice *choice);
