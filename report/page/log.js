// The log of decisions, its filters, and the figures behind each decision.
/* global button, bytes, choice, clock, controls, count, counted, figure, hint, html, note, rate, refill, seconds, section, table */
/* exported decisionFigures, decisionLog, keyRange, shardsOf */

const keyRange = (run, { min, max }) => (min == null ? "" : `${run.keys[min][0]} to ${run.keys[max][0]}`);
const shardsOf = ({ shard, to }) => [shard, to].filter(Boolean).join(" → ");

// A move's reason, with the two shards' figures that it most likely speaks of.
function reasonOf({ reason, donor, recipient }) {
  if (!donor) return reason;
  const [key, format] = /chunk count/.test(reason) ? ["chunks", count] : /size/.test(reason) || donor.load == null ? ["bytes", bytes] : ["load", rate];
  return `${reason} (${format(donor[key])} against ${format(recipient[key])}${donor[key] > recipient[key] ? "" : ", before its round's other moves"})`;
}

function groundsTable({ shard, to, donor, recipient }) {
  const columns = [["Load", "load", rate], ["Data", "bytes", bytes], ["Chunks", "chunks", count]].filter(([, key]) => donor[key] != null);
  return table([["When the round began", ...columns.map(([title]) => title)],
    ...[[`From ${shard}`, donor], [`To ${to}`, recipient]].map(([name, side]) => [name, ...columns.map(([, key, format]) => format(side[key]))])]);
}

function decisionFigures(run, decision) {
  const { kind, min, documents, load, donor, chunks, seconds: span } = decision;
  return [
    min != null && html("p", {}, `The range ${keyRange(run, decision)} held ${counted(documents, "document")} (${bytes(decision.bytes)})`,
      load != null && `, and its chunk drew ${rate(load)}`, ".", kind === "migration" && span != null && ` The move took ${seconds(span)}.`),
    donor && groundsTable(decision),
    donor && note("The figures are this collection's. The policy may also have reckoned with the other moves that it chose in the same round.",
      donor.load != null && " Load is weighted operations, over the policy's window."),
    chunks && table([["The chunks that it made", "Shard", "Documents", "Data"],
      ...chunks.map((chunk) => [keyRange(run, chunk), chunk.shard, figure(chunk.documents, count), figure(chunk.bytes, bytes)])], { shown: 6 }),
  ];
}

// Whether the range has keys whose first field is this text, or the number that it spells.
function holdsKey(run, { min, max }, text) {
  const order = (bound) => {
    if (typeof bound === "boolean") return bound ? 1 : -1;
    const value = typeof bound === "number" ? Number(text.replaceAll(",", "")) : text;
    return Number.isNaN(value) ? -1 : (bound > value) - (bound < value);
  };
  if (min == null) return false;
  const [[, low], [, high, compound]] = [run.keys[min], run.keys[max]];
  return order(low) <= 0 && order(high) >= (compound ? 0 : 1);
}

// Returns the section's node, `showKey(chunk, collection)` and `reveal(decision)`.
function decisionLog(run, { decisions, total, completeUntil }, timeline, onMap) {
  const filters = {};
  const [list, summary] = [html("div"), note()];
  const lines = new Map();
  const columns = [
    ["At", ({ at }) => ({ text: clock(at, 3, true), value: at })], ["Kind", (each) => each.kind],
    ["Collection", (each) => each.collection], ["Shard", shardsOf], ["Size", (each) => each.bytes != null && figure(each.bytes, bytes)],
    ["Reason", (each) => ({ text: reasonOf(each) })], ["Keys", (each) => keyRange(run, each)],
  ].filter(([, read]) => decisions.some(read));
  const cells = decisions.map((decision) => columns.map(([, read]) => read(decision) || ""));
  const distinct = (read) => [...new Set(decisions.flatMap(read))].filter(Boolean).sort();
  const menus = Object.entries({
    Kind: distinct((each) => each.kind), Shard: distinct((each) => [each.shard, each.to]), Collection: distinct((each) => each.collection),
  }).filter(([, options]) => options.length > 1).map(([name, options]) => choice(name, ["any", ...options], (index) => {
    filters[name] = options[index - 1];
    update();
  }));
  const field = (name, placeholder) => html("input", { type: "search", name, placeholder, size: 12, oninput: () => update() });
  const [key, words] = [field("Key", "first field"), field("Reason", "any words")];

  const matches = (decision) => timeline.shows({ start: decision.at, end: decision.at }) &&
    (!filters.Kind || decision.kind === filters.Kind) &&
    (!filters.Shard || decision.shard === filters.Shard || decision.to === filters.Shard) &&
    (!filters.Collection || decision.collection === filters.Collection) &&
    (!key.value || holdsKey(run, decision, key.value)) &&
    decision.reason.toLowerCase().includes(words.value.toLowerCase());

  function toggle(line, decision) {
    if (!line.classList.toggle("open")) return line.nextSibling.remove();
    line.after(html("tr", { class: "figures" }, html("td", { colspan: line.children.length }, decisionFigures(run, decision),
      !run.server && controls(button("Show this moment on the map", () => onMap(decision))))));
  }

  function update(shown) {
    const chosen = decisions.filter(matches);
    const span = timeline.isZoomed ? ` from ${timeline.range.map((time) => clock(time, 1)).join(" to ")}, which the charts show` : "";
    refill(summary, `${count(chosen.length)} of ${counted(decisions.length, "decision")}${span}. `, hint("Choose one for its figures."));
    lines.clear();
    refill(list, chosen.length > 0 && table([columns.map(([title]) => title), ...chosen.map((decision) => cells[decision.index])], {
      shown: shown ? Math.max(25, chosen.indexOf(shown) + 10) : undefined,
      wordy: true,
      onRow(line, index) {
        lines.set(chosen[index], line);
        line.tabIndex = 0;
        line.addEventListener("click", () => getSelection().isCollapsed && toggle(line, chosen[index]));
        line.addEventListener("keydown", (event) => event.key === "Enter" && toggle(line, chosen[index]));
      },
    }));
  }

  function setFilters(keyText, collection) {
    [key.value, words.value] = [keyText, ""];
    for (const { lastChild: select } of menus) {
      filters[select.name] = select.name === "Collection" && collection;
      select.value = filters[select.name] || "any";
    }
  }

  const node = decisions.length > 0 && section("log", "Why? The decisions",
    total > decisions.length && note(`The run made ${count(total)} decisions. After ${clock(completeUntil)} the log kept only notices.`),
    controls(menus, html("label", {}, "Key ", key), html("label", {}, "Reason ", words)), summary, list);
  timeline.on("zoom", () => update());
  update();
  return {
    node,
    showKey(value, collection) {
      setFilters(String(value), collection);
      update();
      node.scrollIntoView();
    },
    reveal(decision) {
      setFilters("");
      update(decision);
      toggle(lines.get(decision), decision);
      lines.get(decision).focus();
      lines.get(decision).scrollIntoView({ block: "center" });
    },
  };
}
