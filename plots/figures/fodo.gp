# FODO against balancing by size, over time. `added` and `removed` are the times of those events.

array names[2] = ["balancing by size (data_size)", "balancing by load (fodo)"]
array quantities[2] = ["Busiest shard's load / mean", "p99 latency (ms)"]
set xrange [0:end / 60.0]
set yrange [0:*]
set offsets 0, 0, graph 0.15, 0
set xlabel "Simulated time (min)"
set arrow 1 from added / 60.0, graph 0 to added / 60.0, graph 1 nohead linecolor rgb "#999999"
set arrow 2 from removed / 60.0, graph 0 to removed / 60.0, graph 1 nohead linecolor rgb "#999999"
set label 1 "shard added" at added / 60.0, graph 0.97 offset 0.5, 0 font ",10"
set label 2 "shard removed" at removed / 60.0, graph 0.97 offset 0.5, 0 font ",10"

do for [panel = 1:2] {
    eval (panel == 1 ? left_panel : right_panel)
    set ylabel quantities[panel]
    plot for [i = 1:2] (i == 1 ? data : data2) using ($1 / 60):(column(3 * panel)):(column(3 * panel + 1)) \
             with filledcurves fillstyle transparent solid 0.25 noborder linetype 3 - i notitle, \
         for [i = 1:2] (i == 1 ? data : data2) using ($1 / 60):(column(3 * panel - 1)) \
             with lines linetype 3 - i title names[i]
}
