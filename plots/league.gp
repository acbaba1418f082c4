# A point for each policy of a league. The columns are its name, then the mean, low and high of the
# bytes that it moved, then the same of its excess load.

set title "Balance against its price: lower and further left is better"
set xlabel "Bytes moved, in collections' worth, summed over the scenarios"
set ylabel "Excess load, geometric mean"
set logscale y
set ytics (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
set xrange [0:*]
set yrange [0.008:*]
set offsets 0, graph 0.12, 0, 0
set grid xtics ytics
unset key
# Neighbours in rank have their names on opposite sides.
plot data using 2:5:3:4:($6 > 0.008 ? $6 : 0.008):7 with xyerrorbars \
         pointsize 0 linewidth 1 linecolor rgb color(8), \
     data using 2:5 with points linetype 1 pointsize 1.3 notitle, \
     data every 2::0 using 2:5:(strcol(1)) with labels left offset 0.8, 0.7 noenhanced, \
     data every 2::1 using 2:5:(strcol(1)) with labels left offset 0.8, -0.7 noenhanced
