/* The text log of MongoDB 4.2 and earlier. Each line about an operation becomes a record in the
 * form of a profile's. */
#pragma once

#include "data/formats/records.h"

extern const struct record_format text_log_format;
