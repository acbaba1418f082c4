// The sections that compare a sweep's combinations.

const FORMATS = { count, bytes, seconds, milliseconds, rate, ratio };

function estimateCell(estimate, scale, format) {
  if (!estimate) return html("td", {}, "-");
  const [mean, low, high] = estimate;
  const percent = (value) => (100 * Math.max(0, value)) / scale;
  return html("td", { title: high == null ? "" : `95% confidence interval: ${format(low)} to ${format(high)}` },
    format(mean), high > mean && html("small", {}, ` ±${format(high - mean)}`),
    html("div", { class: "bar" },
      html("div", { style: `width: ${percent(mean)}%` }),
      high != null && html("div", { class: "interval", style: `left: ${percent(low)}%; width: ${percent(high) - percent(low)}%` })));
}

function comparisonSection({ metrics, varied, phases, opening_phase, combinations }) {
  const view = { phase: opening_phase, sortKey: null, direction: 1, limit: 100 };
  const holder = html("div", { class: "scroll" });

  function update(change) {
    const { phase, sortKey, direction, limit } = Object.assign(view, change);
    const estimate = (combination, key) => combination.phases[phase][key];
    const scale = (key) => largest(combinations.flatMap((combination) => estimate(combination, key) ?? []));
    const keys = Object.keys(metrics).filter((key) => scale(key) > 0);
    const scales = keys.map(scale);
    const mean = (combination) => estimate(combination, sortKey)?.[0] ?? direction * Number.MAX_VALUE;
    const rows = [...combinations].sort((a, b) => direction * (mean(a) - mean(b)));
    const heading = (key) => html("th", {}, html("button",
      { onclick: () => update({ sortKey: key, direction: key === sortKey ? -direction : 1 }) },
      metrics[key][0], key === sortKey && (direction > 0 ? " ↑" : " ↓")));
    refill(holder,
      html("table", { class: "comparison" },
        html("tr", {}, html("th", {}, Object.keys(varied).map((path) => html("div", {}, path))), keys.map(heading)),
        rows.slice(0, limit).map((row) => html("tr", {}, html("td", {}, row.label),
          keys.map((key, i) => estimateCell(estimate(row, key), scales[i], FORMATS[metrics[key][1]]))))),
      rows.length > limit && html("button", { onclick: () => update({ limit: limit * 10 }) }, `Show more of ${count(rows.length)}`));
  }

  update({});
  const seeds = largest(combinations.map((combination) => combination.runs));
  return section("comparison", "Comparison",
    note(`${seeds > 1 ? `Means of ${seeds} seeds, with their 95% confidence intervals.`
      : "One seed each, so there are no confidence intervals."} Click a heading to sort.`),
    phases.length > 1 && html("div", { class: "controls" }, choice("In", phases, (phase) => update({ phase }), opening_phase)),
    holder);
}

function overlaySection({ combinations }, runs) {
  const complete = runs.length === combinations.length && runs.every((run) => run.series);
  if (!complete || runs.length < 2 || runs.length > COLORS.length) return null;
  const chart = (title, key, options) => lineChart(title,
    runs.map((run) => ({ name: combinations[run.combination].label, times: run.series.time, values: run.series[key] })), options);
  return section("overlay", "Over time", note("The first seed of each."), pair(
    chart("Load imbalance: busiest shard over mean", "load_imbalance", { format: ratio }),
    chart("p99 latency, in ms", "p99_ms", { format: milliseconds }),
    chart("Operations a second", "throughput", { format: rate }),
    chart("Migrations so far", "migrations", { stepped: false })));
}

function oneRunSection({ combinations }, runs) {
  if (!runs.length) return null;
  const holder = html("div");
  const show = (index) => refill(holder,
    html("ul", {}, runs[index].findings.map((finding) => html("li", {}, finding))), runSections(runs[index]));
  show(0);
  return section("one-run", "One run in detail",
    runs.length < combinations.length &&
      note(`To stay small, this page holds ${count(runs.length)} of the ${count(combinations.length)} combinations in detail.`),
    html("div", { class: "controls" }, choice("The first seed of", runs.map((run) => combinations[run.combination].label), show)),
    holder);
}
