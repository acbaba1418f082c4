# Throughput over time under each policy: `data` has integer keys, and `data2` string keys.

array names[3] = ["MongoDB's own balancer", "fodo", "adaptive"]
array keys[2] = ["integer", "string"]
set label 103 "Points are medians of three real runs, and lines are the simulator. The gains below are medians of the last six loads."
set xrange [0:*]
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set ylabel "Queries a second"

do for [panel = 1:2] {
    eval (panel == 1 ? left_panel : right_panel)
    set xlabel "Seconds of load, with " . keys[panel] . " keys"
    file = panel == 1 ? data : data2
    plot for [i = 1:3] file using 1:(column(2 * i + 1)) with lines linetype i notitle, \
         for [i = 1:3] file using 1:(column(2 * i)) with points linetype i title names[i]
}
