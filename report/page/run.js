// The sections that show one run.

const pair = (...charts) => html("div", { class: "pair" }, charts);

function shardsSection(run) {
  const { time, shards } = run.shard_series;
  const lines = (key) => shards.map((shard) => ({ name: shard.name, times: time, values: shard[key] }));
  const fromZero = (line) => ({ ...line, times: [0, ...line.times], values: [0, ...line.values] });
  const { collection, collections = {} } = JSON.parse(run.scenario ?? "{}");
  const preloaded = [collection, ...Object.values(collections)].some((each) => each?.preloaded);
  const documents = preloaded ? lines("documents") : lines("documents").map(fromZero);
  const marks = run.phase_starts;
  const atEnd = run.shards ?? [];
  const total = sum(atEnd.map((shard) => shard.documents)) || 1;
  return section("shards", "Shards",
    pair(lineChart("Documents on each shard", documents, { stepped: false, marks }),
      lineChart("Operations a second on each shard", lines("load"), { format: rate, marks })),
    html("h3", {}, "At the end"),
    table([["Shard", "Documents", "Share", "Data", "Allocated", "Chunks", "Jumbo"], ...atEnd.map((shard) => [
      shard.name + (!shard.draining ? "" : shard.chunks || shard.documents ? " (draining)" : " (removed)"),
      count(shard.documents), `${((100 * shard.documents) / total).toFixed(1)}%`,
      bytes(shard.data_bytes), bytes(shard.allocated_bytes), count(shard.chunks), count(shard.jumbo),
    ])]));
}

function speedSection(run) {
  const line = (name, key) => ({ name, times: run.series?.time, values: run.series?.[key] });
  const marks = run.phase_starts;
  const failed = run.series?.failed?.some((value) => value > 0) ? [line("failed", "failed")] : [];
  return section("speed", "Throughput and latency",
    pair(lineChart("Operations a second", [line("completed", "throughput"), ...failed], { format: rate, marks }),
      lineChart("Latency of a request, in ms", [line("p50", "p50_ms"), line("p99", "p99_ms")], { format: milliseconds, marks }),
      lineChart("Load imbalance: busiest shard over mean",
        [line("imbalance", "load_imbalance"), line("least possible", "load_floor")], { format: ratio, marks }),
      lineChart("Migrations so far", [line("migrations", "migrations")], { stepped: false, marks })),
    html("h3", {}, "Phases"),
    table(run.phases_table),
    run.commands_table && [html("h3", {}, "Commands"), table(run.commands_table)]);
}

function decisionRow({ at, kind, shard, to, bytes: size, min, max, reason, collection }) {
  return [seconds(at), kind, [shard, to].filter(Boolean).join("\u00a0→\u00a0"), size ? bytes(size) : "",
    collection ? `${collection}: ${reason}` : reason, min ? `${min} to ${max ?? "the end"}` : ""];
}

function logSection({ decisions, decision_totals: totals = {} }) {
  const PAGE = 200;
  const kinds = [...new Set(decisions.map((decision) => decision.kind))];
  const total = sum(Object.values(totals));
  if (!decisions.length) return null;
  const list = html("div");
  function show(kind, limit) {
    const chosen = decisions.filter((decision) => !kind || decision.kind === kind);
    refill(list,
      table([["At", "Kind", "Shard", "Size", "Reason", "Keys"], ...chosen.slice(0, limit).map(decisionRow)]),
      chosen.length > limit && html("button", { onclick: () => show(kind, limit * 5) }, `Show more of ${count(chosen.length)}`));
  }
  show(null, PAGE);
  return section("log", "Decisions",
    total > decisions.length && note(`These are the first ${count(decisions.length)} of ${count(total)}.`),
    html("div", { class: "controls" },
      choice("Show", ["all", ...kinds.map((kind) => `${kind} (${count(totals[kind])})`)], (i) => show(kinds[i - 1], PAGE))),
    list);
}

const scenarioSection = (run) => run.scenario && section("scenario", "The scenario",
  note("Every default is filled in. Saved as a file, it runs again to the same result."),
  html("div", { class: "scroll" }, html("pre", {}, run.scenario)));

const runSections = (run) =>
  [collectionsSection, shardsSection, keySpaceSection, speedSection, logSection, scenarioSection].map((make) => make(run));
