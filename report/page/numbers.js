// Figures as people read them. Each format gives a dash for a figure that is unknown.
/* exported bytes, clock, compact, count, counted, firstIndex, largest, milliseconds, percent, rate, ratio, readFigure, seconds, sum */

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);

// The first place where `holds` is true, in a list where it stays true from then on; else the length.
function firstIndex(list, holds) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = holds(list[middle]) ? [low, middle] : [middle + 1, high];
  }
  return low;
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

// Each unit has its name, its size, and the figure from which it is used.
const TIME_UNITS = [["us", 1e-6, 0], ["ms", 1e-3, 1e-3], ["s", 1, 1], ["min", 60, 120], ["h", 3600, 7200], ["d", 86400, 172800]];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, i) => [name, 1024 ** i, i && 1024 ** i]);

const orDash = (write) => (value, ...more) => (value == null || Number.isNaN(value) ? "-" : write(value, ...more));
const count = orDash((value) => (Math.abs(value) >= 100 ? WHOLE : SHORT).format(value));
const compact = orDash((value) => COMPACT.format(value));
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const inUnits = (units) => orDash((value) => {
  const [name, size] = units.findLast(([, , from]) => Math.abs(value) >= from);
  return value === 0 ? "0" : `${count(value / size)}\u00a0${name}`;
});
const seconds = inUnits(TIME_UNITS);
const bytes = inUnits(BYTE_UNITS);
const milliseconds = orDash((value) => seconds(value / 1000));
const rate = orDash((value) => `${count(value)}/s`);
const ratio = orDash((value) => value.toFixed(2));
const percent = orDash((share) => `${(100 * share).toFixed(1)}%`);

// A moment of the run: 18:36.412, 2:05:00 or "3 d 04:00:00". Zeros at the end of the decimals go, unless `padded`.
const clock = orDash((time, decimals = 3, padded = false) => {
  const [whole, fraction = ""] = time.toFixed(decimals).split(".");
  const two = (value) => String(Math.floor(value)).padStart(2, "0");
  const end = `${two(whole % 60)}${padded ? `.${fraction}` : `.${fraction}`.replace(/\.?0*$/, "")}`;
  if (whole < 3600) return `${Math.floor(whole / 60)}:${end}`;
  if (whole < 86400) return `${Math.floor(whole / 3600)}:${two((whole / 60) % 60)}:${end}`;
  return `${Math.floor(whole / 86400)}\u00a0d\u00a0${two((whole / 3600) % 24)}:${two((whole / 60) % 60)}:${end}`;
});

// The figure that a table's text starts with, in seconds or bytes if it has such a unit; else NaN.
function readFigure(text) {
  const [, digits, name] = /^[~<> ]*([-+]?\d[\d,.]*(?:e[-+]?\d+)?)\s?(\w*)/.exec(text) || [];
  const [, size] = [...TIME_UNITS, ...BYTE_UNITS, ["ns", 1e-9]].find((unit) => unit[0] === name) || [name, 1];
  return digits ? parseFloat(digits.replaceAll(",", "")) * size : NaN;
}
