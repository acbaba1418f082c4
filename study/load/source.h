#pragma once

#include "base/error.h"
#include "data/growth/setting.h"

#include <jansson.h>

/* Sets the setting's part from the collection's `source_part`, if it has one. */
bool source_part_read(json_t *collection, struct source_setting *setting, struct error *error);
