# Figure 6: inserting one by one and in batches. The paper says only that the times are about equal.

eval left_panel
eval by_size
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set ylabel "Time to insert them (s)"
plot data using ($1 / 1e6):2:3:4 with yerrorlines linetype 2 pointsize 0.5 title "one by one", \
     data using ($1 / 1e6):5:6:7 with yerrorlines linetype 1 pointsize 0.5 title "in batches"

eval right_panel
set ylabel "Time one by one / in batches"
plot data using ($1 / 1e6):11:12 with filledcurves linecolor rgb "#dddddd" title "paper: about equal (within 25%)", \
     data using ($1 / 1e6):8:9:10 with yerrorlines linetype 3 pointsize 0.5 title "simulated"
