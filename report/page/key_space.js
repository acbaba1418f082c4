// The map of a collection's keys over time, coloured by load or by owner, with a marker for each decision.
/* global COLORS, button, choice, chunksAt, clock, controls, count, decisionFigures, firstIndex, hint, html, keyRange, largest,
   legend, note, rate, refill, shardsOf, sum, swatch, timeChart */
/* exported darkestLoad, heatColor, keyMap, ownerColors */

// From pale to dark, so that it reads in any colour vision and in print.
const HEAT = [[255, 252, 235], [254, 217, 118], [240, 130, 50], [170, 40, 60], [50, 10, 70]];
const MARKERS = { migration: "▮ migration", split: "○ split", merge: "◇ merge", setback: "✕ refusal, stall or jumbo" };
const markerOf = ({ kind }) => (MARKERS[kind] ? kind : "setback");

function heatColor(share) {
  const place = Math.sqrt(Math.min(1, share || 0)) * (HEAT.length - 1);
  const below = Math.min(Math.floor(place), HEAT.length - 2);
  return `rgb(${HEAT[below].map((part, i) => Math.round(part + (HEAT[below + 1][i] - part) * (place - below)))})`;
}

// Past the named colours, hues follow the golden angle, so that neighbours differ.
const ownerColors = (names) => new Map(names.map((name, i) => [name, COLORS[i] || `hsl(${(i * 137.5) % 360}, 55%, ${45 + 15 * (i % 3)}%)`]));

// An even load should look mild, and a short burst should not wash out the rest of the run.
function darkestLoad(frames) {
  const peak = ({ load }) => Math.max(largest(load), (6 * sum(load)) / load.length);
  const peaks = frames.map(peak).filter((value) => value > 0).sort((a, b) => a - b);
  return peaks[Math.floor(peaks.length * 0.9)] || 1;
}

function fillBox(pen, graph, from, until, low, high) {
  const [start, end] = graph.xAxisRange();
  const [left, right] = [Math.max(from, start), Math.min(until, end)].map((time) => Math.round(graph.toDomXCoord(time)));
  const [top, bottom] = [high, low].map((position) => Math.round(graph.toDomYCoord(position)));
  if (right > left) pen.fillRect(left, top, right - left, bottom - top);
}

// A migration's marker covers its range. Any other is at the cut, or at the range's middle.
function markerBox(graph, decision) {
  const middle = decision.chunks && decision.chunks.length === 2 ? decision.chunks[1].low : (decision.low + decision.high) / 2;
  const half = decision.kind === "migration" ? (graph.toDomYCoord(decision.low) - graph.toDomYCoord(decision.high)) / 2 : 0;
  return { x: graph.toDomXCoord(decision.at), y: graph.toDomYCoord(middle), half };
}

function drawMarker(pen, { x, y, half }, marker, size) {
  pen.beginPath();
  if (marker === "migration") pen.rect(x - size / 2, y - Math.max(size, half), size, 2 * Math.max(size, half));
  if (marker === "split") pen.arc(x, y, size, 0, 2 * Math.PI);
  if (marker === "merge") [[0, -1], [1, 0], [0, 1], [-1, 0], [0, -1]].forEach(([a, b]) => pen.lineTo(x + 1.3 * size * a, y + 1.3 * size * b));
  if (marker === "setback") [[-1, -1], [1, 1], [0, 0], [1, -1], [-1, 1], [0, 0]].forEach(([a, b]) => pen.lineTo(x + size * a, y + size * b));
  [pen.fillStyle, pen.strokeStyle] = marker === "migration" ? ["#000", "#fff"] : ["#fff", "#000"];
  pen.lineWidth = size / 3;
  pen.fill();
  pen.stroke();
}

// Such as "187/s: 160/s on shard02 and 27/s on shard04". See `served` in docs/results.md.
function loadInWords({ load, owner, served = [] }, bin, names) {
  const shares = served.filter((share) => share[0] === bin).sort((a, b) => b[2] - a[2]);
  if (shares.length <= 1) return load[bin] > 0 ? `${rate(load[bin])} on ${names[shares.length ? shares[0][1] : owner[bin]]}` : "no operations";
  const rest = load[bin] - sum(shares.map((share) => share[2]));
  const parts = shares.map(([, shard, part]) => `${rest > 0.02 * load[bin] ? "at least " : ""}${rate(part)} on ${names[shard]}`);
  return `${rate(load[bin])}: ${parts.join(", ")}`;
}

// `view` has the collection's `history`, its `decisions` that concern a range, and its `space` or null.
function keyMap(run, view, timeline, log) {
  const names = run.shards.map((shard) => shard.name);
  const colors = ownerColors(names);
  const hidden = new Set();
  let [byOwner, selected] = [false, null];
  const [readout, card, key, caption, switches] = [html("p", { class: "readout" }), html("div", { class: "card" }), legend(), note(), controls()];
  const showsOwner = () => byOwner || !view.space;
  const marked = () => view.decisions.filter((each) => !hidden.has(markerOf(each)) && timeline.shows({ start: each.at, end: each.at }));

  function paint(pen, area, graph) {
    const { tenures, knownUntil } = view.history || { tenures: [] };
    for (const { from, until, low, high, shard } of showsOwner() ? tenures : []) {
      pen.fillStyle = colors.get(shard);
      fillBox(pen, graph, from, Math.min(until, knownUntil), low, high);
    }
    for (const { start, time, load } of showsOwner() ? [] : view.space.frames) {
      load.forEach((value, bin) => {
        pen.fillStyle = heatColor(value / view.hottest);
        fillBox(pen, graph, start, time, bin / load.length, (bin + 1) / load.length);
      });
    }
    const decisions = marked();
    const size = decisions.length > area.w / 3 ? 1.5 : 3;
    decisions.forEach((decision) => drawMarker(pen, markerBox(graph, decision), markerOf(decision), size));
    if (selected) {
      const { x, y, half } = markerBox(graph, selected);
      [pen.strokeStyle, pen.lineWidth] = ["#00b7ff", 2.5];
      pen.strokeRect(x - 7, y - Math.max(half, 3) - 4, 14, 2 * Math.max(half, 3) + 8);
    }
  }

  function onPoint({ graph, y, time }) {
    const position = Math.max(0, Math.min(1 - 1e-9, graph.toDataYCoord(y)));
    const chunk = view.history && time < view.history.knownUntil && chunksAt(view.history, time).find((each) => each.high > position);
    const { frames = [], bins = [], key_since: since = 0 } = view.space || {};
    const [frame, bin] = [frames[firstIndex(frames, (each) => each.time >= time)], Math.floor(position * bins.length)];
    refill(readout,
      chunk && html("span", {}, `At ${clock(time, 1)}, ${chunk.shard} owned the chunk ${keyRange(run, chunk)}. `),
      frame && html("span", {}, `From ${clock(frame.start, 1)} to ${clock(frame.time, 1)}, `,
        frame.time < since ? "this slice of the keys" : `the keys ${bins[bin]} to ${bins[bin + 1] || "MaxKey"}`, ` drew ${loadInWords(frame, bin, names)}.`));
  }

  function select(decision) {
    selected = decision;
    refill(card, decision && [
      html("p", {}, html("b", {}, `${clock(decision.at)}, ${decision.kind}, ${shardsOf(decision)}: `), decision.reason),
      decisionFigures(run, decision),
      controls(button("Show it in the log", () => {
        if (!timeline.shows({ start: decision.at, end: decision.at })) timeline.zoom(0, timeline.end);
        log.reveal(decision);
      })),
    ]);
    if (decision) timeline.pick(decision.at);
    chart.redraw();
  }

  function onTap({ graph, x, y }) {
    const distance = (decision) => {
      const box = markerBox(graph, decision);
      return Math.hypot(box.x - x, Math.max(0, Math.abs(box.y - y) - box.half));
    };
    const nearest = marked().reduce((best, each) => (distance(each) < (best ? distance(best) : 12) ? each : best), null);
    if (nearest || selected) select(nearest);
    return nearest;
  }

  function describe() {
    refill(key, showsOwner() ?
      [names.slice(0, 24).map((name) => html("span", {}, swatch(colors.get(name)), name)), names.length > 24 && `and ${count(names.length - 24)} more`] :
      [0, 1 / 16, 1 / 4, 9 / 16, 1].map((share) => html("span", {}, swatch(heatColor(share)), rate(share * view.hottest), share === 1 && " or more")));
    refill(caption, "Keys rise from the bottom, each taking as much height as it has documents. ",
      !showsOwner() && `Load is for each of ${view.space.bins.length} slices, estimated from sampled keys. It leaves out operations that went to every shard. `,
      view.decisions.length > 0 && hint("Choose a marker for its decision. "),
      view.rekeyed.map((time) => `The shard key changed at ${clock(time, 1)}, and the order of the keys with it. `));
  }

  function reset() {
    const present = new Set(view.decisions.map(markerOf));
    refill(switches,
      view.space && view.history && choice("Colour by", ["load", "owner"], (index) => {
        byOwner = index === 1;
        describe();
        chart.redraw();
      }, Number(byOwner)),
      Object.keys(MARKERS).filter((marker) => present.has(marker)).map((marker) => html("label", { class: "marker" }, html("input", {
        type: "checkbox",
        ...(hidden.has(marker) ? {} : { checked: "" }),
        onchange() {
          if (!hidden.delete(marker)) hidden.add(marker);
          chart.redraw();
        },
      }), MARKERS[marker])));
    refill(readout);
    describe();
    select(null);
  }

  const chart = timeChart(timeline, {
    title: "The keys over time",
    content: () => ({
      file: [[0, null], [timeline.end, null]], labels: ["time", "position"], valueRange: [0, 1],
      axes: { y: { drawGrid: false, pixelsPerLabel: 60, axisLabelFormatter: (share) => `${count(100 * share)}%` } },
    }),
    underlay: paint, onPoint, onTap,
  });
  return { nodes: [switches, html("figure", { class: "chart map" }, chart.nodes, key, caption), readout, card], reset, select };
}
