// The rewrite that the user is working on: the chosen alternative, less the edits that were undone.

import { call } from "./api.js";
import { applyEdits } from "./text.js";

export class Draft {
  #scoring;

  constructor(results, aim) {
    this.results = results;
    this.aim = aim;
    this.choose(results[0]);
  }

  choose(result) {
    this.#scoring?.abort();
    this.result = result;
    this.undone = new Set();
    this.score = { probability: result.probability_after, met: result.aims[0].met };
  }

  get edits() {
    return this.result.edits.filter((edit) => !this.undone.has(edit));
  }

  get output() {
    return applyEdits(this.result.text, this.edits);
  }

  /** Undo or redo an edit. `score` is null until the classifier has read the new text, or holds an `error`. */
  async toggle(edit) {
    this.#scoring?.abort();
    const { signal } = (this.#scoring = new AbortController());
    if (!this.undone.delete(edit)) this.undone.add(edit);
    this.score = null;
    try {
      const { results } = await call("transfer", { texts: [this.output], ...this.aim, max_edits: 0 }, signal);
      this.score = { probability: results[0].probability_before, met: results[0].aims[0].met };
    } catch (error) {
      if (!signal.aborted) this.score = { error: error.message };
    }
  }
}
