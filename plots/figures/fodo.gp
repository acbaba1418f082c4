# FODO against balancing by size, over time. `added` and `removed` are the times of those events.

set xrange [0:end / 60.0]
set yrange [0:*]
set offsets 0, 0, graph 0.12, 0
set lmargin 10
set arrow 1 from added / 60.0, graph 0 to added / 60.0, graph 1 nohead dashtype 2 linecolor rgb "#555555"
set arrow 2 from removed / 60.0, graph 0 to removed / 60.0, graph 1 nohead dashtype 2 linecolor rgb "#555555"
names = '"balancing by size (data_size)" "balancing by load (fodo)"'
set multiplot layout 2, 1 title heading

set label 1 "shard added" at added / 60.0, graph 0.95 offset 0.5, 0
set label 2 "shard removed" at removed / 60.0, graph 0.95 offset 0.5, 0
set ylabel "Busiest shard's load / mean"
unset key
plot for [i = 1:2] (i == 1 ? data : data2) using ($1 / 60):2 with lines linetype 3 - i

unset label
set ylabel "p99 latency (ms)"
set xlabel "Time under skewed queries (min)"
set key maxrows 1
plot for [i = 1:2] (i == 1 ? data : data2) using ($1 / 60):3 with lines linetype 3 - i title word(names, i)
unset multiplot
