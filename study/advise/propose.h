/* The keys worth simulating. */
#pragma once

#include "study/advise/subject.h"

/* Appends keys that the list lacks. For each field that queries use but that no key may have, it
 * appends a sentence to `notes`. */
void propose_keys(const struct subject *subject, json_t *keys, json_t *notes);
