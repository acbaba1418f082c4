/* The keys worth simulating.
 *
 * A key starts with `_id` (in a time series, its time), with a prefix that the unique indexes
 * allow, or with one of four fields: those that filters use most and that tell documents apart
 * or, without a log, those with the most recurring values. If one value of such a field would
 * outgrow a chunk, the fields that go with it are added, and then `_id`. */
#pragma once

#include "study/advise/subject.h"

/* Appends keys that the list lacks. For each field that queries use but that no key may have, it
 * appends a sentence to `notes`. */
void propose_keys(const struct subject *subject, json_t *keys, json_t *notes);
