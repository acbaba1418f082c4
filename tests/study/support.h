#pragma once

#include "study/load/load.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Loads a small scenario, "small.json", after settings as for --set, joined by semicolons. It has
 * the fields `user` (the key) and `day`, and one phase, an insert. */
bool load_changed(const char *settings, struct loaded_scenario *loaded, struct error *error);
