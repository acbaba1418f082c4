# A line for each of `lines` columns, against the first column, which runs from 0 to `end`.
# Settings give the labels, and set `dots` where there are so few points that each should show,
# and `spike` where a linear scale would flatten all but the peak.

set xrange [0:end]
if (exists("spike") && spike) { set logscale y } else { set yrange [0:*]; set offsets 0, 0, graph 0.05, 0 }
if (dots) { set style data linespoints } else { set style data lines }
plot for [i = 1:lines] data using 1:(column(i + 1)) linetype i title columnhead(i + 1)
