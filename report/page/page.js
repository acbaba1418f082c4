// Puts the page together from the digest that report/page.c wrote.

const { tables = [], pictures, sweep, runs } = JSON.parse(document.getElementById("data").textContent);

const [mainTable, ...otherTables] = tables.map(({ title, rows }, i) => rows && section(`table-${i}`, title, table(rows)));

fillElement(document.querySelector("main"), {}, [
  mainTable,
  pictures.map((picture) => html("img", { alt: "Plot", src: `data:image/svg+xml,${encodeURIComponent(picture)}` })),
  otherTables,
  sweep ? [comparisonSection(sweep), overlaySection(sweep, runs), oneRunSection(sweep, runs)] : runs.map(runSections),
]);
