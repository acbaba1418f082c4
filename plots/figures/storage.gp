# A shard's files and the chunk size, as both double from 64 MiB to 2 GiB.

set xlabel "Documents inserted (thousands)"

eval left_panel
set ylabel "Storage of shard01 (GiB)"
plot for [i = 1:2] data using ($1 / 1e3):(column(3 * i) / 2**30):(column(3 * i + 1) / 2**30) \
         with filledcurves fillstyle transparent solid 0.25 noborder linetype i notitle, \
     for [i = 1:2] data using ($1 / 1e3):(column(3 * i - 1) / 2**30) with lines linetype i \
         title word("data allocated", i)

eval right_panel
set ylabel "Size (MiB)"
set logscale y 2
set yrange [45:2900]
set ytics 64, 2, 2048
plot for [size in "64 128 256 512 1024 2048"] data using ($1 / 1e3):(size + 0) with lines linewidth 7 \
         linecolor rgb "#dddddd" title (size eq "64" ? "paper's file sizes" : ""), \
     for [i = 3:4] data using ($1 / 1e3):(column(3 * i) / 2**20):(column(3 * i + 1) / 2**20) \
         with filledcurves fillstyle transparent solid 0.25 noborder linetype i - 1 notitle, \
     data using ($1 / 1e3):($8 / 2**20) with lines linetype 2 title "newest file", \
     data using ($1 / 1e3):($11 / 2**20) with lines linetype 3 dashtype 2 title "chunk size"
