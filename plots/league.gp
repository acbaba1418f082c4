# A point for each policy of a league. The columns are its name, then the mean, low and high of the
# bytes that it moved, then the same of its excess load.

# Each name goes above or below its point, whichever is away from the points nearby.
stats data using 2 nooutput
array across[STATS_records]
array up[STATS_records]
width = STATS_max + 1e-9
stats data using (across[$0 + 1] = $2 / width, up[$0 + 1] = log10($5) / 2) nooutput
distance(i, j) = (across[i] - across[j])**2 + (up[i] - up[j])**2 + 1e-9
above(i) = (sum [j = 1:|up|] (up[i] - up[j]) / distance(i, j)**2) >= 0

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
plot data using 2:5:3:4:($6 > 0.008 ? $6 : 0.008):7 with xyerrorbars \
         pointsize 0 linewidth 1 linecolor rgb color(8), \
     data using 2:5 with points linetype 1 pointsize 1.3 notitle, \
     data using 2:5:(above($0 + 1) ? strcol(1) : "") with labels left offset 0.8, 0.7 noenhanced, \
     data using 2:5:(above($0 + 1) ? "" : strcol(1)) with labels left offset 0.8, -0.7 noenhanced
