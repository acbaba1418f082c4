# Figures 3 to 5: where one key puts the documents, and how fast they go in.

set offsets 0, 0, graph 0.12, 0
set key maxrows 1
set multiplot layout 1, 2 title heading . "\n "

set style histogram clustered gap 1
set style fill solid noborder
set boxwidth 0.9
set xrange [-0.6:2.6]
set yrange [0:108]
set xlabel "With 1.5 million documents"
set ylabel "Share of the documents (%)"
plot for [i = 2:3] data using i:xticlabels(1) with histograms linecolor rgb color(i == 2 ? 8 : 1), \
     for [i = 2:3] data using ($0 + (i - 2.5) / 3.0):i:(sprintf("%.1f", column(i))) \
         with labels offset 0, 0.6 font ",9" notitle

set xrange [0.5:7.5]
set yrange [0:*]
set xtics 1
set xlabel "Documents inserted (millions)"
set ylabel "Inserts/s"
plot data2 using ($1 / 1e6):3:4 with filledcurves linecolor rgb "#cccccc" title "paper's range", \
     data2 using ($1 / 1e6):2 with linespoints linetype 1 title "simulated"
unset multiplot
