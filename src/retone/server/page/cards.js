// The list below the text: a card for each sentence that needed work, with its edits and its other wordings.

import { wordingId } from "./answers.js";
import { inOwnTerms } from "./api.js";
import { button, el, flag } from "./dom.js";
import { change } from "./marked.js";
import { decided, picked } from "./review.js";
import { hasFailed, isEdited, isListed } from "./sheet.js";
import { interleave } from "./text.js";
import { lazily } from "./update.js";

const OBSTACLES = { locked: "Changes a locked word", unplaced: "Would break the file's formatting or encoding" };

/** `widening` holds the keys of the sentences for which other wordings are being sought. */
export function cards({ sentences }, widening, actions) {
  const listed = sentences.map((sentence) => {
    const [node, busy] = [el("li", { "data-key": sentence.key, tabindex: -1 }), widening.has(sentence.key)];
    return lazily(node, [sentence, busy], () => card(sentence, busy, actions));
  });
  return listed.length > 0 && el("ol", { class: "parts", "aria-label": "Sentences" }, listed);
}

function card(sentence, busy, actions) {
  const { wording, groups, offers, widened } = sentence;
  const [label, kind] = standing(sentence);
  const heading = el("div", { class: "heading" }, el("span", { class: `badge ${kind}` }, label), el("span", { class: "hint", dir: "auto" }, sentence.text));
  if (!wording) return [heading, el("p", { class: "hint" }, inOwnTerms(sentence.reason))];
  const decide = (label, groups, accepted) => actions.act(label, (review) => decided(review, [[sentence, groups]], accepted));
  const keepWords = () => decide("keeping your words", groups, false);
  const pick = (wording) => actions.act("picking a wording", (review) => picked(review, sentence, wording));
  const untaken = !isListed(sentence);
  const closest = wording.termsOnly ? offers.find((offer) => !offer.wording.termsOnly) : untaken && offers.find((offer) => wordingId(offer.wording) === wordingId(wording));
  const hasOthers = offers.some((offer) => wordingId(offer.wording) !== wordingId(wording));
  const others = button(busy ? "Looking…" : "Other wordings", () => busy || actions.widen(sentence), { "data-key": "wordings", "aria-disabled": busy });
  return [
    heading,
    !wording.passed && el("p", { class: "note" }, inOwnTerms(sentence.reason)),
    closest && el("p", { class: "best", dir: "auto" }, interleave(sentence.text, closest.edits).map(({ edit, text }) => (edit ? change(edit) : text))),
    !untaken && groups.map((group) => editRow(group, decide)),
    widened && (hasOthers ? alternatives(sentence, pick, keepWords) : el("p", { class: "hint", tabindex: -1, "data-key": "wordings" }, "No other wording was found.")),
    el(
      "div",
      { class: "actions" },
      closest && button("Use this rewrite", () => pick(closest.wording), { class: "accent" }),
      isEdited(sentence) && groups.length > 1 && button("Keep my words", keepWords, { "data-key": "keep" }),
      !widened && others,
    ),
  ];
}

function standing(sentence) {
  const { wording, groups } = sentence;
  if (!wording) return ["Needs work", "plain"];
  if (!wording.passed) return [!isEdited(sentence) ? "Left as it was" : wording.termsOnly ? "Glossary only" : "Did not pass", "missed"];
  if (hasFailed(sentence)) return [isEdited(sentence) ? "Partly placed" : "Left as it was", "missed"];
  return groups.every(({ state }) => state === "accepted") ? ["Checked", "met"] : ["Your choice", "plain"];
}

function editRow(group, decide) {
  const [edit] = group.edits;
  const described = !edit.old ? `add ${edit.new.trim()}` : edit.new ? `${edit.old} to ${edit.new}` : `remove ${edit.old.trim()}`;
  const choice = (verb, state) =>
    button(verb, () => decide(`${verb.toLowerCase()}ing an edit`, [group], state === "accepted"), { "data-key": verb, "aria-label": `${verb}: ${described}`, "aria-pressed": group.state === state });
  const obstacle = OBSTACLES[group.state];
  return el(
    "div",
    { class: `edit ${group.state}`, "data-key": group.id },
    el("span", { dir: "auto" }, group.edits.map((one, index) => [index > 0 && " … ", change(one)])),
    obstacle ? el("span", { class: "hint" }, obstacle) : el("span", { class: "choice" }, choice("Accept", "accepted"), choice("Reject", "rejected")),
  );
}

function alternatives(sentence, pick, keepWords) {
  const option = (text, checked, onchange, doubt) => {
    const radio = el("input", { type: "radio", name: sentence.key, checked: flag(checked), onchange });
    return el("label", {}, radio, el("span", { dir: "auto" }, text), doubt && el("span", { class: "badge missed" }, "Did not pass"));
  };
  const isChosen = (wording) => isEdited(sentence) && wordingId(wording) === wordingId(sentence.wording);
  return el(
    "div",
    { class: "alternatives", role: "radiogroup", "aria-label": "Wordings", tabindex: -1, "data-key": "wordings" },
    sentence.offers.map(({ wording, output }) => option(output, isChosen(wording), () => pick(wording), !wording.passed)),
    option("As I wrote it", !isEdited(sentence), keepWords),
  );
}
