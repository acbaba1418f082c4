#include "study/league/tuned.h"

const struct tuned_policy tuned_policies[] = {
    {"fodo", "insert_weight=1,update_weight=1,delete_weight=1,round=0.881s,pause=0.01s,"
             "window=4.1s,samples=23.1,threshold=0.8,noise=2.28"},
    {"slicer", "round=17.3s,pause=0.01s,window=14.4s,samples=10.1,move_churn=0.00372,"
               "split_load=50"},
    {"dicer", "round=14.1s,pause=0.188s,window=4s,samples=17.2,tolerance=0.421,churn=0.539"},
    {"cockroach", "min_excess=1,round=14.5s,pause=2.19s,window=8s,samples=13.2,interval=10.6s,"
                  "min_gap=2.16,threshold=0.216,split_load=20.9"},
    {"pd_hot", "min_load=0,round=9.42s,pause=0.158s,window=14.7s,samples=10,recent=4.53s,"
               "hot_load=0.0778,tolerance=0.0791,max_moves=8"},
    {0},
};
