// Tables that can be sorted, and that show a long list a part at a time.
/* global button, count, html, largest, note, readFigure, refill */
/* exported figure, table */

const ROWS_AT_FIRST = 25;
const PROSE_CHARACTERS = 44;

// A cell is text, or {text, value} to sort by the value, or {node, value} to show more than text.
const figure = (value, format) => ({ text: format(value), value });
const asCell = (cell) => (typeof cell === "object" ? cell : { text: cell || "", value: readFigure(cell || "") });
const isFigure = (cell) => cell.value != null && !Number.isNaN(cell.value);

// A shard key, or a range of keys, breaks between its fields rather than inside one.
const inPieces = (text) => (text.startsWith("{") ? text.split(/(?<=,| to) /).map((piece, i) => [i > 0 && " ", html("span", { class: "piece" }, piece)]) : text);

function columnClass(cells) {
  if (largest(cells.map(({ text = "" }) => text.length)) > PROSE_CHARACTERS) return "prose";
  return cells.every((cell) => /^([-+~<> ]*\d(?![\d.]* [a-z]{4})|-?$)/.test(cell.text || "")) && cells.some(isFigure) ? "number" : "";
}

// Figures come before anything else, in either direction.
function compareCells(a, b, direction) {
  if (isFigure(a) && isFigure(b)) return direction * (a.value - b.value);
  return isFigure(b) - isFigure(a) || direction * (a.text || "").localeCompare(b.text || "");
}

// The first row is the heading. `sortBy` is the column to start by, the largest first.
// `onRow` gets each <tr> as it is made, with the row's index. A `wordy` table has no columns on a phone.
function table([heading, ...given], { sortBy, onRow = () => {}, shown = ROWS_AT_FIRST, wordy = false } = {}) {
  const rows = given.map((row, index) => ({ index, cells: heading.map((_, column) => asCell(row[column])) }));
  const classes = heading.map((_, column) => columnClass(rows.map((row) => row.cells[column])));
  // A blank first cell continues the row above, so such rows must keep their order.
  const sortable = rows.length > 2 && rows.every((row) => row.cells[0].text !== "");
  const [body, foot] = [html("tbody"), html("div")];
  const heads = heading.map((title, column) => html("th", { class: classes[column], scope: "col" },
    sortable && title ? button(title, () => sort(column)) : title));

  function showMore(limit) {
    for (const { index, cells } of rows.slice(body.querySelectorAll(":scope > .row").length, limit)) {
      const line = html("tr", { class: "row" }, cells.map((cell, column) =>
        html("td", { class: classes[column], "data-label": heading.length > 1 ? heading[column] : "" }, cell.node || (cell.text ? inPieces(cell.text) : null))));
      body.append(line);
      onRow(line, index);
    }
    shown = limit;
    refill(foot, rows.length > limit &&
      note(`This shows ${count(limit)} of ${count(rows.length)} rows. `, button("Show more", () => showMore(limit * 4))));
  }

  function sort(column) {
    const [first, second] = classes[column] === "number" ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = heads[column].getAttribute("aria-sort") === first ? second : first;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[column].setAttribute("aria-sort", order);
    rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], order === "ascending" ? 1 : -1));
    refill(body);
    showMore(shown);
  }

  shown = rows.length <= shown * 1.3 ? Math.max(shown, rows.length) : shown;
  if (sortBy == null) showMore(shown);
  else sort(sortBy);
  // A first column without a heading only numbers the rows, so the second names them.
  const layout = wordy || classes.includes("prose") ? "wordy" : !heading[0] && classes[0] === "number" ? "numbered" : "named";
  return html("div", { class: "table" },
    html("div", { class: "wide" },
      html("table", { class: layout }, html("thead", {}, html("tr", {}, heads)), body)),
    foot);
}
