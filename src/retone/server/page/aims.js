// The choice of style: the server's, one described in the user's own words, and those that the user has saved by name.

import { checkLength } from "./api.js";
import { announce, button, el, flag } from "./dom.js";
import { update } from "./update.js";

const MOST_PILLS = 12;
const DESCRIBED = "described";
const SAVED = "retone-styles"; // in the browser's lasting storage, as pairs of a name and a description

export function spoken(target) {
  return target.replace(/^not:/, "not ");
}

export class Aims {
  #removed = null; // the saved style that was just removed, until it is put back or another is chosen

  /** `values` are the form's, as last noted. `changed()` is called when saving or removing a style changes the choice. */
  constructor(node, server, values, changed) {
    Object.assign(this, { server, changed });
    const all = server.styles.flatMap(({ name, targets, tone }) => targets.map((to) => ({ key: `${name}/${to}`, style: name, to, tone })));
    const label = ({ style, to }) => (all.filter((aim) => aim.to === to).length > 1 ? `${style}: ` : "") + spoken(to);
    this.served = all.map((aim) => ({ ...aim, label: label(aim) }));
    const usual = node.dataset.usual.split(" ").map((to) => all.find((aim) => aim.to.toLowerCase() === to)).find(Boolean);
    this.usual = (usual ?? all.findLast(({ style }) => style === all[0].style)).key;
    this.key = values.aim;

    this.choice = el("div");
    this.description = el("input", { type: "text", name: "describe", placeholder: "warm and encouraging" });
    const onkeydown = (event) => {
      if (event.key !== "Enter" || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#save();
    };
    this.name = el("input", { type: "text", maxlength: 40, placeholder: "Its name", "aria-label": "The style's name", onkeydown });
    const saving = el("div", { class: "beside" }, this.name, button("Save style", () => this.#save()));
    this.describing = el("div", { class: "field" }, el("label", { class: "field" }, "Describe the style", this.description), saving);
    this.about = el("div", { class: "beside" });
    this.problem = el("p", { class: "notice", role: "alert", hidden: "" });
    node.append(this.choice, this.describing, this.about, this.problem);
    node.addEventListener("input", ({ target }) => {
      if (target.name === "aim") [this.key, this.#removed] = [target.value, null];
      this.#draw();
    });
    for (const kind of ["storage", "hashchange"]) addEventListener(kind, () => this.#choose(this.key)); // another tab or view may have saved one
    this.#draw();
  }

  get chosen() {
    const all = this.#all();
    return all.find(({ key }) => key === this.key) ?? all.find(({ key }) => key === this.usual);
  }

  /** The aim as a request's fields. */
  get fields() {
    const { style, to, describe = this.description.value.trim() } = this.chosen;
    return to === undefined ? { describe } : { style, to };
  }

  /** Throws if a description is wanting or too long. */
  check() {
    const { describe } = this.fields;
    if (describe === "") throw new Error("Describe the style in a few words, or pick one.");
    checkLength(describe ?? "", this.server.limits.description_characters, "The description");
  }

  #all() {
    if (!this.server.describes) return this.served;
    const own = [...savedStyles()].map(([name, describe]) => ({ key: `saved ${name}`, label: name, describe, tone: true }));
    return [...this.served, ...own, { key: DESCRIBED, label: "in my own words", tone: true }];
  }

  #save() {
    const [name, { describe }] = [this.name.value.trim(), this.fields];
    try {
      this.check();
      if (!name) throw new Error("Give the style a name.");
      if (this.#all().some(({ label }) => label.toLowerCase() === name.toLowerCase())) throw new Error(`There is already a style called “${name}”. Choose another name.`);
      this.#add({ label: name, describe });
      this.name.value = "";
    } catch (error) {
      Object.assign(this.problem, { hidden: false, textContent: error.message });
    }
  }

  #add({ label, describe }) {
    localStorage.setItem(SAVED, JSON.stringify([...savedStyles().set(label, describe)]));
    this.#removed = null;
    this.#choose(`saved ${label}`);
    this.choice.querySelector("select, :checked").focus();
    announce(`Saved ${label}.`);
  }

  #remove(aim) {
    localStorage.setItem(SAVED, JSON.stringify([...savedStyles()].filter(([name]) => name !== aim.label)));
    this.#removed = aim;
    this.#choose(this.usual);
  }

  #choose(key) {
    this.key = key;
    this.#draw();
    this.changed();
  }

  #draw() {
    const [all, chosen, removed] = [this.#all(), this.chosen, this.#removed];
    if (this.served.length > MOST_PILLS) {
      update(this.choice, el("label", { class: "field" }, "Style", el("select", { name: "aim" }, all.map(({ key, label }) => el("option", { value: key }, label)))));
      this.choice.querySelector("select").value = chosen.key;
    } else {
      const pill = ({ key, label }) => el("label", { "data-key": key }, el("input", { type: "radio", name: "aim", value: key, checked: flag(key === chosen.key) }), label);
      update(this.choice, el("fieldset", {}, el("legend", {}, "Style"), el("div", { class: "pills" }, all.map(pill))));
    }
    const line = (text, label, onclick) => [el("span", { class: "hint" }, text), button(label, onclick)];
    if (removed) update(this.about, line(`Removed “${removed.label}”.`, "Put it back", () => this.#add(removed)));
    else update(this.about, chosen.describe ? line(`“${chosen.describe}”`, "Remove style", () => this.#remove(chosen)) : []);
    this.describing.hidden = chosen.key !== DESCRIBED;
    this.problem.hidden = true;
  }
}

function savedStyles() {
  return new Map(JSON.parse(localStorage.getItem(SAVED)));
}
