/* The ways to choose what a search tries next. Each adds nothing once it has no more to ask. */
#pragma once

#include "study/search/trials.h"

/* For a goal that is a varied key: walks along its axis, with the other keys as in `through`. Only
 * values that would beat the best trial are of interest. */
void line_wish(const struct search *search, struct point through, struct wishes *wishes);

/* For any goal: covers the space evenly, descends from the best points with Nelder and Mead's
 * simplex, and then tries the best one's neighbours. It keeps to the first `tries` trials. */
void simplex_wish(const struct search *search, int tries, struct wishes *wishes);
