// Unpacks what report/digest_log.c wrote, and replays the decisions on the first routing table.
// A key is its place in `run.keys`. A chunk has the keys from `min` to just below `max`, and `low`
// and `high` are their positions among all documents, from 0 to 1.
/* global sum */
/* exported chunksAt, historyOf, unpackChunks, unpackLog */

const HIGHEST_KEY = 0;

function unpackChunks(rows, max = HIGHEST_KEY, high = 1) {
  return rows.map(([min, low, shard, documents, bytes, jumbo], i) => {
    const [nextMin, nextLow] = rows[i + 1] || [max, high];
    return { min, max: nextMin, low, high: nextLow, shard, documents, bytes, jumbo };
  });
}

function unpackDecision(row, index, columns) {
  const side = (figures) => figures && { load: figures[0], bytes: figures[1], chunks: figures[2] };
  const [min, max, donor, recipient, made] = row.slice(columns.length);
  const decision = Object.fromEntries(columns.map((name, i) => [name, row[i]]));
  const [low, high] = decision.positions || [];
  const chunks = made && (min == null ? unpackChunks(made) : unpackChunks(made, max, high));
  return Object.assign(decision, { index, min, max, low, high, chunks, donor: side(donor), recipient: side(recipient) });
}

// `completeUntil` is the time after which decisions are missing, or Infinity.
function unpackLog(run) {
  const decisions = run.decisions.map((row, index) => unpackDecision(row, index, run.decision_columns));
  const total = sum(Object.values(run.decision_totals || {}));
  const lastKept = decisions.findLast((decision) => decision.kind !== "notice") || decisions.at(-1);
  return { decisions, total, completeUntil: total > decisions.length ? (lastKept ? lastKept.at : 0) : Infinity };
}

// The chunks that a decision puts in place of `old`, which starts where it does; null if unknown.
function replacements(decision, old) {
  const { kind, min, max, low, high, documents, bytes } = decision;
  if (kind === "split") return decision.chunks || null;
  const whole = { min, max, low, high, documents, bytes, shard: kind === "merge" ? decision.shard : decision.to };
  if (kind === "merge" || max === old.max) return [whole];
  return [whole, { min: max, max: old.max, low: high, high: old.high, shard: old.shard }];
}

// Every chunk that the collection ever had, each with the time `from` and `until` which it lasted.
// They are known up to `knownUntil`; the `final` table is known in any case.
function historyOf(tables, name, log) {
  const [tenures, current, final] = [[], new Map(), unpackChunks(tables.final)];
  const begin = (chunks, from) => chunks.forEach((chunk) => {
    tenures.push({ ...chunk, from, until: Infinity });
    current.set(chunk.min, tenures.at(-1));
  });
  function end(chunk, time) {
    chunk.until = time;
    current.delete(chunk.min);
  }
  begin(unpackChunks(tables.initial), 0);
  for (const decision of log.decisions.filter((each) => (each.collection || "") === name && each.at <= log.completeUntil)) {
    if (decision.min == null && decision.chunks) {
      [...current.values()].forEach((chunk) => end(chunk, decision.at));
      begin(decision.chunks, decision.at);
    } else if (["split", "merge", "migration"].includes(decision.kind)) {
      const old = current.get(decision.min);
      const made = old && replacements(decision, old);
      if (!made) return { tenures, final, knownUntil: decision.at };
      for (let chunk = old; chunk; chunk = chunk.max === made.at(-1).max ? null : current.get(chunk.max)) end(chunk, decision.at);
      begin(made, decision.at);
    }
  }
  const arrived = final.length === current.size &&
    final.every((chunk) => current.has(chunk.min) && current.get(chunk.min).shard === chunk.shard);
  return { tenures, final, knownUntil: arrived || log.completeUntil < Infinity ? log.completeUntil : 0 };
}

// The routing table at a time, in key order.
function chunksAt({ tenures }, time) {
  const alive = new Map(tenures.filter((chunk) => chunk.from <= time && time < chunk.until).map((chunk) => [chunk.min, chunk]));
  const followers = new Set([...alive.values()].map((chunk) => chunk.max));
  const chunks = [];
  for (let chunk = [...alive.values()].find((each) => !followers.has(each.min)); chunk; chunk = alive.get(chunk.max)) chunks.push(chunk);
  return chunks;
}
