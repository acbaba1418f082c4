/* What the libFuzzer harnesses share. scripts/fuzz builds, seeds and runs them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t size_max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t size_max);

static inline void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

/* A made-up path could be any file, so the harnesses pass over what has a slash in it. The working
 * folder is empty. */
bool may_hold_a_path(const json_t *json);
