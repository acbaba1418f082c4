// Line charts over simulated time.

// Round numbers from 0 to just past `end`.
function ticks(end, wanted) {
  const rough = (end || 1) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  return Array.from({ length: Math.max(1, Math.ceil(end / step - 1e-9)) + 1 }, (_, i) => i * step);
}

// Each is [seconds, label].
function timeTicks(end, wanted) {
  const [name, size] = unitFor(TIME_UNITS, end / 2.5);
  return ticks(end / size, wanted).filter((tick) => tick * size <= end * 1.0001)
    .map((tick) => [tick * size, `${count(tick)} ${name}`]);
}

const indexAt = (times, time) => {
  const index = times.findIndex((end) => end >= time);
  return index < 0 ? times.length - 1 : index;
};

// A rate holds over its whole interval, so it is drawn in steps; a level is known at the end.
function linePath({ times, values }, x, y, stepped) {
  return values.map((value, i) => {
    if (value == null) return "";
    const start = stepped ? `${x(times[i - 1] ?? 0)},${y(value)}H` : `${x(times[i])},${y(value)}H`;
    return `${values[i - 1] == null ? "M" : "L"}${start}${x(times[i])}`;
  }).join("");
}

// Past as many lines as there are colours, the highest and the lowest stand out from a grey crowd.
function chooseColors(lines) {
  if (lines.length <= COLORS.length) return lines.map((line, i) => ({ ...line, color: COLORS[i] }));
  const total = (line) => line.values.reduce((sum, value) => sum + value, 0);
  const ranked = lines.map((line) => ({ ...line, total: total(line) })).sort((a, b) => a.total - b.total);
  const [lowest, highest] = [ranked.shift(), ranked.pop()];
  return [...ranked, { ...highest, color: COLORS[5] }, { ...lowest, color: COLORS[0] }];
}

// Each line is {name, times, values}. `marks` are the times at which phases start.
function lineChart(title, allLines, { format = count, stepped = true, marks = [] }) {
  const lines = chooseColors(allLines.filter((line) => line.values?.some((value) => value != null)));
  const end = largest(lines.map((line) => line.times.at(-1)));
  if (!end) return null;
  const [width, height, left, right, top, bottom] = [520, 230, 50, 496, 10, 206];
  const levels = ticks(largest(lines.map((line) => largest(line.values))), 5);
  const x = (time) => (left + (time / end) * (right - left)).toFixed(1);
  const y = (value) => (bottom - (value / levels.at(-1)) * (bottom - top)).toFixed(1);
  const upright = (time, type) => svg("line", { class: type, x1: x(time), x2: x(time), y1: top, y2: bottom });

  const legend = html("div", { class: "legend" });
  const named = lines.filter((line) => line.color);
  const showLegend = (time) => fillElement((legend.replaceChildren(), legend), {}, [
    named.map(({ name, color, times, values }) => html("span", {}, swatch(color), name,
      time != null && `: ${format(time > times.at(-1) ? null : values[indexAt(times, time)])}`)),
    named.length < lines.length && html("span", {}, swatch("#bbb"), `${lines.length - named.length} others`),
    time != null && html("span", {}, `at ${seconds(time)}`),
  ]);
  const cursor = svg("g");
  const follow = (event) => {
    const box = picture.getBoundingClientRect();
    const share = (((event.clientX - box.left) / box.width) * width - left) / (right - left);
    const time = Math.min(1, Math.max(0, share)) * end;
    cursor.replaceChildren(upright(time, "cursor"));
    showLegend(time);
  };
  const leave = () => {
    cursor.replaceChildren();
    showLegend();
  };
  const picture = svg("svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title, onpointermove: follow, onpointerleave: leave },
    levels.map((level) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 6, y: y(level), dy: 4, "text-anchor": "end" }, COMPACT.format(level)),
    ]),
    timeTicks(end, 6).map(([time, label]) => svg("text", { x: x(time), y: bottom + 18, "text-anchor": "middle" }, label)),
    marks.length <= 30 && marks.filter((time) => time > 0).map((time) => upright(time, "phase")),
    lines.map((line) => svg("path", {
      class: "line",
      d: linePath(line, x, y, stepped),
      stroke: line.color ?? "#bbb",
      style: !line.color ? "stroke-width: 0.6" : line.values.length === 1 && !stepped ? "stroke-width: 7" : "",
    }, svg("title", {}, line.name))),
    cursor);
  showLegend();
  return html("div", { class: "chart" }, html("h3", {}, title), picture, legend);
}
