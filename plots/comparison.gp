# Simulated against measured figures, a panel for each of three. After a phase's two labels, each
# has four columns: measured, its lower and upper ends, and simulated.

array titles = ["Throughput (operations/s)", "Median latency (ms)", "99th percentile (ms)"]
set multiplot layout 1, 3
do for [p = 1:3] {
    c = 4 * p - 1
    unset logscale
    set autoscale
    stats data using c:(column(c + 3)) nooutput
    low = (STATS_min_x < STATS_min_y ? STATS_min_x : STATS_min_y) / 2.0
    high = (STATS_max_x > STATS_max_y ? STATS_max_x : STATS_max_y) * 2.0
    set logscale xy
    set xrange [low:high]
    set yrange [low:high]
    set format xy (p == 1 ? "%.0s%c" : "%g")
    set size square
    set grid xtics ytics
    set title titles[p]
    set xlabel "Measured"
    set ylabel "Simulated"
    if (p == 1) { set key inside top left } else { unset key }
    set object 1 polygon from low, low to low / 0.7, low to high, high * 0.7 to high, high \
        to high / 1.3, high to low, low * 1.3 to low, low \
        behind fillcolor rgb "#e4e4e4" fillstyle solid noborder
    plot keyentry with boxes fillstyle solid noborder linecolor rgb "#e4e4e4" title "within 30%", \
         x linecolor rgb "#555555" linewidth 1 notitle, \
         data using c:(column(c + 3)):(column(c + 1)):(column(c + 2)) with xerrorbars \
             linetype 1 linewidth 1 pointsize 0.6 title "a phase, with its spread"
}
unset multiplot
