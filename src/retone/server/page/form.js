// What the three views' forms share: their place in the state, the choice of style, readouts, examples and shortcuts.

import { checkLength } from "./api.js";
import { el } from "./dom.js";
import { change, state } from "./store.js";

const MOST_PILLS = 8;
const DESCRIBED = "described";

export class Form {
  /** `submit()` is called when it is sent, and `changed()` whenever a field changes. */
  constructor(view, server, submit, changed = () => {}) {
    this.server = server;
    this.node = view.querySelector("form");
    this.fields = this.node.elements;
    this.aims = aimsOf(server);
    const [name, example] = [view.dataset.view, view.querySelector(".example")];
    const input = el("input", { type: "text", name: "describe", placeholder: "warm and encouraging" });
    const description = el("label", { class: "field" }, "Describe the style", input);
    this.node.querySelector(".aim").append(aimChoice(this.aims), description);

    const noted = () => {
      const values = Object.fromEntries(new FormData(this.node));
      change(name, { form: values });
      description.hidden = values.aim !== DESCRIBED;
      example.hidden = this.aim.to?.toLowerCase() !== "positive"; // the examples are reviews
      for (const output of this.node.querySelectorAll("output")) {
        output.value = `${document.getElementById(output.htmlFor.value).value} ${output.dataset.unit ?? ""}`;
      }
      changed(this);
    };
    this.#restore(state[name].form);
    noted();
    this.node.addEventListener("input", noted);
    this.node.addEventListener("submit", (event) => {
      event.preventDefault();
      submit();
    });
    view.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.send();
    });
    example.addEventListener("click", () => {
      this.fields.text.value = example.dataset.text;
      noted();
      this.send();
    });
  }

  get aim() {
    return this.aims.find(({ key }) => key === this.fields.aim.value);
  }

  /** The aim as a request's fields. Throws if a description is wanting. */
  asked() {
    const { key, style, to } = this.aim;
    if (key !== DESCRIBED) return { style, to };
    const describe = this.fields.describe.value.trim();
    if (!describe) throw new Error("Describe the style in a few words, or pick one.");
    checkLength(describe, this.server.limits.description_characters, "The description");
    return { describe };
  }

  send() {
    this.node.requestSubmit();
  }

  #restore(values) {
    if (!this.aims.some(({ key }) => key === values.aim)) values = { ...values, aim: this.fields.aim.value };
    for (const field of "text" in values ? this.fields : []) {
      if (field.type === "checkbox") field.checked = field.name in values;
      else if (field.type === "radio") field.checked = field.value === values[field.name];
      else if (field.name in values) field.value = values[field.name];
    }
  }
}

export function spoken(target) {
  return target.replace(/^not:/, "not ");
}

function aimsOf({ styles, describes }) {
  const all = styles.flatMap(({ name, targets, tone }) => targets.map((to) => ({ key: `${name}/${to}`, style: name, to, tone })));
  const label = ({ style, to }) => (all.filter((aim) => aim.to === to).length > 1 ? `${style}: ` : "") + spoken(to);
  const described = { key: DESCRIBED, label: "in my own words", tone: true };
  return [...all.map((aim) => ({ ...aim, label: label(aim) })), ...(describes ? [described] : [])];
}

function aimChoice(aims) {
  const first = aims.find(({ to }) => to?.toLowerCase() === "positive") ?? aims.findLast(({ style }) => style === aims[0].style);
  const chosen = (aim) => (aim === first ? "" : undefined);
  if (aims.length > MOST_PILLS) {
    const options = aims.map((aim) => el("option", { value: aim.key, selected: chosen(aim) }, aim.label));
    return el("label", { class: "field" }, "Style", el("select", { name: "aim" }, options));
  }
  const pills = aims.map((aim) => el("label", {}, el("input", { type: "radio", name: "aim", value: aim.key, checked: chosen(aim) }), aim.label));
  return el("fieldset", {}, el("legend", {}, "Style"), el("div", { class: "pills" }, pills));
}
