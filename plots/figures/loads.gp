# Figure 2: each shard's load and data, under balancing by size and under FODO.

set style data histograms
set style histogram clustered gap 1
set style fill solid noborder
set boxwidth 0.9
set xrange [-0.6:2.6]
set offsets 0, 0, graph 0.12, 0
set yrange [0:*]
set key maxrows 1
set multiplot layout 1, 2 title heading . "\n "

set ylabel "Load (operations/s)"
plot for [i = 2:4] data using i:xticlabels(1) linecolor rgb color(i == 2 ? 8 : 5 - i), \
     for [i = 2:4] data using ($0 + (i - 3) / 4.0):i:(sprintf("%.0f", column(i))) \
         with labels offset 0, 0.6 font ",9" notitle

set ylabel "Share of the documents (%)"
plot for [i = 2:3] data2 using i:xticlabels(1) linecolor rgb color(4 - i), \
     for [i = 2:3] data2 using ($0 + (i - 2.5) / 3.0):i:(sprintf("%.1f", column(i))) \
         with labels offset 0, 0.6 font ",9" notitle
unset multiplot
