// Builds the page's elements. Text only ever becomes a text node.
/* exported COLORS, button, choice, controls, hint, html, legend, note, refill, section, swatch */

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"];

// Children may be nested in arrays. Those that are null, undefined or false are left out.
function refill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

function html(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return refill(node, children);
}

const note = (...text) => html("p", { class: "note" }, text);
const hint = (text) => html("span", { class: "hint" }, text); // on how to use the page, which print leaves out
const section = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);
const controls = (...children) => html("div", { class: "controls" }, children);
const button = (text, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, text);
const swatch = (color) => html("span", { class: "swatch", style: `background: ${color}` });
const legend = (...items) => html("div", { class: "legend" }, items);

// `onChange` gets the index of the chosen option.
function choice(label, options, onChange, selected = 0) {
  const select = html("select", { name: label, onchange: () => onChange(select.selectedIndex) },
    options.map((option) => html("option", {}, option)));
  select.selectedIndex = selected;
  return html("label", {}, `${label} `, select);
}
