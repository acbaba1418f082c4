// The sections that show one run: when, on which shard, in which collection and keys, and why.
/* global Timeline, bytes, clock, collectionsSection, count, counted, decisionLog, eventsTable, figure, hint, html, keysSection, lineChart,
   milliseconds, note, percent, rate, ratio, section, sum, table, unpackLog, zoomBar */
/* exported runSections */

// A running total as so many a second in each interval.
const perSecond = ({ start, time }, totals) => totals && totals.map((total, i) => (total - (totals[i - 1] || 0)) / (time[i] - start[i]));

function speedCharts(series, timeline) {
  const line = (name, values) => ({ name, times: series.time, values, first: 0 });
  return [
    note("Times are simulated, and read as on a stopwatch. ",
      hint("Point at a chart or tap it for its figures. Drag across one, or use + above, to zoom them all.")),
    lineChart(timeline, "Operations a second", [line("completed", series.throughput)], { format: rate }),
    lineChart(timeline, "Latency of a request", [line("p50", series.p50_ms), line("p99", series.p99_ms)], { format: milliseconds }),
    lineChart(timeline, "Retries and failed operations a second", [line("retried", perSecond(series, series.retries)), line("failed", series.failed)],
      { format: rate, always: timeline.events.some((event) => event.kind === "failure") }),
    lineChart(timeline, "Migrations so far", [line("migrations", series.migrations)], { format: count, stepped: false }),
    lineChart(timeline, "Documents expired a second", [line("expired", perSecond(series, series.expired_documents))], { format: rate }),
  ];
}

// A phase's start is written as the charts write times.
function phasesTable({ phases, phases_table: [heading, ...rows] }) {
  const start = (i) => (phases[i].start == null ? "" : figure(phases[i].start, (time) => clock(time, 1)));
  return table([heading, ...rows.map((row, i) => row.map((cell, column) => (heading[column] === "Start" ? start(i) : cell)))]);
}

function whenSection(run, timeline) {
  return section("when", "What happened, and when?",
    phasesTable(run), run.commands_table && table(run.commands_table), run.headroom_table && table(run.headroom_table),
    eventsTable(timeline),
    run.series ? speedCharts(run.series, timeline) :
      note(run.server ? "A real cluster is measured phase by phase, so there are no charts over time." :
        "This page has no charts, chunks or decisions of this run. Of a large sweep, result.json has them."));
}

function shardsTable({ shards, shard_series: series }) {
  const total = (key) => sum(shards.map((shard) => shard[key] || 0));
  const [operations, size] = [total("operations"), total("data_bytes")];
  const rows = shards.map((shard, i) => ({ ...(series && series.shards[i]), ...shard }));
  const columns = [
    ["Load", (row) => row.operations / operations, percent], ["Peak", (row) => row.peak, rate],
    ["Peak at", (row) => (row.peak > 0 ? row.peak_at : null), (time) => clock(time, 1)], ["Cores busy", (row) => row.utilization, percent],
    ["Disk busy", (row) => row.disk_utilization, percent],
    ["Documents", (row) => row.documents, count], ["Data", (row) => row.data_bytes, bytes], ["Share", (row) => row.data_bytes / size, percent],
    ["Allocated", (row) => row.allocated_bytes, bytes], ["Chunks", (row) => row.chunks, count], ["Jumbo", (row) => row.jumbo, count],
    ["Orphans", (row) => row.orphans, count],
  ].filter(([, read]) => rows.some((row) => read(row) > 0));
  const state = (row) => (!row.draining ? "" : row.chunks || row.documents ? " (draining)" : " (removed)");
  const peak = columns.findIndex(([title]) => title === "Peak");
  return [
    table([["Shard", ...columns.map(([title]) => title)],
      ...rows.map((row) => [{ text: row.name + state(row) }, ...columns.map(([, read, format]) => figure(read(row), format))])],
    { sortBy: rows.length > 8 && peak >= 0 ? peak + 1 : null }),
    note(operations > 0 && "Load is the share of the whole run's operations, and cores and disks are as in the phase when they were busiest. ", "Sizes are those at the end."),
  ];
}

function shardCharts({ phases, series, shard_series: { time, shards, held, stride } }, timeline) {
  // Sizes are known at the ends of intervals, and also at the start if nothing changed in the first.
  const startsIdle = stride === 1 && phases[0].do === "settle" && [series.migrations, series.expired_documents].every((totals) => !totals?.[0]);
  const lines = (key) => shards.map((shard) => ({ name: shard.name, times: time, values: shard[key], first: startsIdle ? shard[key]?.[0] : null }));
  const line = (name, values) => ({ name, times: series.time, values });
  const [title, format] = held === "documents" ? ["Documents on each shard", count] : ["Data on each shard", bytes];
  return [
    lineChart(timeline, "Operations a second on each shard", lines("load"), { format: rate, topName: "busiest then" }),
    shards.length > 1 && lineChart(timeline, "Load imbalance: the busiest shard over the mean",
      [line("imbalance", series.load_imbalance), line("least that the hottest key allows", series.load_floor)], { format: ratio }),
    lineChart(timeline, title, lines("held"), { format, stepped: false, topName: "fullest then" }),
    shards.length > 8 && note("The six shards that peak highest in the time shown are coloured."),
    stride > 1 && note(`To keep the page small, each point of a shard joins ${count(stride)} of the result's. shard-series.csv has them all.`),
  ];
}

const shardsSection = (run, timeline) => run.shards.length > 0 &&
  section("shards", "Which shards?", run.shard_series && shardCharts(run, timeline), shardsTable(run));

function scenarioSection({ scenario, server }) {
  if (!scenario) return null;
  const { cluster = {}, balancer = {}, seed } = JSON.parse(scenario);
  const shards = Array.isArray(cluster.shards) ? cluster.shards.length : cluster.shards;
  return section("scenario", "The scenario",
    html("p", {}, [`MongoDB ${cluster.mongodb}`, `${counted(shards, "shard")} at the start`, balancer.policy && `policy ${balancer.policy}`,
      seed != null && `seed ${seed}`].filter(Boolean).join(", "), "."),
    html("details", {}, html("summary", {}, "With every default filled in.", !server && " Saved as a file, it runs again to the same result."), html("pre", {}, scenario)));
}

// Returns the `nodes`, and their `timeline`, which must be closed when they are taken away.
function runSections(run) {
  const unpacked = unpackLog(run);
  const last = run.phases.findLast((phase) => !phase.number.includes(".")) || {};
  const timeline = new Timeline(Math.max(last.start + last.elapsed || 0, 1e-3), run.phases, unpacked.decisions);
  const log = decisionLog(run, unpacked, timeline, (decision) => keys.show(decision));
  const keys = keysSection(run, unpacked, timeline, log);
  const sections = [run.phases_table && whenSection(run, timeline), shardsSection(run, timeline), collectionsSection(run), keys.node, log.node].filter(Boolean);
  const links = sections.map((node) => html("a", { href: `#${node.id}` }, node.firstChild.textContent));
  return { nodes: [html("nav", {}, links), html("div", {}, (run.series || log.node) && zoomBar(timeline), sections), scenarioSection(run)], timeline };
}
