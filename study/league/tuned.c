#include "study/league/tuned.h"

const struct tuned_policy tuned_policies[] = {
    {"fodo", "insert_weight=1,update_weight=1,delete_weight=1,round=3.36s,pause=1.04s,"
             "window=17.8s,samples=10.5,threshold=0.44,noise=2.31"},
    {"slicer", "round=17.3s,pause=0.01s,window=14.4s,samples=10.1,move_churn=0.00372,"
               "split_load=50"},
    {"dicer", "round=13.1s,pause=1.56s,window=4s,samples=23.5,tolerance=0.284,churn=0.429"},
    {"cockroach", "min_excess=1,round=14.5s,pause=2.19s,window=8s,samples=13.2,interval=10.6s,"
                  "min_gap=2.16,threshold=0.216,split_load=20.9"},
    {"pd_hot", "min_load=0,round=14.8s,pause=0.0526s,window=28.1s,samples=10,recent=5.49s,"
               "hot_load=0.0137,tolerance=0.0954,max_moves=15"},
    {0},
};
