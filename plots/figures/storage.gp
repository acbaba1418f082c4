# A shard's files and the chunk size, as both double from 64 MiB to 2 GiB.

set xlabel "Documents inserted (thousands)"
set key inside top left vertical
set multiplot layout 1, 2 title heading . "\n "

set ylabel "Storage of shard01 (GiB)"
plot data using ($1 / 1e3):($3 / 2**30) with fsteps linetype 2 title "allocated", \
     data using ($1 / 1e3):($2 / 2**30) with lines linetype 1 title "data"

set ylabel "Size (MiB)"
set logscale y 2
set yrange [45:2900]
set ytics 64, 2, 2048
set key at graph 1, first 235 top right
plot for [size in "64 128 256 512 1024 2048"] size + 0 with lines linewidth 7 linecolor rgb "#dddddd" \
         title (size eq "64" ? "paper's file sizes" : ""), \
     data using ($1 / 1e3):($4 / 2**20) with fsteps linetype 2 title "newest file", \
     data using ($1 / 1e3):($5 / 2**20) with fsteps linetype 3 dashtype 2 title "chunk size"
unset multiplot
