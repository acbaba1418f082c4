# What the paper's figures share: a `heading`, two panels, and under them verdicts,
# `left_text` and `right_text`.
# A quantity takes three columns: its median over the seeds, its least and its most.

set label 101 left_text at screen 0.04, 0.15 left font ",10"
set label 102 right_text at screen 0.53, 0.15 left font ",10"
set label 103 "Simulated values are medians, and their spread reaches from the lowest seed to the highest." \
    at screen 0.5, 0.92 center font ",9" textcolor rgb "#555555"
set multiplot layout 1, 2 title heading margins 0.08, 0.98, 0.28, 0.77 spacing 0.1
set style fill solid noborder
set errorbars 1.5
set style arrow 1 heads size screen 0.005, 90 fixed linetype 7 linewidth 1  # a bar's whisker
set key vertical maxrows 3 font ",10"

# A plot runs `eval left_panel` before its first panel, and `eval right_panel` before its second.
left_panel = "set key at screen 0.07, 0.885 top left"
right_panel = "unset for [i = 101:103] label i; set key at screen 0.57, 0.885 top left"
by_size = "set xrange [0.5:7.5]; set xtics 1; set xlabel 'Documents (millions)'"
