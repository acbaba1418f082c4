#include "models/workload/survivors.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { LEAF_BITS = 9, LEAF_WORDS = (1 << LEAF_BITS) / 64, FAN_BITS = 4, FAN = 1 << FAN_BITS };

/* A child is NULL if none or all of its numbers are deleted. A leaf has a bit set for each. */
struct branch {
    int64_t deleted[FAN];
    void *children[FAN];
};

static int span_bits(int height)
{
    return LEAF_BITS + FAN_BITS * height;
}

static int64_t span_of(int height)
{
    return INT64_C(1) << span_bits(height);
}

static void free_node(void *node, int height)
{
    for (int i = 0; node && height && i < FAN; i++) {
        free_node(((struct branch *)node)->children[i], height - 1);
    }
    free(node);
}

void survivors_finish(struct survivors *survivors)
{
    free_node(survivors->root, survivors->height);
}

static void *make_node(int height, bool deleted)
{
    if (!height) {
        size_t bytes = LEAF_WORDS * sizeof(uint64_t);
        return memset(memory_allocate(1, bytes), deleted ? 0xff : 0, bytes);
    }
    struct branch *branch = memory_allocate(1, sizeof *branch);
    for (int i = 0; deleted && i < FAN; i++) {
        branch->deleted[i] = span_of(height - 1);
    }
    return branch;
}

static int64_t mark_leaf(uint64_t *words, int64_t first, int64_t end, bool deletes)
{
    int64_t change = 0;
    for (int64_t word = first / 64; word * 64 < end; word++) {
        uint64_t mask = UINT64_MAX << max64(0, first - word * 64) &
                        UINT64_MAX >> max64(0, (word + 1) * 64 - end);
        mask &= deletes ? ~words[word] : words[word];
        words[word] ^= mask;
        change += __builtin_popcountll(mask);
    }
    return deletes ? change : -change;
}

/* The stretch counts from the node's first number. Returns the change in `*deleted`. */
static int64_t mark(void **node, int64_t *deleted, int height, int64_t first, int64_t end,
                    bool deletes)
{
    int64_t span = span_of(height), change = (deletes ? span : 0) - *deleted;
    if (change && end - first < span) {
        *node = *node ? *node : make_node(height, *deleted);
        change = height ? 0 : mark_leaf(*node, first, end, deletes);
        struct branch *branch = *node;
        int64_t part = span / FAN;
        for (int64_t i = first >> (span_bits(height) - FAN_BITS); height && i * part < end; i++) {
            change += mark(&branch->children[i], &branch->deleted[i], height - 1,
                           max64(0, first - i * part), min64(part, end - i * part), deletes);
        }
    }
    *deleted += change;
    if (*deleted == 0 || *deleted == span) {
        free_node(*node, height);
        *node = NULL;
    }
    return change;
}

static void mark_stretch(struct survivors *survivors, int64_t first, int64_t end, bool deletes)
{
    for (; span_of(survivors->height) < end; survivors->height++) {
        if (survivors->deleted) {
            struct branch *root = make_node(survivors->height + 1, false);
            root->children[0] = survivors->root;
            root->deleted[0] = survivors->deleted;
            survivors->root = root;
        }
    }
    mark(&survivors->root, &survivors->deleted, survivors->height, first, end, deletes);
}

void survivors_toggle(struct survivors *survivors, int64_t document)
{
    mark_stretch(survivors, document, document + 1, survivors_has(survivors, document));
}

void survivors_delete(struct survivors *survivors, int64_t first, int64_t end)
{
    if (first < end) {
        mark_stretch(survivors, first, end, true);
    }
}

FOR_EACH_PROCESSOR void survivors_delete_one(struct survivors *survivors, int64_t document)
{
    /* Mostly its leaf is there and keeps another survivor, so that only counts change. */
    int64_t *counts[64 / FAN_BITS];
    counts[0] = &survivors->deleted;
    void *node = document < span_of(survivors->height) ? survivors->root : NULL;
    int depth = 0;
    for (int height = survivors->height; node && height; height--) {
        struct branch *branch = node;
        uint64_t i = (uint64_t)document >> span_bits(height - 1) & (FAN - 1);
        counts[++depth] = &branch->deleted[i];
        node = branch->children[i];
    }
    if (!node || *counts[depth] + 1 == span_of(0)) {
        mark_stretch(survivors, document, document + 1, true);
        return;
    }
    uint64_t *word = (uint64_t *)node + (uint64_t)document / 64 % LEAF_WORDS;
    uint64_t bit = UINT64_C(1) << (uint64_t)document % 64;
    int64_t change = !(*word & bit);
    *word |= bit;
    for (; depth >= 0; depth--) {
        *counts[depth] += change;
    }
}

/* The word with the document's bit. If its leaf is not there, `*deleted` says whether all is. */
ALWAYS_INLINE const uint64_t *word_of(const struct survivors *survivors, uint64_t number,
                                      const int64_t **deleted)
{
    const void *node = survivors->root;
    *deleted = &survivors->deleted;
    for (int height = survivors->height; node && height; height--) {
        const struct branch *branch = node;
        uint64_t i = (number >> span_bits(height - 1)) % FAN;
        *deleted = &branch->deleted[i];
        node = branch->children[i];
    }
    return node ? (const uint64_t *)node + number / 64 % LEAF_WORDS : NULL;
}

FOR_EACH_PROCESSOR bool survivors_has(const struct survivors *survivors, int64_t document)
{
    if (document >= span_of(survivors->height)) {
        return true;
    }
    const int64_t *deleted;
    const uint64_t *word = word_of(survivors, (uint64_t)document, &deleted);
    return word ? !(*word >> (uint64_t)document % 64 & 1) : !*deleted;
}

FOR_EACH_PROCESSOR void survivors_prefetch(const struct survivors *survivors, int64_t document)
{
    const int64_t *deleted;
    __builtin_prefetch(word_of(survivors, (uint64_t)document, &deleted));
    __builtin_prefetch(deleted);
}

FOR_EACH_PROCESSOR int64_t survivors_below(const struct survivors *survivors, int64_t document)
{
    if (document >= span_of(survivors->height)) {
        return document - survivors->deleted;
    }
    const void *node = survivors->root;
    int64_t inside = survivors->deleted, before = 0, offset = document;
    for (int height = survivors->height; node && height; height--) {
        const struct branch *branch = node;
        int64_t own = offset >> span_bits(height - 1);
        for (int64_t i = 0; i < own; i++) {
            before += branch->deleted[i];
        }
        offset -= own * span_of(height - 1);
        inside = branch->deleted[own];
        node = branch->children[own];
    }
    if (!node) {
        return document - before - (inside ? offset : 0);
    }
    for (const uint64_t *word = node; offset > 0; word++, offset -= 64) {
        before += __builtin_popcountll(*word << max64(0, 64 - offset));
    }
    return document - before;
}

FOR_EACH_PROCESSOR int64_t survivors_at(const struct survivors *survivors, int64_t rank)
{
    if (rank >= span_of(survivors->height) - survivors->deleted) {
        return rank + survivors->deleted;
    }
    const void *node = survivors->root;
    int64_t first = 0;
    for (int height = survivors->height; node && height; height--) {
        const struct branch *branch = node;
        int64_t part = span_of(height - 1), i = 0;
        for (; rank >= part - branch->deleted[i]; i++) {
            rank -= part - branch->deleted[i];
        }
        first += i * part;
        node = branch->children[i];
    }
    if (!node) {
        return first + rank;
    }
    const uint64_t *word = node;
    for (; rank >= __builtin_popcountll(~*word); word++, first += 64) {
        rank -= __builtin_popcountll(~*word);
    }
    uint64_t alive = ~*word;
    for (; rank > 0; rank--) {
        alive &= alive - 1;
    }
    return first + __builtin_ctzll(alive);
}
