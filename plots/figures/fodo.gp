# FODO against balancing by size, over time. `added` and `removed` are the times of those events.

set xrange [0:end / 60.0]
set yrange [0:*]
set offsets 0, 0, graph 0.2, 0
set lmargin 10
set arrow 1 from added / 60.0, graph 0 to added / 60.0, graph 1 nohead linecolor rgb "#999999"
set arrow 2 from removed / 60.0, graph 0 to removed / 60.0, graph 1 nohead linecolor rgb "#999999"
names = '"balancing by size (data_size)" "balancing by load (fodo)"'
set multiplot layout 2, 1 title heading . "\n "

set label 1 "shard added" at added / 60.0, graph 0.97 offset 0.5, 0
set label 2 "shard removed" at removed / 60.0, graph 0.97 offset 0.5, 0
set ylabel "Busiest shard's load / mean"
set key maxrows 1
plot for [i = 1:2] (i == 1 ? data : data2) using ($1 / 60):2 with lines linetype 3 - i title word(names, i)

unset label
set ylabel "p99 latency (ms)"
set xlabel "Simulated time (min)"
unset key
plot for [i = 1:2] (i == 1 ? data : data2) using ($1 / 60):3 with lines linetype 3 - i
unset multiplot
