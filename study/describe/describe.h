/* The scenario language for editors and for people, made from the loader's own tables. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* JSON Schema, draft 2020-12. It checks each value by itself; the loader also checks that they fit
 * together. */
json_t *describe_schema(void);

/* A Markdown page with every key. */
void describe_reference(FILE *out);
