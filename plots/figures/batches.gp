# Figure 6: inserting one by one and in batches. The paper says only that the times are about equal.

set title heading
set xrange [0.5:7.5]
set yrange [0:*]
set xtics 1
set xlabel "Documents inserted (millions)"
set ylabel "Time to insert them (s)"
set key inside top left
plot data using ($1 / 1e6):4:5 with filledcurves fillstyle solid noborder linecolor rgb "#cccccc" \
         title "paper: one by one takes about as long as batches (within 25%)", \
     data using ($1 / 1e6):2 with linespoints linetype 2 title "simulated, one by one", \
     data using ($1 / 1e6):3 with linespoints linetype 1 title "simulated, in batches"
