// A review is a source, the settings that it was last run with, and what the user has decided:
//
//   file      null for a typed text, or `{ id, name, columns, header }`
//   rows      `{ id, text, parts, frozen, ... }`: the whole typed text, or each paragraph or cell of the file
//   settings  the style and its options, as a request's fields; null before the first run
//   locks     the locked words, as `{ row, start, end }` with the row's id
//   kept      the locks as they were at the last run
//   choices   by settings and then by sentence: `{ wording, accepted }`, where `accepted` is keyed by a group's id
//
// These functions each give a new review. None draws or asks the server, and all that is shown comes from sheet.js.

import { carriedOver, fromServer, overlap, wordsOf } from "./text.js";

/** From the reply of `/v1/parts`. If `old` reviewed the same file, or a typed text too, its decisions are carried over. */
export function reviewOf(reply, file, old) {
  const rows = reply.rows.map(({ text, parts, frozen, line, column, problem }, number) => {
    const converted = fromServer(text);
    const id = column === null ? `${number}` : `${line}:${column}`; // a cell keeps its id whichever columns are chosen
    return { id, text, line, column, problem, parts: parts.map(converted), frozen: frozen.map(converted) };
  });
  const source = { file: file && { ...file, columns: reply.chosen, header: reply.header }, names: reply.columns, notes: reply.notes, rows };
  if (!old || old.file?.id !== file?.id) return { ...source, settings: null, locks: [], kept: [], choices: {} };
  if (file) return { ...old, ...source };
  const [before, after] = [old.rows[0].text, rows[0].text];
  const remaining = (choices) => Object.fromEntries(Object.entries(choices).filter(([key]) => after.includes(JSON.parse(key)[1])));
  const choices = Object.fromEntries(Object.entries(old.choices).map(([settings, own]) => [settings, remaining(own)]));
  return { ...old, ...source, locks: carriedOver(old.locks, before, after), kept: [], choices };
}

export function runWith(review, settings) {
  return { ...review, settings, kept: review.locks };
}

/** The sentence's text, and how often it has come before in its row, so that edits elsewhere leave its choice alone. */
export function sentenceKey(row, start, text) {
  return JSON.stringify([row.id, text, row.text.slice(0, start).split(text).length]);
}

export function choicesIn(review) {
  return review.choices[JSON.stringify(review.settings)] ?? {};
}

/** Accept or reject groups of a sentence's edits, given as `[sentence, groups]`. The wording then stays as it is. */
export function decided(review, decisions, accepted) {
  const chosen = ([{ key, wording }, groups]) => {
    const own = Object.fromEntries(groups.map(({ id }) => [id, accepted]));
    return [key, { wording, accepted: { ...choicesIn(review)[key]?.accepted, ...own } }];
  };
  return withChoices(review, decisions.map(chosen));
}

export function picked(review, sentence, wording) {
  return withChoices(review, [[sentence.key, { wording, accepted: Object.fromEntries(wording.groups.map(({ id }) => [id, true])) }]]);
}

/** Let the next run reword these sentences. Their rejections stay. */
export function released(review, sentences) {
  const rejections = (key) => Object.entries(choicesIn(review)[key]?.accepted ?? {}).filter(([, accepted]) => !accepted);
  return withChoices(review, sentences.map(({ key }) => [key, { accepted: Object.fromEntries(rejections(key)) }]));
}

/** Lock or unlock the word at `start`. */
export function withLockToggled(review, rowId, start) {
  const word = wordsOf(review.rows.find(({ id }) => id === rowId).text).find(({ end }) => start < end);
  const others = review.locks.filter((lock) => lock.row !== rowId || !overlap(lock, word));
  return { ...review, locks: others.length < review.locks.length ? others : [...others, { row: rowId, start: word.start, end: word.end }] };
}

function withChoices(review, entries) {
  if (!entries.length) return review;
  return { ...review, choices: { ...review.choices, [JSON.stringify(review.settings)]: { ...choicesIn(review), ...Object.fromEntries(entries) } } };
}
