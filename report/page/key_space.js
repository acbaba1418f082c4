// The key space over time: a heat map, and a replay of which shard owns which keys.

// From pale to dark, so that it reads in any colour vision and in print.
const HEAT = [[255, 252, 235], [254, 217, 118], [240, 130, 50], [170, 40, 60], [50, 10, 70]];

function heatColor(share) {
  const place = Math.sqrt(Math.min(1, share || 0)) * (HEAT.length - 1);
  const below = Math.min(Math.floor(place), HEAT.length - 2);
  return `rgb(${HEAT[below].map((part, i) => Math.round(part + (HEAT[below + 1][i] - part) * (place - below)))})`;
}

// Colours repeat in a large cluster, where the replay's lanes and the pointer name the shard.
const ownerColor = (owner) => (owner >= 0 ? COLORS[owner % COLORS.length] : "#fff");

// An even load should look mild, and a short burst should not wash out the rest of the run.
function darkestLoad(frames) {
  const peak = ({ load }) => Math.max(largest(load), (6 * sum(load)) / load.length);
  const peaks = frames.map(peak).filter((value) => value > 0).sort((a, b) => a - b);
  return peaks[Math.floor(peaks.length * 0.9)] ?? 1;
}

function drawDecisions(pen, decisions, x, y) {
  const crowded = decisions.length > 300;
  pen.lineWidth = crowded ? 0.5 : 1;
  for (const { kind, at, positions } of decisions) {
    const [across, low, high] = [x(at), y(positions[0]), y(positions[1])];
    pen.beginPath();
    if (kind === "migration") {
      const [half, middle] = [Math.max(crowded ? 1.5 : 3, (low - high) / 2), (low + high) / 2];
      pen.rect(across - (crowded ? 0.7 : 1.5), middle - half, crowded ? 1.4 : 3, 2 * half);
    } else {
      pen.arc(across, (low + high) / 2, crowded ? 1.2 : 2.8, 0, 2 * Math.PI);
    }
    [pen.fillStyle, pen.strokeStyle] = kind === "migration" ? ["#000", "#fff"] : ["#fff", "#000"];
    pen.fill();
    pen.stroke();
  }
}

const keysAt = (key, time, since) => (time < since ? "under an earlier shard key" : `keys from ${key}`);

function heatMap({ frames, bins, key_since }, decisions, names, hottest, onPick) {
  const [width, height, left, right, top, bottom] = [1100, 400, 90, 1076, 8, 376];
  const end = frames.at(-1).time;
  const times = frames.map((frame) => frame.time);
  const x = (time) => left + (time / end) * (right - left);
  const y = (position) => bottom - position * (bottom - top);
  const canvas = html("canvas", { width: 2 * width, height: 2 * height, role: "img", "aria-label": "Key space over time" });
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);

  function drawAxes() {
    pen.fillStyle = "#444";
    pen.font = "12px system-ui, sans-serif";
    pen.textAlign = "center";
    for (const [time, label] of timeTicks(end, 10)) pen.fillText(label, x(time), bottom + 18);
    pen.textAlign = "right";
    ["lowest key", "25%", "50%", "75%", "highest key"].forEach((label, i) => pen.fillText(label, left - 8, y(i / 4) + 4));
  }

  function draw({ byOwner, kinds, frame }) {
    pen.clearRect(0, 0, width, height);
    for (const { start, time, load, owner } of frames) {
      for (let bin = 0; bin < load.length; bin++) {
        pen.fillStyle = byOwner ? ownerColor(owner[bin]) : heatColor(load[bin] / hottest);
        pen.fillRect(x(start), y((bin + 1) / load.length), x(time) - x(start) + 0.5, (bottom - top) / load.length + 0.5);
      }
    }
    drawDecisions(pen, decisions.filter(({ kind, positions }) => kinds.has(kind) && positions), x, y);
    drawAxes();
    pen.fillStyle = "#000";
    pen.fillRect(x(times[frame]), top - 6, 1, bottom - top + 10);
  }

  function cellAt(event) {
    const box = canvas.getBoundingClientRect();
    const [across, down] = [event.clientX - box.left, event.clientY - box.top].map((at) => (at * width) / box.width);
    const bin = Math.floor(((bottom - down) / (bottom - top)) * bins.length);
    return [indexAt(times, ((across - left) / (right - left)) * end), Math.min(bins.length - 1, Math.max(0, bin))];
  }

  const readout = html("p", { class: "note readout" }, "Point at the map for its keys; click to replay from there.");
  canvas.addEventListener("pointermove", (event) => {
    const [frame, bin] = cellAt(event);
    const { time, load, owner } = frames[frame];
    readout.textContent = `At ${seconds(time)}: ${rate(load[bin])} on ${names[owner[bin]] ?? "no shard"}, ${keysAt(bins[bin], time, key_since)}`;
  });
  canvas.addEventListener("click", (event) => onPick(cellAt(event)[0]));
  return { nodes: [canvas, readout], draw };
}

// A lane for each shard. Each slice of the keys sits in its owner's lane, and slides when it moves.
function lanes({ frames, bins, key_since }, names, hottest) {
  const lane = Math.max(1, Math.min(34, Math.floor(400 / names.length)));
  const labelEvery = Math.ceil(16 / lane);
  const slices = bins.map((_, bin) => html("div", {
    class: "bin", style: `left: ${(100 * bin) / bins.length}%; width: calc(${100 / bins.length}% - 1px)`,
  }));
  const node = html("div", { class: "lanes", style: `--lane: ${lane}px; height: ${lane * names.length}px` },
    names.map((name, i) => i % labelEvery === 0 && html("span", { class: "name", style: `top: ${i * lane}px` }, name)),
    slices);
  function draw({ byOwner, frame }) {
    const { time, load, owner } = frames[frame];
    slices.forEach((slice, bin) => {
      slice.style.top = `${(Math.max(0, owner[bin]) + 0.07) * lane}px`;
      slice.style.background = byOwner ? ownerColor(owner[bin]) : heatColor(load[bin] / hottest);
      slice.title = `${names[owner[bin]]}: ${rate(load[bin])}, ${keysAt(bins[bin], time, key_since)}`;
    });
  }
  return { node, draw };
}

function keySpaceLegend(byOwner, names, hottest) {
  if (!byOwner) {
    return [0, 1 / 16, 1 / 4, 9 / 16, 1].map((share) => html("span", {}, swatch(heatColor(share)), rate(share * hottest), share === 1 && " or more"));
  }
  return [
    ...names.slice(0, COLORS.length).map((name, i) => html("span", {}, swatch(ownerColor(i)), name)),
    names.length > COLORS.length && "and so on, as the colours repeat",
  ];
}

function keySpaceSection(run) {
  const space = run.key_space;
  if (!space?.frames?.length) return null;
  const { frames } = space;
  const names = run.shard_series.shards.map((shard) => shard.name);
  const hottest = darkestLoad(frames);
  const view = { byOwner: false, kinds: new Set(["split", "migration"]), frame: frames.length - 1 };
  const decisions = run.decisions.filter((decision) => decision.collection === space.collection);
  const map = heatMap(space, decisions, names, hottest, (frame) => update({ frame }));
  const replay = lanes(space, names, hottest);
  const legend = html("div", { class: "legend" });
  const clock = html("output");
  const slider = html("input", {
    type: "range", min: 0, max: frames.length - 1, "aria-label": "Time", oninput: () => update({ frame: +slider.value }),
  });
  const play = html("button", { onclick: togglePlay }, "Play");
  let timer = null;

  function update(change) {
    Object.assign(view, change);
    slider.value = view.frame;
    clock.textContent = seconds(frames[view.frame].time);
    refill(legend, keySpaceLegend(view.byOwner, names, hottest));
    map.draw(view);
    replay.draw(view);
  }

  function togglePlay() {
    const step = () => (view.frame < frames.length - 1 ? update({ frame: view.frame + 1 }) : togglePlay());
    timer = timer ? clearInterval(timer) : setInterval(step, Math.min(600, 20000 / frames.length));
    play.textContent = timer ? "Pause" : "Play";
    if (timer && view.frame === frames.length - 1) update({ frame: 0 });
  }

  const toggle = (kind, label) => html("label", {}, html("input", {
    type: "checkbox",
    checked: "",
    onchange: () => {
      if (!view.kinds.delete(kind)) view.kinds.add(kind);
      update({});
    },
  }), label);

  update({});
  return section("key-space", `The key space${space.collection ? ` of ${space.collection}` : ""} over time`,
    note(`The keys are cut into ${space.bins.length} slices that hold equally many documents. Their load is estimated from sampled keys.`),
    space.key_since != null && note(`The shard key changed by ${seconds(space.key_since)}. Before that, the slices follow the earlier key.`),
    html("div", { class: "controls" },
      choice("Colour by", ["load", "owner"], (index) => update({ byOwner: index === 1 })),
      toggle("split", " ○ splits"), toggle("migration", " ▮ migrations"), legend),
    map.nodes,
    html("h3", {}, "Who owns which keys, from the lowest on the left to the highest"),
    html("div", { class: "controls" }, play, slider, clock),
    replay.node);
}
