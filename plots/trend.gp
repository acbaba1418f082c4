# A figure against a swept number, with its confidence interval. There are `panels` panels, one for
# each of the `titles`, and `lines` lines in each, one for each setting of the other parameters.
# The columns are panel, line, the number, mean, low and high; further headings name the lines.

stats data using (parameter = columnhead(3), 1) nooutput
set xlabel parameter
set ylabel axis
set yrange [0:*]
set offsets graph 0.03, graph 0.03, graph 0.05, 0
if (lines == 1) { unset key }
cell(c) = column(1) == p && column(2) == i ? column(c) : NaN
set multiplot layout panels, 1
do for [p = 1:panels] {
    set title word(titles, p)
    plot for [i = 1:lines] data using 3:(cell(4)) with linespoints linetype i title columnhead(6 + i), \
         for [i = 1:lines] data using 3:(cell(4)):(cell(5)):(cell(6)) with yerrorbars linetype i notitle
}
unset multiplot
