# Figure 7: queries a second with each key. On the left each key gets the query that gives the paper's
# rate, and has two more columns for the paper's range. On the right all keys get the same queries.

keys = "ascending hashed optimized"
array asked[3] = ["the newest by _id", "Month and Label, with no index", "Month and Label, by its index"]

eval left_panel
eval by_size
set xlabel "Different queries, by documents stored (millions). Shaded: the paper"
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set ylabel "Queries/s"
plot for [i = 1:3] data using ($1 / 1e6):(column(5 * i)):(column(5 * i + 1)) with filledcurves \
         fillstyle transparent solid 0.2 noborder linecolor rgb color(i) notitle, \
     for [i = 1:3] data using ($1 / 1e6):(column(5 * i - 3)):(column(5 * i - 2)):(column(5 * i - 1)) \
         with yerrorlines linetype i pointsize 0.5 title word(keys, i) . ": " . asked[i]

eval right_panel
set xrange [-0.5:3.5]
set xtics () font ",9"
set xlabel "The same queries for each key, on 1.5 million documents"
set boxwidth 0.25
plot for [i = 1:3] data2 using ($0 + (i - 2) * 0.27):(column(3 * i - 1)) with boxes linetype i title word(keys, i), \
     for [i = 1:3] data2 using ($0 + (i - 2) * 0.27):(column(3 * i)):(0):(column(3 * i + 1) - column(3 * i)) \
         with vectors arrowstyle 1 notitle, \
     for [i = 1:3] data2 using ($0 + (i - 2) * 0.27):(column(3 * i + 1)):(sprintf("%.0f", column(3 * i - 1))) \
         with labels offset 0, 0.5 font ",7" notitle, \
     data2 using 0:(0):xticlabels(1) with dots linetype 7 notitle
