// Asking the server for what the sheet lacks, and storing its answers.

import { answerFrom, foundIn, hasFailures, widened, withTerms } from "./answers.js";
import { call } from "./api.js";
import { upload } from "./files.js";
import { keptIn, sheetOf } from "./sheet.js";
import { change, state } from "./store.js";
import { toServer } from "./text.js";

const WORDINGS = 4;
const CHARACTERS_AT_ONCE = 2000;
const SENTENCES_AT_ONCE = 8; // the first requests are smaller, so that something shows soon

/** Find the sentences that need work, and then rewrite each paragraph, starting with those that have any. */
export async function fillIn(limits, signal) {
  forgetErrors();
  for (let round = 1; ; ) {
    const { review, waiting } = sheetOf(state.rewrite) ?? {};
    if (!review?.settings || !waiting.length) return;
    const { settings } = review;
    const unread = waiting.filter(({ answer }) => !answer);
    const due = unread.length ? unread : waiting.toSorted((one, other) => !one.sentences.length - !other.sentences.length);
    const batch = firstFew(due, limits, unread.length ? Infinity : Math.min(round++, SENTENCES_AT_ONCE));
    let answers;
    if (batch[0].keep.length > limits.list_entries) {
      answers = [{ sentences: [], error: `A paragraph can have at most ${limits.list_entries} locked words, links and pieces of code.` }];
    } else if (unread.length) answers = await firstPass(batch, settings, signal);
    else answers = await secondPass(batch, settings, signal);
    await store(settings, () => batch.map(({ key }, row) => [key, answers[row]]), signal);
  }
}

/** Look for other wordings of a sentence. Its whole paragraph is sent, so that it is read in its context. */
export async function widen(sentence) {
  const { review, rows } = sheetOf(state.rewrite);
  const { parts, frozen, locks } = rows[sentence.row];
  const part = parts.find(({ key, end }) => key === sentence.part && sentence.end <= end);
  const results = await rewrites([{ ...part, keep: keptIn(part, [...frozen, ...locks]) }], { ...review.settings, samples: WORDINGS });
  if (results[0].error) throw new Error(results[0].error);
  await store(review.settings, (known) => [[part.key, widened(known[part.key], sentence.index, results)]]);
}

/** Ask whether the file can hold each row's accepted edits, until that is known for all of them. */
export async function place() {
  while (sheetOf(state.rewrite)?.rows.some(({ unchecked }) => unchecked)) {
    const found = await refusalsFor(sheetOf(state.rewrite));
    change("rewrite", { refusals: { ...state.rewrite.refusals, ...found } });
  }
}

export function exported({ review, rows }) {
  const edits = rows.flatMap((row) => row.edits.map((edit) => ({ row: row.number, ...sent(row, edit) })));
  return call("export", { file: upload(review.file), edits });
}

function firstFew(parts, limits, mostSentences) {
  const batch = new Map();
  let [characters, spans, sentences] = [0, 0, 0];
  for (const part of parts) {
    characters += part.text.length;
    spans += part.keep.length;
    if (batch.size && (characters > CHARACTERS_AT_ONCE || spans > limits.list_entries || sentences >= mostSentences || batch.size === limits.texts)) break;
    sentences += part.sentences.length;
    batch.set(part.key, part);
  }
  return [...batch.values()];
}

function bodyFor(parts, settings) {
  const spans = parts.flatMap(({ text, keep }, row) => keep.map((span) => ({ row, ...toServer(text, span) })));
  return { ...settings, texts: parts.map(({ text }) => text), keep_spans: spans, parts: true };
}

async function firstPass(parts, { strength, ...settings }, signal) {
  try {
    const { findings } = await call("check", bodyFor(parts, settings), signal);
    return parts.map(({ text }, row) => foundIn(text, findings[row]));
  } catch (error) {
    if (error.status !== 422) throw error;
    return parts.map(() => ({ found: [] })); // one bad paragraph fails a whole check, but only its own rewrite
  }
}

async function secondPass(parts, settings, signal) {
  const answers = (await rewrites(parts, { ...settings, samples: 1 }, signal)).map(answerFrom);
  if (!settings.glossary.length || !answers.some(hasFailures)) return answers;
  const terms = await rewrites(parts, { ...settings, max_edits: 0 }, signal); // the limit does not count the glossary's edits
  return answers.map((answer, row) => withTerms(answer, terms[row]));
}

async function rewrites(parts, settings, signal) {
  return (await call("transfer", { ...bodyFor(parts, settings), on_fail: "best" }, signal)).results;
}

/** `entries(known)` gives the new answers. They are shown only once it is known which of their edits can be placed. */
async function store(settings, entries, signal) {
  const key = JSON.stringify(settings);
  const withEntries = ({ answers }) => ({ ...answers, [key]: { ...answers[key], ...Object.fromEntries(entries(answers[key])) } });
  const found = state.rewrite.review?.file ? await refusalsFor(sheetOf({ ...state.rewrite, answers: withEntries(state.rewrite) }), signal) : {};
  change("rewrite", { answers: withEntries(state.rewrite), refusals: { ...state.rewrite.refusals, ...found } });
}

async function refusalsFor(sheet, signal) {
  const rows = sheet?.rows.filter(({ unchecked }) => unchecked) ?? [];
  if (!rows.length) return {};
  const asked = rows.map((row) => ({ row: row.number, groups: row.unchecked.groups.map(({ edits }) => edits.map((edit) => sent(row, edit))) }));
  const { refused } = await call("place", { file: upload(sheet.review.file), rows: asked }, signal);
  return Object.fromEntries(rows.map(({ unchecked }, index) => [unchecked.key, refused[index]]));
}

function sent({ text }, { start, end, new: replacement }) {
  return toServer(text, { start, end, new: replacement });
}

function forgetErrors() {
  const sound = (own) => Object.fromEntries(Object.entries(own).filter(([, { error }]) => !error));
  change("rewrite", { answers: Object.fromEntries(Object.entries(state.rewrite.answers).map(([key, own]) => [key, sound(own)])) });
}
