/* A time series is stored, and dumped, as buckets. Each has the value of the meta field that its
 * measurements share, and their other fields as columns, which may be compressed. */
#pragma once

#include "data/formats/records.h"

bool record_is_bucket(const struct record *record);

/* Takes the meta field's name from the metadata beside the file, if that is there. */
struct buckets *buckets_create(const char *path, struct error *error);
void buckets_destroy(struct buckets *buckets);

/* Starts on a bucket, whose bytes it borrows. */
bool buckets_open(struct buckets *buckets, const struct record *bucket, struct error *error);

/* Gives the bucket's next measurement, with the bucket's place. After the last, it has no BSON. */
bool buckets_next(struct buckets *buckets, struct record *measurement, struct error *error);
