// Drawing a sheet: its verdict, the text with its accepted edits, what the user should know, and the list of sentences.

import { spoken } from "./aims.js";
import { hasFailures } from "./answers.js";
import { inOwnTerms } from "./api.js";
import { cards } from "./cards.js";
import { button, copyButton, el, plural } from "./dom.js";
import { lockableText } from "./marked.js";
import { decided, withLockToggled } from "./review.js";
import { hasFailed, isEdited, isListed, outputOf } from "./sheet.js";
import { same } from "./store.js";

const MOST_NOTES = 5;

/** `stale` says that the form has changed since the run, and `running` that one is under way. */
export function reviewView(sheet, { stale, running, widening }, actions) {
  const { review, waiting } = sheet;
  const [label, kind] = verdict(sheet, stale);
  const unfinished = review.settings && waiting.length > 0;
  const anyway = stale || unfinished ? " anyway" : "";
  return [
    el(
      "div",
      { class: "heading", "data-key": "heading" },
      el("h2", {}, "Rewrite"),
      el("span", { class: `badge ${kind}`, id: "verdict" }, label),
      el("span", { class: "choice" }, copyButton(() => outputOf(sheet), `Copy${anyway}`), button(`Download${anyway}`, actions.download)),
    ),
    unfinished && !running && !stale && el("div", { class: "note prompt", "data-key": "unfinished" }, el("span", {}, unfinishedNote(sheet)), button("Go on", actions.run)),
    lockableText(sheet, (row, start) => actions.act("a lock", (review) => withLockToggled(review, row, start))),
    lockBar(sheet, actions),
    ...notes(sheet).map((note) => el("p", { class: "note", dir: "auto" }, note)),
    sheet.groups.length > 0 && editsHeading(sheet, actions),
    cards(sheet, widening, actions),
  ];
}

/** The verdict and the count, for a screen reader. */
export function summary(sheet) {
  return `${verdict(sheet, false)[0]}.${sheet.groups.length ? ` ${count(sheet)}.` : ""}`;
}

export function unfinishedNote({ waiting, parts }) {
  return `Unfinished: ${waiting.length} of ${plural(parts.length, "paragraph")} ${waiting.length === 1 ? "is" : "are"} still as you wrote.`;
}

function count({ accepted, groups }) {
  return `${accepted} of ${plural(groups.length, "edit")} accepted`;
}

function verdict({ review, rows, parts, waiting, sentences, groups, accepted }, stale) {
  if (!review.settings) return ["Not rewritten yet", "plain"];
  if (stale) return ["Out of date", "missed"];
  if (waiting.length) return [`${parts.length - waiting.length} of ${plural(parts.length, "paragraph")} done`, "plain"];
  const failed = sentences.filter(hasFailed);
  if (failed.length) return [`${plural(failed.length, "sentence")} ${failed.some(isEdited) ? "to look at" : "left unchanged"}`, "missed"];
  const target = spoken(review.settings.to ?? review.settings.describe);
  if (rows.some(({ problem }) => problem) || parts.some(failureOf)) return [`Not all ${target}`, "missed"];
  if (accepted < groups.length) return ["With your choices", "plain"];
  if (!accepted && !parts.some(({ answer }) => answer.status === "already")) return ["Nothing to change", "plain"];
  return [`${accepted ? "Now" : "Already"} ${target}`, "met"];
}

/** Why a paragraph failed, if none of its sentences says so. */
function failureOf({ answer }) {
  const explained = answer?.sentences && hasFailures(answer);
  return answer?.error ?? (answer?.status === "not_reached" && !explained ? answer.reason : undefined);
}

function notes({ review, rows, parts }) {
  const opening = ({ text }) => `“${Array.from(text).slice(0, 40).join("")}${text.length > 40 ? "…" : ""}”`;
  const failures = parts.filter(failureOf).map((part) => `${opening(part)}: ${inOwnTerms(failureOf(part))}`);
  const unread = rows.filter(({ problem }) => problem).map(({ problem }) => `Not read, and left as it is: ${inOwnTerms(problem)}`);
  const warnings = [...review.notes, ...parts.flatMap(({ answer }) => answer?.warnings ?? [])].map(inOwnTerms);
  const problems = [...new Set([...unread, ...failures])];
  const more = problems.length > MOST_NOTES ? [`And ${problems.length - MOST_NOTES} more like these.`] : [];
  return [...new Set(warnings), ...problems.slice(0, MOST_NOTES), ...more];
}

function lockBar({ review, locks }, actions) {
  const hint = locks ? `${plural(locks, "word")} locked` : "Click a word of yours to lock it, even a struck one. Or use the arrow keys and Enter.";
  return el(
    "div",
    { class: "locks", "data-key": "locks", tabindex: -1 },
    el("span", { id: "lock-hint", class: locks ? undefined : "hint" }, hint),
    review.settings && !same(review.locks, review.kept) && button("Run again", actions.run, { class: "accent", "data-key": "again" }),
    locks > 0 && button("Unlock all", () => actions.act("unlocking all", (review) => ({ ...review, locks: [] })), { "data-key": "unlock" }),
  );
}

function editsHeading(sheet, actions) {
  const all = (verb, accepted) => {
    const decisions = sheet.sentences.filter(isListed).map((sentence) => [sentence, sentence.groups]);
    return button(`${verb} all`, () => actions.act(`${verb.toLowerCase()}ing all`, (review) => decided(review, decisions, accepted)));
  };
  return el("div", { class: "heading", "data-key": "edits" }, el("h3", { id: "count" }, count(sheet)), el("span", { class: "choice" }, all("Accept", true), all("Reject", false)));
}
