// What the three views' forms share: the choice of style and target, sliders' readouts, examples and shortcuts.

import { el } from "./dom.js";

const MOST_PILLS = 6;

/** Calls `submit({ text, style, to })` when the view's form is sent, and returns the form. */
export function setUpForm(view, styles, submit) {
  const form = view.querySelector("form");
  const fields = form.elements;
  const example = view.querySelector(".example");
  const targets = el("div", { class: "field" });

  function showTargets() {
    const style = styles.find(({ name }) => name === fields.style.value);
    const positive = style.targets.find((target) => target.toLowerCase() === "positive");
    targets.replaceChildren(targetChoice(style.targets, positive ?? style.targets.at(-1)));
    example.hidden = !positive; // the examples are reviews
  }

  const names = styles.map(({ name }) => el("option", { value: name }, name));
  const choice = el("label", { class: "field" }, "Style", el("select", { name: "style", onchange: showTargets }, names));
  choice.hidden = styles.length === 1;
  form.querySelector(".aim").append(choice, targets);
  showTargets();
  form.querySelectorAll("output").forEach(followSlider);

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit({ text: fields.text.value, style: fields.style.value, to: fields.to.value });
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  example.addEventListener("click", () => {
    fields.text.value = example.dataset.text;
    form.requestSubmit();
  });
  return form;
}

export function spoken(target) {
  return target.replace(/^not:/, "not ");
}

function targetChoice(targets, first) {
  if (targets.length > MOST_PILLS) {
    const options = targets.map((to) => el("option", { value: to, selected: to === first ? "" : undefined }, spoken(to)));
    return el("label", { class: "field" }, "Target", el("select", { name: "to" }, options));
  }
  const radio = (to) => el("input", { type: "radio", name: "to", value: to, checked: to === first ? "" : undefined });
  const pills = targets.map((to) => el("label", {}, radio(to), spoken(to)));
  return el("fieldset", {}, el("legend", {}, "Target"), el("div", { class: "pills" }, pills));
}

function followSlider(output) {
  const slider = document.getElementById(output.htmlFor.value);
  const show = () => (output.value = `${slider.value} ${output.dataset.unit ?? ""}`);
  slider.addEventListener("input", show);
  show();
}
