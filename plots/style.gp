# The look of every plot. A plot is this file, then its settings, terminal.gp and its own script.
#
# `data` names a CSV file whose first row is the heading. Users' text is only ever read from there,
# as columnhead(), strcol() or tic labels: in a script, a backtick or a newline would run it.

set encoding utf8
set datafile separator comma
set datafile commentschars ""
set key autotitle columnhead noenhanced

# Okabe and Ito's colours, which colour-blind readers can tell apart. The first is color(1).
colors = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #000000 #999999"
color(i) = word(colors, (int(i) - 1) % 8 + 1)
array shapes[8] = [7, 5, 9, 13, 11, 6, 4, 8]
do for [i = 1:8] {
    set linetype i linecolor rgb color(i) linewidth 2 pointtype shapes[i]
}
set linetype cycle 8

set border 3 linecolor rgb "#555555" linewidth 1
set tics nomirror out scale 0.5
set grid ytics linetype 1 linecolor rgb "#e4e4e4" linewidth 1
set key tmargin left horizontal Left reverse samplen 2
set format y "%.10g"
set format x "%.10g"

# In pixels. Settings may change them.
width = 900
height = 480
