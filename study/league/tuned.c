#include "study/league/tuned.h"

const struct tuned_policy tuned_policies[] = {
    {"fodo", "window=1min"},      {"slicer", "window=1min"}, {"dicer", "window=1min"},
    {"cockroach", "window=1min"}, {"pd_hot", "window=1min"}, {0},
};
