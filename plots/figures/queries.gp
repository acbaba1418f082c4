# Figure 7: queries a second with each key. Each key has three columns: ours, and the paper's range.

keys = "ascending hashed optimized"
set xrange [0.5:7.5]
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set xtics 1
set xlabel "Documents stored (millions)"
set ylabel "Queries/s"
set key vertical maxrows 3
set multiplot layout 1, 1 title heading . "\n "
plot for [i = 1:3] data using ($1 / 1e6):(column(3 * i)):(column(3 * i + 1)) with filledcurves \
         fillstyle transparent solid 0.25 noborder linecolor rgb color(i) \
         title word(keys, i) . ": paper's range", \
     for [i = 1:3] data using ($1 / 1e6):(column(3 * i - 1)) with linespoints linetype i \
         title word(keys, i) . ": simulated"
unset multiplot
