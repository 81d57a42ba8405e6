// Drawing a review: the text with its accepted edits, and below it each part that has something to decide or to explain.

import { inOwnTerms } from "./api.js";
import { button, copyButton, el, percent, plural, redraw } from "./dom.js";
import { spoken } from "./form.js";
import { change, lockableText } from "./marked.js";
import { choicesOf, decided, editedRows, editsOf, resultOf, withLockToggled, withPart } from "./review.js";

export function drawReview(node, review, actions) {
  const rows = editedRows(review);
  const { label, kind } = verdict(review);
  const offered = review.parts.filter((part) => resultOf(part)?.status === "changed").flatMap((part) => choicesOf(review, part));
  const isLocked = ({ row, start }) => review.locks.some((lock) => lock.row === row && lock.start === start);
  const all = (label, accepted) => button(label, () => actions.set(decided(review, offered.flat(), accepted)), { "data-key": label });
  const cards = review.parts.map((part, index) => card(review, part, index, actions)).filter(Boolean);
  const warnings = new Set(review.parts.flatMap((part) => resultOf(part)?.warnings ?? []).map(inOwnTerms));
  redraw(
    node,
    el(
      "div",
      { class: "heading" },
      el("h2", {}, "Rewrite"),
      el("span", { class: `badge ${kind}`, id: "verdict" }, label),
      copyButton(rows.map((row) => row.output).join(review.columns?.length > 1 ? "\n" : "\n\n"), { "data-key": "copy" }, review.fileName ? "Copy the prose" : "Copy"),
      button("Download", actions.download, { "data-key": "download" }),
    ),
    lockableText(rows, isLocked, (span) => actions.set(withLockToggled(review, span))),
    lockBar(review, actions),
    [...warnings].map((warning) => el("p", { class: "note" }, warning)),
    offered.length > 0 &&
      el(
        "div",
        { class: "heading" },
        el("h3", {}, `${offered.filter(([edit]) => edit.accepted).length} of ${plural(offered.length, "checked edit")} accepted`),
        all("Accept all", true),
        all("Reject all", false),
      ),
    cards.length > 0 && el("ol", { class: "parts" }, cards),
  );
}

function verdict(review) {
  const results = review.parts.map(resultOf).filter(Boolean);
  const count = (...statuses) => results.filter(({ status }) => statuses.includes(status)).length;
  if (!review.settings) return { label: "Not rewritten yet", kind: "plain" };
  if (results.length < review.parts.length) return { label: `${results.length} of ${plural(review.parts.length, "part")} read`, kind: "plain" };
  if (count("not_reached", "error")) return { label: `${plural(count("not_reached", "error"), "part")} not reached`, kind: "missed" };
  if (review.parts.some((part) => editsOf(review, part).some((edit) => !edit.accepted))) return { label: "With your choices", kind: "plain" };
  if (!count("changed", "already")) return { label: "Nothing to change", kind: "plain" };
  return { label: `${count("changed") ? "Now" : "Already"} ${spoken(results[0].target)}`, kind: "met" };
}

function lockBar(review, actions) {
  const hint = el("span", { class: "hint" }, "Click a word of yours to lock it, even one that is struck out.");
  const locked = [
    el("span", {}, `${plural(review.locks.length, "word")} locked`),
    button("Run again", actions.run, { class: "accent", "data-key": "again" }),
    button("Unlock all", () => actions.set({ ...review, locks: [] })),
  ];
  return el("div", { class: "locks" }, review.locks.length ? locked : hint);
}

function card(review, part, index, actions) {
  const result = resultOf(part);
  if (!result || ["already", "skipped"].includes(result.status)) return null;
  const edits = editsOf(review, part);
  const whole = edits.every((edit) => edit.accepted);
  const [label, kind] = result.status !== "changed" ? ["Not reached", "missed"] : whole ? ["Checked", "met"] : ["Your choice", "plain"];
  const decide = (group, accepted) => {
    const first = result.status !== "changed" && !part.taken; // of a failed attempt, the other edits stay out
    actions.set(decided(withPart(first ? decided(review, edits, false) : review, index, { taken: true }), group, accepted));
  };
  const chance = result.status === "changed" && whole && `${percent(result.probability_before)} to ${percent(result.probability_after)} ${spoken(result.target)}`;
  const others = !part.widened && result.status !== "error" && button("Other wordings", () => actions.widen(index), { "data-key": `others-${index}` });
  return el(
    "li",
    {},
    el("div", { class: "heading" }, el("span", { class: `badge ${kind}`, title: chance || undefined }, label), el("span", { class: "hint" }, part.text)),
    result.status !== "changed" && el("p", { class: "note" }, why(result, edits, review.locks.some((lock) => lock.row === part.row && part.start <= lock.start && lock.end <= part.end))),
    choicesOf(review, part).map((group, number) => editRow(group, `${index}.${number}`, decide)),
    part.results.length > 1 ? alternatives(review, part, index, actions) : part.widened && el("p", { class: "hint" }, "No other wording was found."),
    el("div", { class: "actions" }, others, edits.some((edit) => edit.accepted) && button("Keep my words", () => decide(edits, false), { "data-key": `mine-${index}` })),
  );
}

function why(result, edits, locked) {
  const reason = inOwnTerms(result.error ?? result.reason)
    .replace(/^\S+ does not read it as/, "it does not yet read as")
    .replace("the best draft is ruled out, as", "no attempt could be used, as")
    .replace("no draft changes a word that may be edited, and some are to be kept", "no wording was found that keeps the locked words, links and code")
    .replace("no draft changes a word that may be edited", "no other wording was found");
  const shown = edits.some((edit) => edit.accepted) ? "You have accepted edits that did not pass the checks." : "Your words are unchanged.";
  return `Why: ${reason.replace(/\.$/, "")}. ${locked ? "A word that you locked may be the cause. " : ""}${shown}${edits.length ? " The closest attempt is below." : ""}`;
}

function editRow(group, key, decide) {
  const [edit] = group;
  const described = !edit.old ? `add ${edit.new.trim()}` : edit.new ? `${edit.old} to ${edit.new}` : `remove ${edit.old.trim()}`;
  const choice = (verb, accepted) =>
    button(verb, () => decide(group, accepted), { "data-key": `${verb}-${key}`, "aria-label": `${verb}: ${described}`, "aria-pressed": edit.accepted === accepted });
  return el("div", { class: "edit" }, el("span", { class: edit.accepted ? undefined : "undone" }, group.map((one, index) => [index > 0 && " … ", change(one)])), choice("Accept", true), choice("Reject", false));
}

function alternatives(review, part, index, actions) {
  const rows = part.results.map((result, chosen) => {
    const onchange = () => {
      const picked = withPart(review, index, { chosen, taken: false });
      actions.set(decided(picked, editsOf(picked, picked.parts[index]), true));
    };
    const radio = el("input", { type: "radio", name: `wording-${index}`, "data-key": `wording-${index}-${chosen}`, checked: chosen === part.chosen ? "" : undefined, onchange });
    return el("label", {}, radio, el("span", {}, result.output), result.status !== "changed" && el("span", { class: "badge missed" }, "Not reached"));
  });
  return el("div", { class: "alternatives", role: "radiogroup", "aria-label": "Wordings" }, rows);
}
