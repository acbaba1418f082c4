# Figure 2: each shard's load and data, under balancing by size and under FODO.

array names[2] = ["balanced by size", "balanced by FODO"]
set xrange [-0.5:2.5]
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set boxwidth 0.25

eval left_panel
set ylabel "Load (operations/s)"
plot data using ($0 - 0.27):2 with boxes linetype 8 title "paper", \
     for [i = 1:2] data using ($0 + (i - 1) * 0.27):(column(3 * i)) with boxes linetype 3 - i title names[i], \
     for [i = 1:2] data using ($0 + (i - 1) * 0.27):(column(3 * i + 1)):(0):(column(3 * i + 2) - column(3 * i + 1)) \
         with vectors arrowstyle 1 notitle, \
     data using 0:(0):xticlabels(1) with dots linetype 7 notitle

eval right_panel
set ylabel "Share of the documents (%)"
plot for [i = 1:2] data2 using ($0 + (i - 1.5) * 0.27):(column(3 * i - 1)) with boxes linetype 3 - i title names[i], \
     for [i = 1:2] data2 using ($0 + (i - 1.5) * 0.27):(column(3 * i)):(0):(column(3 * i + 1) - column(3 * i)) \
         with vectors arrowstyle 1 notitle, \
     data2 using 0:(0):xticlabels(1) with dots linetype 7 notitle
