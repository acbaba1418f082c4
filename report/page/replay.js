// The section on the keys: their map, and a replay of the routing table.
/* global button, bytes, choice, chunksAt, clock, controls, count, counted, darkestLoad, figure, firstIndex, heatColor, historyOf,
   html, keyMap, keyRange, note, ownerColors, refill, section, sum, table, unpackChunks */
/* exported keysSection */

const BLOCKS_MAX = 3000;
const LANES_SHOWN_MAX = 40;

// The mean load of the slices that a chunk lies in.
function heatOf({ load }, { low, high }) {
  const first = Math.min(Math.floor(low * load.length), load.length - 1);
  const bins = load.slice(first, Math.max(first + 1, Math.ceil(high * load.length)));
  return sum(bins) / bins.length;
}

// Neighbours on one shard as one block.
function joinedByOwner(chunks) {
  const blocks = [];
  for (const chunk of chunks) {
    if (blocks.length && blocks.at(-1).shard === chunk.shard) Object.assign(blocks.at(-1), { max: chunk.max, high: chunk.high });
    else blocks.push({ ...chunk });
  }
  return blocks;
}

// A lane for each shard, with its chunks along the keys.
function lanes(run, chunks, colorOf, onChoose) {
  const joined = chunks.length > BLOCKS_MAX;
  const byShard = new Map(run.shards.map((shard) => [shard.name, []]));
  (joined ? joinedByOwner(chunks) : chunks).forEach((chunk) => byShard.get(chunk.shard).push(chunk));
  const owners = [...byShard].filter(([, own]) => own.length || byShard.size <= LANES_SHOWN_MAX);
  const labelEvery = Math.ceil(owners.length / LANES_SHOWN_MAX);
  const block = (chunk) => html("div", {
    class: "chunk", title: `${chunk.shard}: ${keyRange(run, chunk)}`, onclick: () => onChoose(chunk),
    style: `left: ${100 * chunk.low}%; width: ${100 * (chunk.high - chunk.low)}%; background: ${colorOf(chunk)}`,
  });
  return [
    html("div", { class: "lanes", style: `--lane: ${Math.max(14 / labelEvery, Math.min(26, 300 / owners.length))}px` },
      owners.map(([name, own], i) => [html("span", {}, i % labelEvery === 0 && name), html("div", { class: "lane" }, own.map(block))])),
    joined && note("There are too many chunks to draw each, so neighbours on one shard are drawn as one."),
    owners.length < byShard.size && note(`Left out: ${counted(byShard.size - owners.length, "shard")} without a chunk.`),
  ];
}

function chunksTable(run, chunks, atEnd) {
  return [
    !atEnd && note("Sizes are those when each chunk was made or last moved."),
    table([["From key", "To below", "Shard", "Documents", "Data", ...(atEnd ? ["Jumbo"] : [])], ...chunks.map((chunk, i) => [
      ...[chunk.min, chunk.max].map((key) => ({ text: run.keys[key][0], value: i })), chunk.shard,
      figure(chunk.documents, count), figure(chunk.bytes, bytes), chunk.jumbo ? "yes" : "",
    ])]),
  ];
}

function replay(run, view, timeline, log) {
  const colors = ownerColors(run.shards.map((shard) => shard.name));
  const [picture, chosen, caption, rows] = [html("div"), html("p", { class: "readout" }), html("p", { class: "moment" }), html("div")];
  const list = html("details", { ontoggle: () => update() }, html("summary", {}, "List these chunks"), rows);
  const slider = html("input", {
    type: "range", min: 0, max: timeline.end, step: "any", "aria-label": "Time", oninput: () => timeline.pick(Number(slider.value)),
  });
  const now = () => (timeline.moment == null ? timeline.end : timeline.moment);
  const play = button("Play", togglePlay);
  let timer = null;

  function togglePlay() {
    const [from, to] = timeline.range;
    timer = timer ? clearInterval(timer) : setInterval(() => (now() < to ? timeline.pick(now() + (to - from) / 150) : togglePlay()), 120);
    play.textContent = timer ? "Pause" : "Play";
    if (timer && (now() >= to || now() < from)) timeline.pick(from);
  }

  function step(direction) {
    const times = view.history.tenures.map((chunk) => chunk.from);
    const next = direction > 0 ? times[firstIndex(times, (time) => time > now())] : times[firstIndex(times, (time) => time >= now()) - 1];
    timeline.pick(next == null ? Math.max(0, direction) * timeline.end : next);
  }

  function choose(chunk) {
    const value = run.keys[chunk.min][1];
    refill(chosen, `${chunk.shard} owns ${keyRange(run, chunk)}. `,
      log.node && typeof value !== "boolean" && button("Show its decisions", () => log.showKey(value, view.name)));
  }

  function update() {
    if (!view.history) return;
    const { final, knownUntil } = view.history;
    const atEnd = now() >= timeline.end - 1e-6;
    const lost = !atEnd && now() > knownUntil;
    const chunks = atEnd ? final : lost ? [] : chunksAt(view.history, now());
    const frames = view.space ? view.space.frames : [];
    const frame = frames[Math.min(firstIndex(frames, (each) => each.time >= now()), frames.length - 1)];
    const busy = frame && sum(frame.load) > 0;
    slider.value = now();
    refill(chosen, chunks.length > 0 && html("span", { class: "note" }, "Choose a chunk for its bounds."));
    refill(caption, lost ? `The log has too little to replay the chunks between ${clock(knownUntil)} and the end.` :
      [html("b", {}, atEnd ? "At the end" : `At ${clock(now())}`), `: ${counted(chunks.length, "chunk")}, the lowest keys on the left`,
        busy && ", coloured by the load on their keys", "."]);
    refill(picture, lanes(run, chunks, (chunk) => (busy ? heatColor(heatOf(frame, chunk) / view.hottest) : colors.get(chunk.shard)), choose));
    refill(rows, list.open && chunksTable(run, chunks, atEnd));
  }

  timeline.on("pick", update);
  timeline.on("close", () => clearInterval(timer));
  const node = html("figure", { id: "replay" }, html("h3", {}, "Who owns which chunks"),
    controls(play, button("‹", () => step(-1), { "aria-label": "Previous change", title: "Previous change" }),
      button("›", () => step(1), { "aria-label": "Next change", title: "Next change" }), slider),
    caption, picture, chosen, list);
  return { node, update };
}

// A real cluster does not tell how many documents lay below a key at earlier times, so it has no map.
function finalChunksSection(run) {
  const names = Object.keys(run.routing).filter((name) => run.routing[name]);
  if (!names.length) return null;
  const colors = ownerColors(run.shards.map((shard) => shard.name));
  const holder = html("div");
  function open(index) {
    const chunks = unpackChunks(run.routing[names[index]].final);
    refill(holder, lanes(run, chunks, (chunk) => colors.get(chunk.shard), () => {}), chunksTable(run, chunks, true));
  }
  open(0);
  return section("keys", "Which keys?", note("These are the chunks at the end, with the lowest keys on the left."),
    names.length > 1 && controls(choice("Collection", names, open)), holder);
}

// Returns the section's node, and `show(decision)`.
function keysSection(run, unpacked, timeline, log) {
  if (run.server) return { node: finalChunksSection(run) };
  const names = Object.keys(run.routing);
  if (!names.length) return { node: null, show: (decision) => timeline.pick(decision.at) };
  const loaded = Boolean(run.key_space) && run.key_space.frames.some((frame) => sum(frame.load) > 0);
  const [view, missing] = [{}, note()];
  const [map, player] = [keyMap(run, view, timeline, log), replay(run, view, timeline, log)];

  function open(name) {
    const own = unpacked.decisions.filter((decision) => (decision.collection || "") === name);
    const space = loaded && (run.key_space.collection || "") === name ? run.key_space : null;
    const history = run.routing[name] && historyOf(run.routing[name], name, unpacked);
    Object.assign(view, {
      name, space, history, hottest: space && darkestLoad(space.frames), decisions: own.filter((decision) => decision.min != null),
      rekeyed: own.filter((decision) => decision.min == null && decision.chunks).map((decision) => decision.at),
    });
    refill(missing,
      !history && "This collection has too many chunks to replay here; chunks.csv lists them. ",
      !space && loaded && `Load by key is recorded only for ${run.key_space.collection}. `,
      unpacked.completeUntil < Infinity ? `The log was full at ${clock(unpacked.completeUntil)}, so later decisions have no markers, and later owners are not shown.` :
        history && history.knownUntil < Infinity && `Owners between ${clock(history.knownUntil)} and the end are not known.`);
    player.node.hidden = !history || !history.final.length;
    map.reset();
    player.update();
  }

  const menu = choice("Collection", names, (index) => open(names[index]));
  const node = section("keys", names.length === 1 && names[0] ? `Which keys of ${names[0]}?` : "Which keys?",
    names.length > 1 && controls(menu), missing, map.nodes, player.node);
  open(names[0]);
  return {
    node,
    show(decision) {
      if (names.includes(decision.collection) && decision.collection !== view.name) open((menu.lastChild.value = decision.collection));
      if (decision.min == null) timeline.pick(decision.at);
      else map.select(decision);
      node.scrollIntoView();
    },
  };
}
