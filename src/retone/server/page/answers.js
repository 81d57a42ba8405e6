// An answer is what the server has said of one paragraph, under one set of settings and locks:
//
//   found      from the first pass, the sentences that need work: `{ start, end, reason }`
//   sentences  once it is rewritten, `{ start, end, wordings, widened }`
//   status, reason, error, warnings   the result's own
//
// A wording is `{ groups, passed, reason }`. Its edits come in groups that stand or fall together, with offsets into the sentence.
// A sentence that failed still takes the glossary's terms. Its first wording then has only those, and is marked `termsOnly`.

import { fromServer, overlap, shifted, within } from "./text.js";

const ASKING = /\b(could|would|can|may|might|will|do|did|have) (you|i|we)\b/i;

export function foundIn(text, findings) {
  return { found: findings.map(fromServer(text)).map(({ start, end, reason }) => ({ start, end, reason })) };
}

export function answerFrom(result) {
  const { status, reason, error } = result;
  const warnings = [...(result.warnings ?? []), ...(result.caught ?? [])];
  const [sentences, edits] = spansOf(result);
  const spans = sentences.map(({ start, end }) => ({ start, end }));
  for (const edit of edits) {
    // A rating or an emoji is turned by rule, and may lie partly or wholly outside the sentences.
    if (spans.some((span) => within(edit, span))) continue;
    const span = spans.find((span) => overlap(span, edit));
    if (span) Object.assign(span, { start: Math.min(span.start, edit.start), end: Math.max(span.end, edit.end) });
    else spans.push({ start: edit.start, end: edit.end });
  }
  spans.sort((one, other) => one.start - other.start);
  const listed = spans.map((span, index) => ({ ...span, wordings: [wordingAt(spans, index, result)] }));
  return { status, reason, error, warnings, sentences: status === "skipped" ? [] : listed };
}

export function hasFailures({ sentences }) {
  return sentences.some(({ wordings }) => !wordings[0].passed);
}

/** `result` has only the glossary's edits. */
export function withTerms(answer, result) {
  const sentences = answer.sentences.map((sentence, index) => {
    const [[first], { groups }] = [sentence.wordings, wordingAt(answer.sentences, index, result)];
    return first.passed || !groups.length ? sentence : { ...sentence, wordings: distinct([{ ...first, groups, termsOnly: true }, first]) };
  });
  return { ...answer, sentences };
}

/** The answer with each different wording that these results have for one of its sentences. */
export function widened(answer, index, results) {
  const sentence = answer.sentences[index];
  const fresh = results.map((result) => wordingAt(answer.sentences, index, result)).filter(({ groups }) => groups.length);
  return { ...answer, sentences: answer.sentences.with(index, { ...sentence, wordings: distinct([...sentence.wordings, ...fresh]), widened: true }) };
}

export function wordingId({ groups }) {
  return groups.map(({ id }) => id).join();
}

export function distinct(wordings) {
  return [...Map.groupBy(wordings, wordingId).values()].map(([first]) => first);
}

function spansOf({ text, sentences, edits }) {
  const converted = fromServer(text);
  return [sentences.map(converted), edits.map(converted)];
}

function wordingAt(spans, index, result) {
  const [span, [sentences, edits]] = [spans[index], spansOf(result)];
  const own = edits.filter((edit) => spans.find((span) => within(edit, span)) === span).map((edit) => shifted(edit, -span.start));
  const verdict = sentences.find((sentence) => overlap(sentence, span));
  const passed = verdict ? verdict.status === "changed" : [result, ...sentences].some(({ status }) => status === "changed");
  return { groups: grouped(own), passed, reason: (verdict ?? result).reason };
}

/** Punctuation goes with the words beside it, and a question mark with the words that made the question. */
function grouped(edits) {
  const wordy = edits.filter((edit) => /[\p{L}\p{N}]/u.test(edit.old + edit.new));
  const leader = (edit) => {
    const before = wordy.filter((other) => other.start <= edit.start);
    const asks = edit.new.includes("?") && !edit.old.includes("?");
    const question = asks ? before.find((other) => ASKING.test(other.new)) : undefined;
    if (question || wordy.includes(edit)) return question ?? edit;
    const beside = (asks ? before[0] : before.at(-1)) ?? wordy[0];
    return beside ? leader(beside) : edit;
  };
  return [...Map.groupBy(edits, leader).values()].map((edits) => ({ id: JSON.stringify(edits.map((edit) => [edit.start, edit.end, edit.new])), edits }));
}
