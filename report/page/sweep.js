// The sections that compare a sweep's combinations.
/* global Timeline, bytes, choice, controls, count, counted, drawCharts, html, largest, lineChart, milliseconds, note, rate, ratio,
   refill, runSections, seconds, section, table, zoomBar */
/* exported sweepSections */

const FORMATS = { count, bytes, seconds, milliseconds, rate, ratio };

function estimateCell(estimate, scale, format) {
  if (!estimate) return "-";
  const [mean, low, high] = estimate;
  const percent = (value) => (100 * Math.max(0, value)) / scale;
  const node = html("div", { title: high == null ? "" : `95% confidence interval: ${format(low)} to ${format(high)}` },
    format(mean), high != null && html("small", {}, high > mean && ` ±${(format === ratio ? count : format)(high - mean)}`),
    html("div", { class: "bar" },
      html("div", { style: `width: ${percent(mean)}%` }),
      high > mean && html("div", { class: "interval", style: `left: ${percent(low)}%; width: ${percent(high) - percent(low)}%` })));
  return { node, value: mean };
}

function comparisonSection({ metrics, varied, phases, phases_left_out: leftOut, opening_phase: opening, combinations, runs }) {
  const holder = html("div");
  function show(phase) {
    const columns = Object.entries(metrics).map(([key, [title, unit]]) => ({
      key, title, format: FORMATS[unit], scale: largest(combinations.flatMap((row) => row.phases[phase][key] || [])),
    })).filter((column) => column.scale > 0);
    refill(holder, table([[Object.keys(varied).join(", "), ...columns.map((column) => column.title)], ...combinations.map((row) =>
      [{ text: row.label }, ...columns.map(({ key, scale, format }) => estimateCell(row.phases[phase][key], scale, format))])], { shown: 50 }));
  }
  show(opening);
  const seeds = largest(combinations.map((combination) => combination.runs));
  return section("comparison", combinations.length > 1 ? "How do they compare?" : "How much do the seeds differ?",
    note(seeds > 1 ? `Means of ${seeds} seeds, with their 95% confidence intervals. ` : "Each has one seed, so there are no confidence intervals. ",
      leftOut > 0 && `To keep the page small, it leaves out ${counted(leftOut, "phase")}; summary.csv has them.`),
    (phases.length > 1 || runs.length > 0) && controls(choice("In", phases, show, opening)), holder);
}

function overlaySection({ combinations, overlay: runs = [], runs: details }) {
  if (combinations.length < 2 || !details.length) return null;
  if (!runs.length) return note("Combinations are drawn together over time only if there are at most 8, and the page has all their runs.");
  const end = largest(runs.map((run) => run.series.time.at(-1)));
  const inStep = runs.every(({ phases }) => phases.length === runs[0].phases.length &&
    phases.every((phase, i) => Math.abs(phase.start - runs[0].phases[i].start) < end / 100));
  const timeline = new Timeline(end, runs[0].phases, runs[0].decisions);
  const chart = (title, key, options) => lineChart(timeline, title,
    runs.map(({ series }, i) => ({ name: combinations[i].label, times: series.time, values: series[key], first: 0 })), options);
  return section("overlay", "How do they differ over time?",
    note(`Each line is a first seed. Phases and events are those of "${combinations[0].label}"`, inStep ? "." : "; in the others they come at other times."),
    zoomBar(timeline),
    chart("Operations a second", "throughput", { format: rate }),
    chart("p99 latency", "p99_ms", { format: milliseconds }),
    chart("Load imbalance: the busiest shard over the mean", "load_imbalance", { format: ratio }),
    chart("Migrations so far", "migrations", { format: count, stepped: false }));
}

function oneRunSection({ combinations, runs }) {
  if (!runs.length) return null;
  const holder = html("div");
  let shown = null;
  function show(index) {
    if (shown) shown.timeline.tell("close");
    shown = runSections(runs[index]);
    refill(holder, html("ul", { class: "findings" }, runs[index].findings.map((finding) => html("li", {}, finding))), shown.nodes);
  }
  show(0);
  return section("one-run", "One run in detail",
    runs.length < combinations.length &&
      note(`To stay small, this page has ${count(runs.length)} of the ${count(combinations.length)} combinations in detail; result.json has them all.`),
    combinations.length === 1 ? note("This is the first seed.") : controls(choice("The first seed of", runs.map((run) => combinations[run.combination].label), (index) => {
      show(index);
      drawCharts();
    })),
    holder);
}

const sweepSections = (sweep) => [comparisonSection(sweep), overlaySection(sweep), oneRunSection(sweep)];
