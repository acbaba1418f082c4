#include "study/league/tuned.h"

const struct tuned_policy tuned_policies[] = {
    {"fodo", "insert_weight=1,update_weight=1,delete_weight=1,round=2.12s,pause=0.0152s,"
             "window=33s,samples=26.9,threshold=0.614,noise=3.11"},
    {"slicer", "round=9.3s,pause=0.011s,window=45.1s,samples=10.4,move_churn=0.00397,"
               "split_load=50"},
    {"dicer", "round=12.1s,pause=0.3s,window=8s,samples=26.1,tolerance=0.343,churn=0.717"},
    {"cockroach", "min_excess=1,round=14.5s,pause=2.19s,window=8s,samples=13.2,interval=10.6s,"
                  "min_gap=2.16,threshold=0.216,split_load=20.9"},
    {"pd_hot", "min_load=0,round=1.53s,pause=1.94s,window=22.9s,samples=44.9,recent=8.3s,"
               "hot_load=0.462,tolerance=0.138,max_moves=3"},
    {0},
};
