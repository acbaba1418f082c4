/* The documents of a collection, whether generated or read from a file.
 *
 * No document is stored. Each has a number, from 0 in the order of insertion, and each field is a
 * pure function from that number to a code. Codes are integers that sort as the field's values do,
 * so the simulation works on codes and asks for a value only to hash it or to show it.
 * Only `history` and `growth` change after they are made. Each run has its own of those, so runs on
 * several threads may share a file's documents. */
#pragma once

#include "models/values/value.h"

#include <stdbool.h>

enum { FIELD_SCRATCH_BYTES = 256 };

/* Room for the bytes of a value that is made on demand. */
struct field_scratch {
    char bytes[FIELD_SCRATCH_BYTES];
};

struct field {
    const struct field_type *type;
    const char *name;
    uint64_t code_count; /* codes run from 0 to code_count - 1; at most 2^62 */
    bool monotonic;      /* it rises or falls with the document number, or nearly so */
    bool ordered;        /* its code never falls as the document number rises */
    /* So many logged values are of another type, or lie past the field's ends, that the log must
     * speak of documents that the file does not show. */
    bool lacks_logged_types, lacks_logged_ends;
};

/* The codes from `first` up to but without `end`. An empty span lies just below `first`. */
struct code_span {
    uint64_t first, end;
};

struct field_type {
    void (*codes)(const struct field *field, const int64_t *documents, size_t count,
                  uint64_t *codes);
    struct value (*value)(const struct field *field, uint64_t code, struct field_scratch *scratch);
    /* The expected share of the first `documents` whose code is from `first` to `last`. */
    double (*share)(const struct field *field, uint64_t first, uint64_t last, int64_t documents);
    /* Optional: the last code whose value is below this code's value plus `width`. */
    uint64_t (*reach)(const struct field *field, uint64_t code, int64_t width);
    /* Optional: these codes' hashes, for a field that knows them faster than by hashing. */
    void (*hashes)(const struct field *field, const uint64_t *codes, size_t count, int64_t *hashes);
    /* Optional: codes among which field_code_from will end, or else at their end. */
    struct code_span (*narrow)(const struct field *field, const struct value *value);
    /* Optional: where codes that a log names lie once the collection has this many documents. */
    struct code_span (*follow)(const struct field *field, struct code_span span, int64_t documents);
    /* Optional: the likely share of a value that no code has, as the file is only a sample. */
    double (*missed_share)(const struct field *field, int64_t documents);
};

struct documents {
    const struct field *const *fields;
    size_t field_count;
    int64_t mean_size_bytes;
    int64_t recorded;       /* how many are in the file, and not grown from those; 0 if generated */
    int64_t recorded_bytes; /* of those */
    const uint32_t *recorded_rows; /* their rows in the file by age; NULL if that is its order */
    /* The BSON sizes of documents; NULL if all have the mean size. */
    void (*sizes)(const struct documents *self, const int64_t *documents, size_t count,
                  int32_t *sizes);
    struct history *history; /* NULL unless a field depends on the run */
    struct growth *growth;   /* NULL unless the run grows documents */
};

/* NULL if there is no such field. */
const struct field *documents_field(const struct documents *documents, const char *name);

static inline uint64_t field_code(const struct field *field, int64_t document)
{
    uint64_t code;
    field->type->codes(field, &document, 1, &code);
    return code;
}

/* How many of the first `documents` have a lower code in an ordered field. */
int64_t field_documents_below(const struct field *field, uint64_t code, int64_t documents);

/* The lowest code whose value is not below `value`; code_count if there is none. */
uint64_t field_code_from(const struct field *field, const struct value *value);

/* Whether the code, which may be code_count, has this value. */
bool field_code_has(const struct field *field, uint64_t code, const struct value *value);

/* The last code in `value <= field < value + width`, where `value` is that of `code`. Fields whose
 * values are no numbers or dates count `width` in codes. */
uint64_t field_reach(const struct field *field, uint64_t code, int64_t width);

void field_hashes(const struct field *field, const uint64_t *codes, size_t count, int64_t *hashes);

void documents_sizes(const struct documents *documents, const int64_t *numbers, size_t count,
                     int32_t *sizes);
