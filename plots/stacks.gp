# A bar for each of `bars` rows, stacked from `layers` columns. The first column is the bar's label.

set xrange [0:*]
set yrange [bars - 0.4:-0.6]
set offsets 0, graph 0.05, 0, 0
set grid xtics noytics
below(i) = i > 1 ? (sum [c = 2:i] column(c)) : 0
plot for [i = 1:layers] data using (below(i)):0:(below(i)):(below(i + 1)):($0 - 0.35):($0 + 0.35):yticlabels(1) \
    with boxxyerror fillstyle solid noborder linecolor rgb color(i) title columnhead(i + 1)
