# Opens `target` for a picture in `format`, `width` by `height`.

if (format eq "svg") {
    set terminal svg size width, height dynamic noenhanced font "sans-serif,11" fontscale 1.25 \
        background "white"
}
if (format eq "png") {
    set terminal pngcairo size width, height noenhanced font "sans,11"
}
if (format eq "pdf") {
    set terminal pdfcairo size width / 130.0, height / 130.0 noenhanced font "sans,11" linewidth 0.8
}
set output target
