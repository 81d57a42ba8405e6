// A review: the rows of a text or file, what was found for each of their parts, and what the user has decided.
// Nothing here draws or asks the server, and nothing changes a review in place.
//
// Its `locks` and `rejected` are places in its rows, `{ row, start, end }`, so that they outlast a run.

import { applyEdits, carriedOver } from "./text.js";

const ASKING = /\b(could|would|can|may|might|will|do|did|have) (you|i|we)\b/i;

/** From `/v1/parts`. Locks, rejections, and the results of parts that are asked for as before come from `old`. */
export function reviewOf({ rows, columns, column }, settings, fileName, old) {
  const kept = old?.fileName === fileName && old?.column === column ? old : null;
  const carried = (spans = []) =>
    rows.flatMap(({ text }, row) => carriedOver(spans.filter((span) => span.row === row), kept?.rows[row]?.text ?? "", text));
  const [locks, rejected] = [carried(kept?.locks), carried(kept?.rejected)];
  const known = new Map(kept?.parts.map((part) => [part.key, part]));
  const parts = rows.flatMap(({ text: whole, parts, frozen }, row) => {
    const points = Array.from(whole);
    return parts.map(({ start, end }) => {
      const inside = [...locks.filter((lock) => lock.row === row), ...frozen].filter((span) => span.start < end && start < span.end);
      const keep = inside.map((span) => ({ start: Math.max(span.start, start) - start, end: Math.min(span.end, end) - start }));
      const text = points.slice(start, end).join("");
      const key = JSON.stringify([settings, text, keep]);
      const { results, chosen = 0, taken, widened } = known.get(key) ?? {};
      return { row, start, end, text, keep, key, results, chosen, taken, widened };
    });
  });
  return { rows: rows.map(({ text }) => ({ text })), columns, column, fileName, settings, parts, locks, rejected };
}

export function withPart(review, index, changes) {
  return { ...review, parts: review.parts.with(index, { ...review.parts[index], ...changes }) };
}

export function resultOf(part) {
  return part.results?.[part.chosen];
}

/** A part's edits, as places in its row. Those of a failed attempt count only once the user has `taken` it. */
export function editsOf(review, part) {
  const result = resultOf(part);
  return (result?.edits ?? []).map((edit) => {
    const placed = { ...edit, row: part.row, start: edit.start + part.start, end: edit.end + part.start };
    const offered = result.status === "changed" || Boolean(part.taken);
    return { ...placed, accepted: offered && !review.rejected.some((span) => meet(span, placed)) };
  });
}

/** A part's edits in groups that stand or fall together: a question mark goes with the words that made the question. */
export function choicesOf(review, part) {
  const edits = editsOf(review, part);
  const wordy = edits.filter((edit) => /[\p{L}\p{N}]/u.test(edit.old + edit.new));
  const points = Array.from(part.text);
  const between = (one, other) => points.slice(one.end - part.start, other.start - part.start).join("");
  const leader = (edit) => {
    if (wordy.includes(edit)) return edit;
    const before = wordy.filter((other) => other.start <= edit.start && !/[.!?]\s/.test(between(other, edit)));
    return (edit.new.includes("?") ? (before.find((other) => ASKING.test(other.new)) ?? before[0]) : before.at(-1)) ?? wordy.find((other) => other.start > edit.start) ?? edit;
  };
  return [...Map.groupBy(edits, leader).values()];
}

export function decided(review, edits, accepted) {
  const others = review.rejected.filter((span) => !edits.some((edit) => meet(span, edit)));
  return { ...review, rejected: accepted ? others : [...others, ...edits.map(({ row, start, end }) => ({ row, start, end }))] };
}

export function withLockToggled(review, span) {
  const others = review.locks.filter((lock) => !meet(lock, span));
  if (others.length < review.locks.length) return { ...review, locks: others };
  const lost = review.parts.flatMap((part) => choicesOf(review, part)).filter((edits) => edits.some((edit) => meet(edit, span)));
  return decided({ ...review, locks: [...others, span] }, lost.flat(), false);
}

/** Each row with its accepted edits, its `output`, and the parts that were `missed`. */
export function editedRows(review) {
  const byRow = Map.groupBy(review.parts, (part) => part.row);
  return review.rows.map(({ text }, row) => {
    const parts = byRow.get(row) ?? [];
    const edits = parts.flatMap((part) => editsOf(review, part)).filter((edit) => edit.accepted);
    const missed = parts.filter((part) => ["not_reached", "error"].includes(resultOf(part)?.status));
    return { text, edits, missed, output: applyEdits(text, edits) };
  });
}

function meet(one, other) {
  const empty = one.start === one.end || other.start === other.end; // an insertion meets only one at the same place
  return one.row === other.row && (empty ? one.start === other.start && one.end === other.end : one.start < other.end && other.start < one.end);
}
