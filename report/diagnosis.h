/* Shows the diagnosis of a real cluster. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void diagnosis_print(const json_t *diagnosis, FILE *out);
