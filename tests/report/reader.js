// Runs inside a report page for test_page.py. Each question uses the page as a reader would, and returns what it shows.
/* eslint-env browser */

const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const plain = (node) => node.textContent.replaceAll("\u00a0", " ").trim();
const texts = (selector, within) => all(selector, within).map(plain);
const rowsIn = (selector) => all(`${selector} tbody > .row`).map((row) => [...row.children].map(plain));
const named = (selector, text) => all(selector).find((node) => plain(node).startsWith(text));
const chartOf = (title) => named(".chart", title);

function enter(selector, value) {
  const [field] = all(selector);
  field.value = value;
  ["input", "change"].forEach((type) => field.dispatchEvent(new Event(type)));
}

// The shares are of the drawing area, from its left and from its bottom.
function tap(chart, across, up = 0.5) {
  const [strip, axis] = all(".strip, .dygraph-axis-label-x", chart).map((node) => node.getBoundingClientRect());
  const plot = chart.querySelector(".plot");
  const { top, right } = plot.getBoundingClientRect();
  const place = { clientX: strip.left + across * (right - 2 - strip.left), clientY: axis.top - 3 - up * (axis.top - 3 - top) };
  ["pointerdown", "pointerup"].forEach((type) => plot.dispatchEvent(new PointerEvent(type, place)));
}

function wholeLog() {
  for (let more; (more = named("#log button", "Show more"));) more.click();
  return rowsIn("#log");
}

function chunksShown(time) {
  enter("#replay input", time);
  return all(".chunk").sort((a, b) => parseFloat(a.style.left) - parseFloat(b.style.left)).map((chunk) => chunk.title);
}

const QUESTIONS = {
  hot() {
    const end = Number(all("#replay input")[0].max);
    const seen = { title: document.title, findings: texts("#findings li"), shards: rowsIn("#shards"), log: wholeLog() };
    seen.chunks = [45, 200, end].map(chunksShown);
    tap(chartOf("Operations a second on each"), 165 / end);
    seen.busiest = texts(".legend b.named")[0];
    const move = JSON.parse(document.getElementById("data").textContent).run.decisions.findLast((row) => row[1] === "migration");
    tap(all(".map")[0], move[0] / end, (move[6][0] + move[6][1]) / 2);
    seen.card = [texts(".card p")[0], rowsIn(".card")];
    named("button", "Show it in the log").click();
    seen.opened = texts("#log .open td")[0];
    enter("#log [name=Shard]", "shard01");
    enter("#log [name=Key]", "800000000000");
    seen.filtered = wholeLog().map((row) => row[0]);
    enter("#log [name=Shard]", "any");
    enter("#log [name=Key]", "");
    enter(".zoom select", "0 insert");
    seen.zoomed = [all(".chart").map((chart) => texts(".dygraph-axis-label-x", chart).join()), wholeLog().length];
    return seen;
  },

  phone() {
    const seen = { width: document.documentElement.scrollWidth, phases: rowsIn("#when > .table:nth-of-type(1)") };
    seen.events = all(".chart").map((chart) => all(".event", chart).map((event) => event.title).sort());
    seen.chunks = [50, 150].map(chunksShown);
    return seen;
  },

  awkward() {
    enter("#one-run select", all("#one-run option")[1].value);
    return { labels: rowsIn("#comparison").map((row) => row[0]), intervals: texts("#comparison small"), keys: wholeLog()[0].at(-1),
      legend: texts("#overlay .legend")[0], scenario: all("#scenario pre")[0].textContent, images: all("img").length };
  },

  measured: () => ({ maps: all(".map").length, chunks: all(".chunk").map((chunk) => chunk.title) }),

  advice: () => ({ command: all(".command pre")[0].textContent, top: all(".command button")[0].getBoundingClientRect().top }),
};

window.answer = (name) => {
  try {
    parent.answers[name] = { ...QUESTIONS[name](), problems };
  } catch (error) {
    parent.answers[name] = { problems: [...problems, `${error} ${error.stack}`] };
  }
};
