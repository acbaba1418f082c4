#include "data/growth/grown.h"

#include "models/values/hash.h"
#include "sim/random.h"

void grown_hashes(const struct field *field,
                  const struct value *(*own_value)(const struct field *, uint64_t code),
                  const uint64_t *codes, size_t count, int64_t *hashes)
{
    enum { BLOCK = 128 };
    for (size_t start = 0; start < count; start += BLOCK) {
        struct value values[BLOCK];
        size_t places[BLOCK], known = 0;
        for (size_t i = start; i < count && i < start + BLOCK; i++) {
            const struct value *value = own_value(field, codes[i]);
            if (value) {
                values[known] = *value;
                places[known++] = i;
            } else {
                /* MD5 would scatter new values at random too, at many times the cost. */
                hashes[i] = (int64_t)random_mix(codes[i]);
            }
        }
        int64_t digests[BLOCK];
        hash_values(values, known, digests);
        for (size_t i = 0; i < known; i++) {
            hashes[places[i]] = digests[i];
        }
    }
}
