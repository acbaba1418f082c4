# Three loads on more and more shards: `data` has the gain over one shard, and `data2` the throughput.

array names[3] = ["targeted", "scattered", "hot spot"]
array quantities[2] = ["Throughput over that of one shard", "Queries a second"]
set label 103 "Points are real MongoDB, and lines are the simulator. Each is the median of three runs."
set xrange [0.5:6.5]
set xtics 1
set yrange [0:*]
set xlabel "Shards"

do for [panel = 1:2] {
    eval (panel == 1 ? left_panel : right_panel)
    set ylabel quantities[panel]
    file = panel == 1 ? data : data2
    plot for [i = 1:3] file using 1:(column(2 * i + 1)) with lines linetype i notitle, \
         for [i = 1:3] file using 1:(column(2 * i)) with points linetype i title names[i]
}
