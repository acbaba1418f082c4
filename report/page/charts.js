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
  const ranked = lines.map((line) => ({ ...line, total: sum(line.values) })).sort((a, b) => a.total - b.total);
  const [lowest, highest] = [ranked.shift(), ranked.pop()];
  return [...ranked, { ...highest, color: COLORS[5] }, { ...lowest, color: COLORS[0] }];
}

// Each scale has the levels to label, and gives a value's share of the chart's height.
function linearScale(values) {
  const levels = ticks(largest(values), 5);
  return { levels, share: (value) => value / levels.at(-1) };
}

function logScale(positives) {
  const high = Math.floor(Math.log10(largest(positives))) + 1;
  const low = Math.max(high - 7, -Math.ceil(Math.log10(largest(positives.map((value) => 1 / value)))));
  return {
    levels: Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i)),
    share: (value) => Math.max(0, (Math.log10(value) - low) / (high - low)),
  };
}

// On a linear scale, a spike would flatten everything else.
const hasSpike = (positives) => largest(positives) > 30 * Math.exp(sum(positives.map(Math.log)) / positives.length);

// Each line's value at a time, or without one only its name.
function legendItems(lines, format, time) {
  const named = lines.filter((line) => line.color);
  return [
    named.map(({ name, color, times, values }) => html("span", {}, swatch(color), name,
      time != null && `: ${format(time > times.at(-1) ? null : values[indexAt(times, time)])}`)),
    named.length < lines.length && html("span", {}, swatch("#bbb"), `${lines.length - named.length} others`),
    time != null && html("span", {}, `at ${seconds(time)}`),
  ];
}

function linePicture(title, lines, scale, { format = count, stepped = true, marks = [] }) {
  const end = largest(lines.map((line) => line.times.at(-1)));
  const [width, height, left, right, top, bottom] = [520, 230, 50, 496, 10, 206];
  const x = (time) => (left + (time / end) * (right - left)).toFixed(1);
  const y = (value) => (bottom - scale.share(value) * (bottom - top)).toFixed(1);
  const upright = (time, type) => svg("line", { class: type, x1: x(time), x2: x(time), y1: top, y2: bottom });

  const legend = html("div", { class: "legend" });
  const cursor = svg("g");
  function pointAt(time) {
    refill(cursor, time != null && upright(time, "cursor"));
    refill(legend, legendItems(lines, format, time));
  }
  function follow(event) {
    const box = picture.getBoundingClientRect();
    const share = (((event.clientX - box.left) / box.width) * width - left) / (right - left);
    pointAt(Math.min(1, Math.max(0, share)) * end);
  }
  const picture = svg("svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title, onpointermove: follow, onpointerleave: () => pointAt() },
    scale.levels.map((level) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 6, y: y(level), dy: 4, "text-anchor": "end" }, COMPACT.format(level)),
    ]),
    timeTicks(end, 7).map(([time, label]) => svg("text", { x: x(time), y: bottom + 18, "text-anchor": "middle" }, label)),
    marks.length <= 30 && marks.filter((time) => time > 0).map((time) => upright(time, "phase")),
    lines.map((line) => svg("path",
      { class: line.color ? "line" : "line crowd", d: linePath(line, x, y, stepped), stroke: line.color ?? "#bbb" },
      svg("title", {}, line.name))),
    cursor);
  pointAt();
  return [picture, legend];
}

// Each line is {name, times, values}. The option `marks` has the times at which phases start.
function lineChart(title, allLines, options) {
  const lines = chooseColors(allLines.filter((line) => line.values?.some((value) => value != null)));
  const positives = lines.flatMap((line) => line.values.filter((value) => value > 0));
  if (!positives.length) return null;
  const holder = html("div");
  const draw = () => refill(holder, linePicture(title, lines, (log.checked ? logScale : linearScale)(positives), options));
  const log = html("input", { type: "checkbox", onchange: draw });
  log.checked = options.stepped !== false && hasSpike(positives);
  draw();
  return html("div", { class: "chart" }, html("h3", {}, title, html("label", {}, log, "log scale")), holder);
}
