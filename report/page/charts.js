// Charts over simulated time, drawn by dygraphs. It writes its own labels as HTML, so it is given
// only numbers, and the names are in legends of ours.
/* global COLORS, Dygraph, bytes, clock, compact, firstIndex, html, labelStrip, largest, legend, milliseconds,
   refill, shadeEvents, sum, swatch */
/* exported drawCharts, lineChart, resizeCharts, timeChart */

const STANDING_OUT = 6;
const TIME_LABEL_PIXELS = 80;
const CROWD_COLOR = "#c8c8c8";
const graphs = new Set();
const undrawn = [];

// A chart needs its size, so it is drawn once it is in the document.
const drawCharts = () => undrawn.splice(0).forEach((draw) => draw());
const resizeCharts = () => graphs.forEach((graph) => graph.resize());

function timeTicks(from, to, pixels) {
  const rough = ((to - from) * (to > 3600 ? 85 : 65)) / pixels;
  const decimal = (unit) => [1, 2, 5, 10].map((each) => each * unit * 10 ** Math.floor(Math.log10(rough / unit)));
  const steps = rough < 1 ? decimal(1) : rough > 86400 ? decimal(86400) :
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
  const step = steps.find((each) => each >= rough);
  const ticks = [];
  // dygraphs would push a label near the right edge away from its time.
  const last = to - ((to - from) * TIME_LABEL_PIXELS) / 2 / pixels;
  for (let i = Math.ceil(from / step); i * step <= last; i++) {
    const label = clock(i * step, 4);
    ticks.push({ v: i * step, label: step >= 86400 ? `${(i * step) / 86400} d` : step >= 3600 && to > 86400 ? label.slice(0, -3) : label });
  }
  return ticks;
}

// A frame with the timeline's labels, cursor and zoom. `content()` gives the options of dygraphs, and is
// asked again at each `redraw()` and zoom. `onPoint` and `onTap` get the pointer's place in the graph.
function timeChart(timeline, { title, content, underlay = () => {}, onPoint = () => {}, onTap = () => false }) {
  const [strip, cursor] = [html("div", { class: "strip" }), html("div", { class: "cursor" })];
  const plot = html("div", { class: "plot", role: "img", "aria-label": title });
  let [graph, pressed, zoomsHere] = [null, null, false];
  const redraw = () => graph && !zoomsHere && graph.updateOptions({ ...content(), dateWindow: [...timeline.range] });

  function placeCursor() {
    const time = timeline.pointer == null ? timeline.moment : timeline.pointer;
    cursor.hidden = time == null || !timeline.shows({ start: time, end: time });
    if (graph && !cursor.hidden) cursor.style.left = `${graph.toDomXCoord(time)}px`;
  }

  function placeOf(event) {
    const box = plot.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    return { graph, x, y, time: Math.max(timeline.range[0], Math.min(timeline.range[1], graph.toDataXCoord(x))) };
  }

  plot.addEventListener("pointermove", (event) => {
    timeline.tell("point", { pointer: placeOf(event).time });
    onPoint(placeOf(event));
  });
  plot.addEventListener("pointerleave", () => timeline.tell("point", { pointer: null }));
  plot.addEventListener("pointerdown", (event) => (pressed = event));
  plot.addEventListener("pointerup", (event) => {
    if (!pressed || Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 5) return;
    onPoint(placeOf(event));
    if (!onTap(placeOf(event))) timeline.pick(placeOf(event).time);
  });

  // Touches are left to the browser, so that a finger on a chart still scrolls the page.
  const { mousedown, dblclick } = Dygraph.defaultInteractionModel;
  undrawn.push(() => {
    const { file, ...options } = content();
    graph = new Dygraph(plot, file, {
      legend: "never", highlightCircleSize: 0, rightGap: 2, gridLineColor: "#e0e0e0", axisLineColor: "#777", axisLabelFontSize: 12,
      dateWindow: [...timeline.range],
      interactionModel: { mousedown, dblclick, willDestroyContextMyself: true },
      ...options,
      axes: { x: { ticker: timeTicks, drawGrid: false, axisLabelWidth: TIME_LABEL_PIXELS }, y: { axisLabelWidth: 50, pixelsPerLabel: 26, ...options.axes.y } },
      underlayCallback(pen, area, self) {
        shadeEvents(timeline, pen, area, self);
        underlay(pen, area, self);
        strip.style.marginLeft = `${area.x}px`;
        refill(strip, labelStrip(timeline, area.w));
      },
      drawCallback: placeCursor,
      zoomCallback(from, to) {
        // A drag up or down zooms only this chart's values, which a redraw would undo.
        zoomsHere = graph.isZoomed("y") && Math.abs(from - timeline.range[0]) + Math.abs(to - timeline.range[1]) < 1e-9;
        timeline.zoom(from, to);
        zoomsHere = false;
      },
    });
    graphs.add(graph);
  });
  timeline.on("zoom", redraw);
  timeline.on("point pick", placeCursor);
  timeline.on("close", () => graphs.delete(graph) && graph.destroy());
  return { nodes: [strip, html("div", { class: "frame" }, plot, cursor)], redraw };
}

// A line is {name, times, values}: each value is of the interval that ends at its time.
const intervalAt = ({ times }, time) => firstIndex(times, (end) => end >= time);

// Of more lines than there are colours, those that peak highest in view stand out from a grey crowd.
// Behind them runs the highest value at each time, whichever line has it.
function colored(lines, [from, to], topName) {
  if (lines.length <= COLORS.length) return lines.map((line, i) => ({ color: COLORS[i], ...line }));
  const peakOf = (line) => largest(line.values.slice(intervalAt(line, from), intervalAt(line, to) + 1));
  const ranked = lines.map((line, index) => ({ ...line, index, peak: peakOf(line) })).sort((a, b) => b.peak - a.peak);
  const tops = lines[0].times.map((_, i) => lines.reduce((top, line) => (line.values[i] > top.values[i] ? line : top)));
  // As far as it can, a line keeps its colour from one chart or zoom to the next.
  const free = COLORS.slice(0, STANDING_OUT);
  const takeColor = (index) => free.splice(Math.max(0, free.indexOf(COLORS[index % STANDING_OUT])), 1)[0];
  return [
    ...ranked.slice(STANDING_OUT),
    { name: topName, color: "#000", times: lines[0].times, values: tops.map((line, i) => line.values[i]), tops },
    ...ranked.slice(0, STANDING_OUT).map((line) => ({ ...line, color: takeColor(line.index) })).reverse(),
  ];
}

// A rate holds over its whole interval, so it is drawn in steps. A level is known at the interval's end.
function rowsOf(lines, stepped) {
  const times = [...new Set([0, ...[...new Set(lines.map((line) => line.times))].flat()])].sort((a, b) => a - b);
  const valueAt = ({ times: ends, values, first = null }, time) => {
    const i = firstIndex(ends, (end) => (stepped && time !== ends.at(-1) ? end > time : end >= time));
    if (stepped) return values[i] == null ? null : values[i];
    return ends[i] === time ? values[i] : time === 0 ? first : null;
  };
  return times.map((time) => [time, ...lines.map((line) => valueAt(line, time))]);
}

// On a linear scale, a spike would flatten everything else.
const hasSpike = (positives) => largest(positives) > 30 * Math.exp(sum(positives.map(Math.log)) / positives.length);

// The options of a scale from one power of ten to another.
function logScale(positives) {
  const high = Math.floor(Math.log10(largest(positives))) + 1;
  const low = Math.max(high - 7, -Math.floor(Math.log10(largest(positives.map((value) => 1 / value)))) - 1);
  return { logscale: true, valueRange: [10 ** low, 10 ** high * 1.3] };
}

function valueTicks(format, log) {
  const write = [bytes, milliseconds].includes(format) ? format : compact;
  return (low, high, ...more) => {
    const ticks = Dygraph.numericTicks(low, high, ...more);
    const powers = ticks.filter(({ v }) => Math.abs(Math.log10(v) - Math.round(Math.log10(v))) < 1e-9);
    return (log && powers.length > 1 ? powers : ticks.filter((tick) => tick.label)).map(({ v }) => ({ v, label: write(v) }));
  };
}

function legendItems(lines, format, time) {
  const named = lines.filter((line) => line.color);
  const items = (named.length < lines.length ? named.reverse() : named).map((line) => {
    const i = time == null ? -1 : intervalAt(line, time);
    const whose = line.tops && line.values[i] > 0 ? `${line.tops[i].name} ` : "";
    return html("span", {}, swatch(line.color), line.name, " ",
      html("b", { class: line.tops ? "named" : "" }, time != null && whose + format(line.values[i])));
  });
  return [items, named.length < lines.length && html("span", {}, swatch(CROWD_COLOR), `${lines.length - named.length} others`)];
}

// Nothing, if no line rises above 0, unless it is to be shown `always`.
function lineChart(timeline, title, given, { format, stepped = true, topName, always = false }) {
  const lines = given.filter((line) => line.values && line.values.some((value) => value != null));
  const positives = lines.flatMap((line) => line.values.filter((value) => value > 0));
  if (!(always ? lines : positives).length) return null;
  let shown = [];
  const [names, when] = [legend(), html("span", { class: "when" })];
  const log = html("input", { type: "checkbox", onchange: () => chart.redraw() });
  log.checked = format === milliseconds && hasSpike(positives);

  function read() {
    const time = timeline.pointer == null ? timeline.moment : timeline.pointer;
    const { times } = lines[0];
    const i = Math.min(intervalAt(lines[0], time), times.length - 1);
    refill(names, legendItems(shown, format, time));
    refill(when, time != null && (stepped ? `${clock(times[i - 1] || 0)} to ${clock(times[i])}` : `at ${clock(times[i])}`));
  }

  const chart = timeChart(timeline, {
    title,
    content() {
      shown = colored(lines, timeline.range, topName);
      read();
      const labels = shown.map((_, i) => `line${i}`);
      return {
        file: rowsOf(shown, stepped), labels: ["time", ...labels], colors: shown.map((line) => line.color || CROWD_COLOR),
        series: Object.fromEntries(shown.map((line, i) => [labels[i], { strokeWidth: line.color && !line.tops ? 1.8 : 1 }])),
        stepPlot: stepped, connectSeparatedPoints: !stepped, includeZero: true,
        ...(log.checked ? logScale(positives) : { logscale: false, valueRange: [0, null] }),
        axes: { y: { labelsKMG2: format === bytes, ticker: valueTicks(format, log.checked) } },
      };
    },
  });
  timeline.on("point pick", read);
  return html("figure", { class: "chart" },
    html("figcaption", {}, html("h3", {}, title), when, positives.length > 0 && html("label", {}, log, "log scale")), chart.nodes, names);
}
