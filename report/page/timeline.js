// What a run's charts share: the span of time that they show, the moment that the reader has picked,
// and the phases and events that they are labelled with.
/* global button, choice, clock, html, refill, seconds, table */
/* exported Timeline, eventsTable, labelStrip, shadeEvents, zoomBar */

const EVENT_PHASES = ["reshard_collection", "refine_shard_key", "move_collection", "move_primary", "delete_many",
  "update_many", "add_shard", "remove_shard"];
const EVENT_COLORS = { failure: "#b3261e", command: "#6a3d9a" };
const LANES_MAX = 3;

const phaseName = ({ number, do: kind, collection, database, refused }) =>
  [number, kind, collection || database, refused && "(failed)"].filter(Boolean).join(" ");

// A, B, ... Z, AA, AB ...
const letterOf = (index) => (index >= 26 ? letterOf(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));

// Several shards that are added at once are one event.
function joinRepeats(events) {
  const joined = [];
  for (const event of events) {
    const last = joined.at(-1);
    if (last && last.name === event.name && last.start === event.start && last.end === event.end) last.times++;
    else joined.push({ ...event, times: 1 });
  }
  return joined.map((event) => (event.times > 1 ? { ...event, name: `${event.name} × ${event.times}` } : event));
}

function eventsOf(phases, decisions) {
  const failures = decisions.filter((decision) => decision.failure).map(({ at, seconds: span, shard, reason }) => ({
    kind: "failure", start: at, end: at + span, name: reason.replace(/ for [\d.,]+ \w+$/, "").replace(/^its? /, (word) => `${shard}${word === "it " ? "" : "'s"} `),
  }));
  const commands = phases.filter((phase) => EVENT_PHASES.includes(phase.do)).map((phase) => ({
    kind: "command", start: phase.start, end: phase.start + phase.elapsed, name: phaseName({ ...phase, number: null }),
  }));
  return [...failures, ...joinRepeats(commands)].sort((a, b) => a.start - b.start).map((event, i) => ({ ...event, letter: letterOf(i) }));
}

// It sends "zoom" when `range` changes, "pick" for `moment`, "point" for `pointer`, and "close" at its end.
class Timeline extends EventTarget {
  constructor(end, phases, decisions) {
    super();
    Object.assign(this, { end, range: [0, end], moment: null, pointer: null, events: eventsOf(phases, decisions) });
    this.phases = phases.filter((phase) => !phase.number.includes(".") && phase.elapsed > 0)
      .map((phase) => ({ start: phase.start, end: phase.start + phase.elapsed, name: phaseName(phase), number: phase.number }));
  }

  on(types, listener) {
    types.split(" ").forEach((type) => this.addEventListener(type, listener));
  }

  tell(type, change) {
    Object.assign(this, change);
    this.dispatchEvent(new Event(type));
  }

  zoom(from, to) {
    const span = Math.min(this.end, Math.max(to - from, 1e-3));
    const start = Math.max(0, Math.min(from, this.end - span));
    this.tell("zoom", { range: [start, start + span] });
  }

  pick(moment) {
    this.tell("pick", { moment: Math.max(0, Math.min(this.end, moment)) });
  }

  shows({ start, end }) {
    return end >= this.range[0] && start <= this.range[1];
  }

  get isZoomed() {
    return this.range[1] - this.range[0] < this.end;
  }
}

function zoomBar(timeline) {
  const spans = [...timeline.events.map((event) => ({ ...event, name: `${event.letter}: ${event.name}` })), ...timeline.phases].slice(0, 200);
  const shown = html("output");
  const around = ({ start, end }) => {
    const margin = Math.max((end - start) / 4, timeline.end / 200);
    timeline.zoom(start - margin, end + margin);
  };
  function change(factor, shift) {
    const [from, to] = timeline.range;
    const picked = !shift && timeline.moment != null && timeline.shows({ start: timeline.moment, end: timeline.moment });
    const [middle, half] = [picked ? timeline.moment : (from + to) / 2 + shift * (to - from), (factor * (to - from)) / 2];
    timeline.zoom(middle - half, middle + half);
  }
  const step = (sign, name, factor, shift) => button(sign, () => change(factor, shift), { "aria-label": name, title: name });
  const list = choice("Zoom to", ["…", ...spans.map((span) => span.name)], (index) => index && around(spans[index - 1]));
  const bar = html("div", { class: "zoom controls" },
    html("span", {}, step("+", "Zoom in", 0.5, 0), step("−", "Zoom out", 2, 0), step("‹", "Earlier", 1, -0.5), step("›", "Later", 1, 0.5),
      button("All", () => timeline.zoom(0, timeline.end))),
    shown, spans.length > 1 && list);
  function update() {
    const decimals = timeline.range[1] - timeline.range[0] < 60 ? 2 : 0;
    refill(shown, timeline.range.map((time) => clock(time, decimals)).join(" to "));
    list.lastChild.selectedIndex = 0;
    bar.classList.toggle("zoomed", timeline.isZoomed);
  }
  timeline.on("zoom", update);
  update();
  return bar;
}

const eventsTable = ({ events }) => events.length > 0 && table([["", "Event", "From", "For"], ...events.map((event) => [
  { text: event.letter, node: html("b", { style: `color: ${EVENT_COLORS[event.kind]}` }, event.letter) }, event.name,
  { text: clock(event.start, 1), value: event.start }, event.end > event.start ? seconds(event.end - event.start) : "",
])]);

// Gives each label the first lane with room for it, or else none.
function inLanes(labels, width) {
  const ends = Array(LANES_MAX).fill(-Infinity);
  return labels.map((label) => {
    const size = 6.4 * label.text.length + 6;
    const left = Math.max(0, Math.min(label.left, width - size));
    const lane = size > width ? -1 : ends.findIndex((end) => end <= left);
    if (lane >= 0) ends[lane] = Math.max(left + size, label.right);
    return { ...label, textLeft: left, lane };
  });
}

// The names of the phases and events above a chart that is so wide. Where they do not fit, a phase
// has its number and an event its letter.
function labelStrip(timeline, width) {
  const [from, to] = timeline.range;
  const x = (time) => Math.max(0, Math.min(width, ((time - from) / (to - from)) * width));
  const placed = (spans) => spans.filter((span) => timeline.shows(span)).map((span) => ({ ...span, left: x(span.start), right: x(span.end) }));
  const box = ({ left, right }) => `left: ${left}px; width: ${Math.max(2, right - left)}px`;
  const phases = placed(timeline.phases).filter(({ left, right }) => right - left >= 2).map((phase) => html("span",
    { class: "phase", style: box(phase), title: phase.name },
    phase.right - phase.left > 44 ? phase.name : phase.right - phase.left > 7 * phase.number.length + 4 && phase.number));
  const labelled = (text) => inLanes(placed(timeline.events).map((event) => ({ ...event, text: text(event) })), width);
  const named = labelled((event) => `${event.letter}: ${event.name}`);
  const events = named.every((event) => event.lane >= 0) ? named : labelled((event) => event.letter);
  const lanes = Array.from({ length: LANES_MAX }, (_, lane) => events.filter((event) => event.lane === lane));
  return [html("div", {}, phases), lanes.filter((lane) => lane.length).map((lane) => html("div", {}, lane.map((event) => [
    html("span", { class: "event", style: `left: ${event.textLeft}px; color: ${EVENT_COLORS[event.kind]}`, title: event.name }, event.text),
    html("span", { class: "span", style: `${box(event)}; background: ${EVENT_COLORS[event.kind]}` }),
  ])))];
}

function shadeEvents(timeline, pen, area, graph) {
  pen.fillStyle = "#aaa";
  for (const { start, end } of timeline.phases) {
    if (start > 0 && graph.toDomXCoord(end) - graph.toDomXCoord(start) > 4) pen.fillRect(graph.toDomXCoord(start), area.y, 1, area.h);
  }
  for (const { kind, start, end } of timeline.events.filter((event) => timeline.shows(event))) {
    const [left, right] = [Math.max(area.x, graph.toDomXCoord(start)), Math.min(area.x + area.w, graph.toDomXCoord(end))];
    pen.fillStyle = `${EVENT_COLORS[kind]}${right - left < 2 ? "80" : "1c"}`;
    pen.fillRect(left, area.y, Math.max(1, right - left), area.h);
  }
}
