// How a rewrite came about: each sentence's drafts and paths, and what the checks made of them.

import { inOwnTerms } from "./api.js";
import { against } from "./chain.js";
import { brief } from "./chart.js";
import { el } from "./dom.js";

const ORIGINS = { source: "Your text", draft: "Draft", path: "A path through the drafts' edits" };
const CHECKS = {
  edit_distance: "edits",
  classifier: "style",
  clauses: "style of each clause",
  critic: "a reader's doubt",
  likelihood: "unlikely wording",
  lost: "meaning lost",
  invented: "meaning added",
  contradicted: "contradiction",
};

export function decisions({ result, trace }) {
  const sentences = [...Map.groupBy(trace, (step) => step.sentence).values()];
  return [
    el("p", { class: "hint" }, "Each figure is an energy: how much one check holds against a text. Lower is better, and under 0 counts in its favour. Of those that pass every check, the lowest is taken. A draft that breaks a rule, or that could not have won, is not listed."),
    ...sentences.map((steps) => {
      const different = [...new Map(steps.map((step) => [step.text, step])).values()];
      const taken = steps.findLast((step) => step.accepted && step.step);
      return el("ol", { class: "decisions" }, different.map((step) => decision(step, steps[0].text, step.text === taken?.text)));
    }),
    el("section", {}, el("h3", {}, "The result"), el("p", { class: "best", dir: "auto" }, against(result.text, result.output)), result.reason && el("p", { class: "note" }, `Not reached: ${inOwnTerms(result.reason)}.`)),
  ];
}

function decision(step, source, taken) {
  const figures = Object.entries(step.energies).filter(([, value]) => Math.abs(value) >= 0.05);
  const [label, kind] = step.fault ? [`Fails: ${step.fault}`, "missed"] : taken ? ["Taken", "met"] : ["Passes", "plain"];
  return el(
    "li",
    {},
    el("div", { class: "heading" }, el("h3", {}, ORIGINS[step.origin] ?? (step.step ? "Step" : ORIGINS.source)), step.step > 0 && el("span", { class: `badge ${kind}` }, label)),
    el("p", { class: "best", dir: "auto" }, against(source, step.text)),
    el("p", { class: "hint" }, `Energy ${brief(step.energy)}: ${figures.map(([name, value]) => `${CHECKS[name] ?? name} ${value.toFixed(1)}`).join(", ")}`),
  );
}
