#include "study/league/tuned.h"

const struct tuned_policy tuned_policies[] = {
    {"fodo", "pause=10ms,insert_weight=1,update_weight=1,delete_weight=1,window=455s,round=8.25s,"
             "threshold=0.0387"},
    {"slicer", "pause=10ms,window=293s,round=1s,move_churn=0.017"},
    {"dicer", "pause=10ms,window=75.9s,round=4.15s,tolerance=0.0486"},
    {"cockroach", "pause=10ms,min_excess=1,split_load=20,window=9.75s,round=2s,interval=22s,"
                  "min_gap=4.24,threshold=0.175"},
    {"pd_hot",
     "pause=10ms,min_load=0,round=2s,window=40.5s,recent=14s,hot_load=0.077,max_moves=16"},
    {0},
};
