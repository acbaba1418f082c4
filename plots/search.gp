# What a search tried, with one of `panels` panels for each varied key. The columns are the panel,
# the value's place among those tried, the figure, the outcome (0 fails, 1 passes, 2 best), whether the
# value gets a tick, its label, and the figure's bounds. Further headings name the keys.
# There are bounds only if `bounded`.

array keys[panels]
do for [p = 1:panels] {
    stats data using (keys[p] = columnhead(8 + p), figure = columnhead(3), 1) nooutput
}
stats data using 3 nooutput
if (STATS_min > 0 && STATS_max > 30 * STATS_min) { set logscale y }
set ylabel figure
set xrange [-0.05:1.05]
set offsets 0, 0, graph 0.05, graph 0.05
cell(c, outcome) = $1 == p && $4 == outcome ? column(c) : NaN
bound(c) = $1 == p ? column(c) : NaN
set multiplot layout panels, 1
do for [p = 1:panels] {
    set xlabel keys[p]
    set xtics ()
    plot data using ($1 == p && $5 == 1 ? $2 : -1):(STATS_min):xticlabels(6) \
             with points pointsize 0 notitle, \
         data using 2:(bound(7)) with lines linetype 8 dashtype 2 title bounded ? "bound" : "", \
         data using 2:(bound(8)) with lines linetype 8 dashtype 2 notitle, \
         data using 2:(cell(3, 0)) with points linetype 6 pointtype 2 title "fails", \
         data using 2:(cell(3, 1)) with points linetype 1 title "passes", \
         data using 2:(cell(3, 2)) with points linetype 3 pointtype 13 pointsize 2.2 title "best"
    unset key
}
unset multiplot
