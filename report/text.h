/* Users' text, made harmless for a terminal or a label. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* A copy, for the caller to free, with a space for each control character. Past `characters_max`
 * it is cut short, and ends with "...". */
char *text_plain(const char *text, size_t characters_max);

/* How many columns of a terminal the UTF-8 text takes. */
size_t text_width(const char *text);

/* A bar one character wide, whose height shows a share from 0 to 1. */
const char *text_column_bar(double share);

/* Prints plain text, folded at 100 columns and aligned after the prefix, and ends the line. */
void text_print_paragraph(FILE *out, const char *prefix, const char *text);
