# A row for each policy of a league, best first. The columns are its name, then the mean, low and
# high of the bytes that it moved, then the same of its shortfall.
stats data using 5 nooutput
rows = STATS_records

set multiplot
unset key
set grid xtics noytics
set yrange [rows - 0.5:-0.5]
set tmargin 2.5
set bmargin 4

set lmargin at screen 0.2
set rmargin at screen 0.62
set title "Shortfall from the bound: less is better"
set xlabel "Geometric mean, with its 95% interval"
set logscale x
set xrange [STATS_min / 1.5:STATS_max * 1.5]
set xtics (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
set ytics noenhanced
plot data using 5:0:($6 > 0 ? $6 : STATS_min / 1.5):7:ytic(1) with xerrorbars \
         pointsize 0 linewidth 1 linecolor rgb color(8), \
     data using 5:0 with points linetype 1 pointsize 1.3

set lmargin at screen 0.66
set rmargin at screen 0.97
set title "Bytes moved"
set xlabel "Collections' worth, summed"
unset logscale x
unset ytics
set xtics autofreq
set xrange [0:*]
plot data using 2:0:(0):2:($0 - 0.3):($0 + 0.3) with boxxyerror linetype 1 fillstyle solid
unset multiplot
