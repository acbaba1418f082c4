// Puts the page together from the digest that report/page.c wrote.
/* global button, drawCharts, html, note, refill, resizeCharts, runSections, section, sweepSections, table */

// Where the browser refuses the clipboard, the text is at least selected.
function commandBox({ title, text }) {
  // On a narrow screen, a line breaks after a dot or a bracket rather than within a name.
  const code = html("pre", {}, text.split(/(?<=[.(])/).map((piece) => [piece, html("wbr")]));
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch (refusal) {
      copy.textContent = "Selected: press Ctrl-C";
    }
  });
  return html("figure", { class: "command" }, html("figcaption", {}, html("h3", {}, title), copy), code);
}

// A title may end with its legend, in brackets.
function tableSection({ title, rows, note: remark }, index) {
  const [, heading, aside] = /^(.*?)(?: \((.{25,})\))?$/s.exec(title);
  return rows && section(`table-${index}`, heading, table(rows, { shown: 50 }), aside && note(aside), remark && note(remark));
}

// On a narrow screen it scrolls, rather than shrink its labels past reading.
function picture(svg) {
  if (!svg) return note("A plot is left out here, as gnuplot could not draw it.");
  const [, width = 900] = /viewBox="0 0 (\d+)/.exec(svg) || [];
  return html("div", { class: "wide picture" },
    html("img", { alt: "Plot", style: `min-width: ${0.8 * width}px`, src: `data:image/svg+xml,${encodeURIComponent(svg)}` }));
}

// Paper cannot scroll, so what is too wide for it shrinks.
function fitPaper(printing) {
  document.documentElement.classList.toggle("paper", printing);
  for (const { firstChild: content, clientWidth } of document.querySelectorAll(".wide")) {
    content.style.zoom = "";
    if (printing && content.scrollWidth > clientWidth) content.style.zoom = (0.98 * clientWidth) / content.scrollWidth;
  }
  resizeCharts();
}

const { commands = [], tables = [], pictures, sweep, run } = JSON.parse(document.getElementById("data").textContent);
const [mainTable, ...otherTables] = tables.map(tableSection);
const findings = document.getElementById("findings");

// A line must not break within an option such as --queries.
for (const item of [...findings.children, document.getElementById("description")]) {
  refill(item, item.textContent.split(/(--[a-z0-9-]+)/).map((part, i) => (i % 2 ? html("span", { class: "option" }, part) : part || null)));
}

// Only the verdict comes before the commands.
if (commands.length) {
  if (findings.firstChild) findings.before(html("ul", { class: "findings" }, findings.firstChild));
  findings.before(commandBox(commands[0]));
}
refill(document.querySelector("main"), mainTable, pictures.map(picture), otherTables,
  sweep && sweepSections(sweep), run && runSections(run).nodes,
  commands.length > 1 && section("commands", "Other commands", commands.slice(1).map(commandBox)));
drawCharts();
addEventListener("beforeprint", () => fitPaper(true));
addEventListener("afterprint", () => fitPaper(false));
