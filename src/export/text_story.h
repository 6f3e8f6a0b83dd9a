/* The answer to "why was this slow?", in words, on one screen. */
#pragma once
#include "analysis/story.h"
#include "export/screen.h"

struct error *text_write_story(const struct screen *screen, const struct story *story);
