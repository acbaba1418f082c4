/* The outcome in words, for the terminal and the page. Each function returns a new array of
 * sentences. */
#pragma once

#include <jansson.h>

/* The result's own findings, then what its figures say. */
json_t *findings_of(const json_t *result);

/* A line for each failed expectation, and for each that passed if they are few; then the total. */
json_t *findings_of_expectations(const json_t *result);
