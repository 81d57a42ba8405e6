// One sampler's chain, shown at any step.

import { brief, chart, swatch } from "./chart.js";
import { el, percent, redraw } from "./dom.js";
import { compared } from "./text.js";

const EXPERTS = { classifier: "Style classifier", masked_lm: "Masked language model", hamming: "Distance from the source" };

/** Returns the panel and a function that shows one of its steps. */
export function chainPanel({ name, about, hasStepSize }, result, steps) {
  const [start] = steps;
  const experts = Object.keys(start.energies);
  const changes = experts.map((expert) => steps.map(({ energies }) => energies[expert] - start.energies[expert]));
  const [energies, ...small] = [
    chart("Change in each expert's energy", changes, { tall: true }),
    chart("Acceptance rate", [acceptanceRates(steps)], { range: [0, 1], format: percent }),
    ...(hasStepSize ? [chart("Step size", [steps.map((step) => step.step_size)])] : []),
  ];
  const [now, table] = [el("div", { class: "now" }), el("tbody")];
  const header = el("tr", {}, ["Expert", "Energy", "Change"].map((title) => el("th", { scope: "col" }, title)));
  const node = el(
    "section",
    { class: "chain", "aria-label": name },
    el("h2", {}, name),
    el("p", { class: "hint about" }, about),
    now,
    energies.node,
    el("table", {}, el("thead", {}, header), table),
    el(
      "div",
      { class: "pair" },
      small.map((one) => one.node),
      !hasStepSize && el("p", { class: "hint" }, "It has no step size: each step redraws one piece."),
    ),
    el("h3", {}, `The whole text, at its best · ${percent(result.probability_after)}`),
    el("p", { class: "best", dir: "auto" }, against(result.text, result.output)),
  );

  function show(wanted) {
    const index = Math.min(wanted, steps.length - 1);
    const step = steps[index];
    const [label, kind] = !index ? ["Start", "plain"] : step.accepted ? ["Accepted", "met"] : ["Stayed", "plain"];
    redraw(
      now,
      el("p", { class: "marked", dir: "auto" }, against(start.text, step.text)),
      el("span", { class: `badge ${kind}` }, label),
      el("span", { class: "hint" }, `${step.model_calls.toLocaleString()} model calls so far`),
    );
    redraw(
      table,
      experts.map((expert, line) => row([swatch(line), EXPERTS[expert] ?? expert], step.energies[expert], changes[line][index])),
      row("Total", step.energy, step.energy - start.energy),
    );
    for (const one of [energies, ...small]) one.show(index);
  }

  return { node, show };
}

export function against(source, text) {
  return compared(source, text).map(({ piece, fresh }) => (fresh && piece.trim() ? el("ins", {}, piece) : piece));
}

function row(title, energy, change) {
  const figure = (value) => brief(Math.round(10 * value) / 10);
  const cells = [figure(energy), `${change >= 0.05 ? "+" : ""}${figure(change)}`];
  return el("tr", {}, el("th", { scope: "row" }, title), cells.map((cell) => el("td", {}, cell)));
}

function acceptanceRates(steps) {
  let accepted = 0;
  return steps.map((step, index) => (accepted += step.accepted) / index); // the start has none
}
