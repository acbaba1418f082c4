/* A tournament tree: finds the least of a fixed number of words, and replaces any of them without a
 * branch. `tree` has 2 * leaves words, where leaves is a power of two; tree[1] is the least, and
 * word i is tree[leaves + i]. Callers pack i into a word's low bits to learn which one won. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline void tournament_set(uint64_t *tree, size_t leaves, size_t index, uint64_t word)
{
    size_t node = leaves + index;
    tree[node] = word;
    while (node > 1) {
        uint64_t rival = tree[node ^ 1];
        word = rival < word ? rival : word;
        node /= 2;
        tree[node] = word;
    }
}

/* Plays every match, after the leaves were written directly. */
static inline void tournament_build(uint64_t *tree, size_t leaves)
{
    for (size_t node = leaves - 1; node > 0; node--) {
        tree[node] = tree[2 * node] < tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];
    }
}
