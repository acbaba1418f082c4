#include "models/documents/key_sort.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 32 };

struct keyed {
    shardsim_key *keys;
    int64_t *documents;
};

static void sort_few(struct keyed all, size_t first, size_t end)
{
    for (size_t i = first + 1; i < end; i++) {
        shardsim_key key = all.keys[i];
        int64_t document = all.documents[i];
        size_t place = i;
        for (; place > first && all.keys[place - 1] > key; place--) {
            all.keys[place] = all.keys[place - 1];
            all.documents[place] = all.documents[place - 1];
        }
        all.keys[place] = key;
        all.documents[place] = document;
    }
}

/* A radix sort from the highest digit, so that its time does not follow the length of the keys. */
static void sort_range(struct keyed all, struct keyed spare, size_t first, size_t end, int bits)
{
    if (end - first <= FEW) {
        sort_few(all, first, end);
        return;
    }
    shardsim_key differing = 0;
    bool sorted = true;
    for (size_t i = first + 1; i < end; i++) {
        differing |= all.keys[i] ^ all.keys[first];
        sorted &= all.keys[i - 1] <= all.keys[i];
    }
    if (sorted) {
        return;
    }
    while (!(differing >> (bits - 1))) {
        bits--;
    }
    int shift = bits > DIGIT_BITS ? bits - DIGIT_BITS : 0;
    size_t ends[DIGITS + 1] = {first};
    for (size_t i = first; i < end; i++) {
        ends[(size_t)(all.keys[i] >> shift) % DIGITS + 1]++;
    }
    for (size_t digit = 1; digit < DIGITS; digit++) {
        ends[digit] += ends[digit - 1];
    }
    for (size_t i = first; i < end; i++) {
        size_t place = ends[(size_t)(all.keys[i] >> shift) % DIGITS]++;
        spare.keys[place] = all.keys[i];
        spare.documents[place] = all.documents[i];
    }
    memcpy(all.keys + first, spare.keys + first, (end - first) * sizeof *all.keys);
    memcpy(all.documents + first, spare.documents + first, (end - first) * sizeof *all.documents);
    for (size_t digit = 0; digit < DIGITS; first = ends[digit++]) {
        sort_range(all, spare, first, ends[digit], shift);
    }
}

void keys_sort(shardsim_key *keys, int64_t *documents, size_t count, int bits)
{
    struct keyed spare = {memory_resize(NULL, count, sizeof *keys),
                          memory_resize(NULL, count, sizeof *documents)};
    sort_range((struct keyed){keys, documents}, spare, 0, count, bits);
    free(spare.keys);
    free(spare.documents);
}
