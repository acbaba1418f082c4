# Figures 3 to 5: where one key puts the documents in each seed, and how fast they go in.
# `paper` has the paper's three shares, and `tolerance` says how near to them counts as the same.

eval left_panel
set xrange [0.8:3.2]
set yrange [0:*<100]
set xtics ("shard01" 1, "shard02" 2, "shard03" 3)
set xlabel "With 1.5 million documents"
set ylabel "Share of the documents (%)"
color_of(near) = near > 0 ? 0x300072B2 : 0xa0E69F00
plot for [i = 1:2] data using (i):(column(i + 1)):(1):(column(i + 2) - column(i + 1)):(color_of($5)) \
         with vectors nohead linewidth 1 linecolor rgb variable notitle, \
     for [i = 1:3] data every ::0::0 using (i):(real(word(paper, i))):(tolerance) \
         with yerrorbars linetype 7 pointtype 7 title (i == 1 ? sprintf("paper, within %d points", tolerance) : ""), \
     keyentry with lines linetype 1 title "a seed that is as near on every shard", \
     keyentry with lines linetype 2 title "another seed"

eval right_panel
eval by_size
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set ylabel "Inserts/s"
plot data2 using ($1 / 1e6):5:6 with filledcurves linecolor rgb "#dddddd" title "paper's range", \
     data2 using ($1 / 1e6):2:3:4 with yerrorlines linetype 1 pointsize 0.5 title "simulated"
