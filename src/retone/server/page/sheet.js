// The sheet is all that follows from a review and the server's answers. The text, the list, the counts, the copy and
// the download are each read off it, so they cannot disagree. Each group of edits is in one of four states:
//
//   accepted   it is in the text
//   rejected   by the user, or by default because its wording did not pass
//   locked     it would change a locked word
//   unplaced   the file cannot hold it

import { distinct, wordingId } from "./answers.js";
import { choicesIn, sentenceKey } from "./review.js";
import { alters, applyEdits, overlap, shifted } from "./text.js";

let latest = { inputs: [] };

export function sheetOf({ review, answers, refusals }) {
  const inputs = [review, answers, refusals];
  if (inputs.some((input, index) => input !== latest.inputs[index])) latest = { inputs, sheet: review && derived(...inputs) };
  return latest.sheet;
}

/** The spans of a part that the server must not edit, as offsets into the part. */
export function keptIn(part, spans) {
  const inside = spans.filter((span) => overlap(span, part));
  return inside.map(({ start, end }) => shifted({ start: Math.max(start, part.start), end: Math.min(end, part.end) }, -part.start));
}

export function editsOf(groups) {
  return groups.flatMap(({ edits }) => edits).sort((one, other) => one.start - other.start || one.end - other.end);
}

export function isEdited({ groups }) {
  return groups.some(({ state }) => state === "accepted");
}

/** Whether a sentence's edits are listed and counted. Those of a wording that did not pass are not, until it is taken. */
export function isListed({ wording, groups }) {
  return Boolean(wording?.passed || wording?.termsOnly) || groups.some(({ state }) => state === "accepted" || state === "unplaced");
}

/** Whether a sentence's wording did not pass, or cannot all be placed in the file. */
export function hasFailed({ wording, groups }) {
  return wording?.passed === false || groups.some(({ state }) => state === "unplaced");
}

/** The rewritten text. In a table, cells are parted by tabs and rows by line ends. */
export function outputOf({ rows }) {
  const gap = (row, before) => (!before ? "" : row.column === null ? "\n\n" : row.column > before.column ? "\t" : "\n");
  return rows.map((row, number) => gap(row, rows[number - 1]) + row.output).join("");
}

function derived(review, answers, refusals) {
  const [locks, kept] = [review.locks, review.kept].map((spans) => Map.groupBy(spans, ({ row }) => row));
  const [known, choices] = [answers[JSON.stringify(review.settings)] ?? {}, choicesIn(review)];
  const rows = review.rows.map((source, number) => {
    const row = { ...source, number, locks: locks.get(source.id) ?? [] };
    const parts = source.parts.map((span) => {
      const [text, keep] = [row.text.slice(span.start, span.end), keptIn(span, [...row.frozen, ...(kept.get(row.id) ?? [])])];
      const key = JSON.stringify([text, keep]);
      const part = { ...span, row: number, text, keep, key, answer: known[key] };
      const listed = part.answer?.sentences ?? part.answer?.found ?? [];
      return { ...part, sentences: listed.map((found, index) => sentenceOf(row, part, found, index, choices)) };
    });
    const groups = parts.flatMap(({ sentences }) => sentences).flatMap((sentence) => sentence.groups);
    const wanted = groups.filter(({ state }) => state === "accepted");
    const placing = review.file && wanted.length ? JSON.stringify([review.file.id, row.id, wanted.map(({ edits }) => edits)]) : null;
    for (const index of refusals[placing] ?? []) wanted[index].state = "unplaced";
    const edits = editsOf(groups.filter(({ state }) => state === "accepted"));
    const unchecked = placing && !(placing in refusals) ? { key: placing, groups: wanted } : null;
    return { ...row, parts, edits, unchecked, output: applyEdits(row.text, edits) };
  });
  const parts = rows.flatMap((row) => row.parts);
  const sentences = parts.flatMap((part) => part.sentences);
  const groups = sentences.filter(isListed).flatMap((sentence) => sentence.groups);
  return {
    review,
    rows,
    parts,
    sentences,
    groups,
    accepted: groups.filter(({ state }) => state === "accepted").length,
    locks: rows.flatMap((row) => row.locks).length,
    waiting: parts.filter(({ answer }) => !answer?.sentences),
  };
}

/** A sentence that needs work, with offsets into its row. It has no `wording` until its paragraph is rewritten. */
function sentenceOf(row, part, found, index, choices) {
  const { start, end } = shifted(found, part.start);
  const text = row.text.slice(start, end);
  const key = sentenceKey(row, start, text);
  const sentence = { key, row: row.number, part: part.key, index, start, end, text, reason: found.reason, groups: [] };
  if (!found.wordings) return sentence;
  const choice = choices[key];
  const wording = choice?.wording ?? found.wordings[0];
  const isLocked = ({ edits }) => edits.some((edit) => row.locks.some((lock) => alters(row.text, shifted(edit, start), lock)));
  const groups = wording.groups.map((group) => ({
    id: group.id,
    edits: group.edits.map((edit) => shifted(edit, start)),
    state: isLocked(group) ? "locked" : (choice?.accepted[group.id] ?? (wording.passed || wording.termsOnly)) ? "accepted" : "rejected",
  }));
  // Each wording as it would read with the locked words left in. Of those that then read alike, one is offered.
  const offer = (wording) => {
    const edits = editsOf(wording.groups.filter((group) => !isLocked(group)));
    return { wording, edits, output: applyEdits(text, edits) };
  };
  const readings = Map.groupBy(distinct([...found.wordings, wording]).map(offer), ({ output }) => output);
  readings.delete(text);
  const offers = [...readings.values()].map((alike) => alike.find((one) => wordingId(one.wording) === wordingId(wording)) ?? alike[0]);
  return { ...sentence, wording, groups, offers, widened: found.widened, reason: wording.reason };
}
