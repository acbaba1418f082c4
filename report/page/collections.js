// The section that shows which collections fill which shards.
/* global COLORS, bytes, html, largest, legend, section, sum, swatch, table */
/* exported collectionsSection */

function stackedBar(layers, sizes, scale) {
  return html("div", { class: "stack" }, sizes.map((size, i) => size > 0 && html("div", {
    title: `${layers[i]}: ${bytes(size)}`, style: `width: ${(100 * size) / scale}%; background: ${COLORS[i]}`,
  })));
}

function stackedBars({ title, layers, shards }) {
  const scale = largest(shards.map((shard) => sum(shard.bytes)));
  return html("figure", {},
    html("h3", {}, title),
    legend(layers.map((name, i) => html("span", {}, swatch(COLORS[i]), name))),
    html("div", { class: "stacks" }, shards.map((shard) => [
      html("span", {}, shard.name),
      html("span", { class: "number" }, bytes(sum(shard.bytes))),
      stackedBar(layers, shard.bytes, scale),
    ])));
}

function collectionsSection({ stacks, collections_table: rows }) {
  return rows && section("collections", "Which collections?", stacks && stackedBars(stacks), table(rows));
}
