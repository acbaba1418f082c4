# Simulated against real placement: gnuplot -c agreement.gp DATA OUTPUT.png
# A row is a panel's number, the real figure, and the median, least and greatest over the seeds.
set terminal pngcairo size 1000,960 font "DejaVu Sans,11" noenhanced
set output ARG2
set multiplot layout 2,2
set key top left reverse Left
set grid lc rgb "#dddddd"
set xlabel "real MongoDB"
set ylabel "shardsim"

array titles[4] = ["A shard's share of the documents (%)", "Chunks", "Migrations in a phase", "Time to settle (s)"]
array points[4] = [5, 2, 2, 11]
array shares[4] = [0, 0.1, 0.2, 0.3]

do for [i = 1:4] {
    allowed(x) = x * shares[i] > points[i] ? x * shares[i] : points[i]
    pick(miss) = $1 == i - 1 && (abs($3 - $2) > allowed($2)) == miss ? $2 : NaN
    stats ARG1 using ($1 == i - 1 ? ($2 > $5 ? $2 : $5) : 0) nooutput
    set title titles[i]
    plot [0:1.05 * STATS_max] [0:1.05 * STATS_max] \
        sample [x = 0:1.05 * STATS_max] "+" using (x):(x - allowed(x)):(x + allowed(x)) with filledcurves lc rgb "#e8e8e8" title "allowance", \
        ARG1 using (pick(0)):3:4:5 with yerrorbars pt 7 ps 0.6 lc rgb "#0072b2" title "median and range of 24 seeds", \
        ARG1 using (pick(1)):3:4:5 with yerrorbars pt 5 ps 0.9 lc rgb "#d55e00" title "median outside the allowance"
}
unset multiplot
