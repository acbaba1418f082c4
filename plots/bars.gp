# A bar for each of `bars` combinations, with its confidence interval. There are `panels` panels, one
# for each of the `titles`. The columns are panel, bar, its label, mean, low and high.

set xlabel axis
unset ylabel
set xrange [0:*]
set yrange [bars + 0.6:0.4]
set offsets 0, graph 0.05, 0, 0
set grid xtics noytics
unset key
cell(c) = column(1) == p ? column(c) : NaN
set multiplot layout panels, 1
do for [p = 1:panels] {
    set title word(titles, p)
    plot data using (cell(4) / 2):2:(cell(4) / 2):(0.35):yticlabels(3) with boxxyerror \
             fillstyle solid noborder linecolor rgb color(5), \
         data using (cell(4)):2:(cell(5)):(cell(6)) with xerrorbars pointsize 0 linewidth 1.5 linecolor "black"
}
unset multiplot
