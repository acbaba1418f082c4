// Puts the page together from the digest that report/page.c wrote.

const { tables = [], pictures, sweep, runs } = JSON.parse(document.getElementById("data").textContent);

fillElement(document.querySelector("main"), {}, [
  tables.map(({ title, rows }, i) => rows && section(`table-${i}`, title, table(rows))),
  pictures.map((picture) => html("img", { alt: "Plot", src: `data:image/svg+xml,${encodeURIComponent(picture)}` })),
  sweep ? [comparisonSection(sweep), overlaySection(sweep, runs), oneRunSection(sweep, runs)] : runs.map(runSections),
]);
