// What the three views' forms share: their place in the state, the choice of style, readouts, examples and shortcuts.

import { Aims } from "./aims.js";
import { change, state } from "./store.js";

const EXAMPLES = {
  rewrite: {
    positive: "The soup was cold and the waiter was rude. We paid by card.",
    negative: "The soup was delicious and the waiter was kind. We paid by card.",
    "non-toxic": "Only an idiot would merge this crap. The tests fail on Windows.",
    polite: "You sent the wrong file AGAIN. It's due on Friday. Fix it now.",
    formal: "hey, we're gonna be kinda late with the report, sorry",
    informal: "I regret to inform you that the meeting has been postponed.",
    simple: "Applicants are required to furnish documentation prior to commencement.",
    concise: "At this point in time, we are not in a position to be able to confirm the date.",
  },
  continue: { positive: "The movie", negative: "The movie" },
  sampler: { positive: "The soup was cold and bland.", polite: "Send me the damn file right now." },
};

export class Form {
  /** `submit()` is called when it is sent. */
  constructor(view, server, submit) {
    const [name, example] = [view.dataset.view, view.querySelector(".example")];
    this.node = view.querySelector("form");
    this.fields = this.node.elements;
    const exampleText = () => EXAMPLES[name][this.aims.chosen.to?.toLowerCase()];
    const noted = () => {
      example.hidden = !exampleText() || this.fields.text.value.trim() !== ""; // it never overwrites the user's text
      for (const output of this.node.querySelectorAll("output")) {
        output.value = `${document.getElementById(output.htmlFor.value).value} ${output.dataset.unit ?? ""}`;
      }
      change(name, { form: Object.fromEntries(new FormData(this.node)) });
    };
    this.aims = new Aims(this.node.querySelector(".aim"), server, state[name].form, noted);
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
      this.fields.text.value = exampleText();
      this.fields.text.focus({ preventScroll: true });
      noted();
      this.send();
    });
  }

  send() {
    this.node.requestSubmit();
  }

  #restore(values) {
    for (const field of "text" in values ? this.fields : []) {
      if (field.type === "checkbox") field.checked = field.name in values;
      else if (field.name !== "aim" && field.name in values) field.value = values[field.name];
    }
  }
}
