// The first view: rewrite a text or a file a few parts at a time, and hand back what the user accepts.

import { call, checkLength } from "./api.js";
import { announce, plural } from "./dom.js";
import { save, showFile, takeFiles, upload } from "./files.js";
import { Form } from "./form.js";
import { Outcome } from "./outcome.js";
import { editedRows, reviewOf, withPart } from "./review.js";
import { drawReview } from "./review_view.js";
import { change, state, watch } from "./store.js";

const ALTERNATIVES = 4;
const MOST_AT_ONCE = 4; // parts; the first come one by one, so that something shows soon

export class RewriteView {
  constructor(view, server) {
    this.limits = server.limits;
    const showStrength = (form) => (view.querySelector(".strength").hidden = form.aim.tone);
    const form = (this.form = new Form(view, server, () => this.run(), showStrength));
    const outcome = (this.outcome = new Outcome(view.querySelector(".outcome"), () => form.send()));
    const empty = [...outcome.content.children];
    const actions = {
      set: (review) => change("rewrite", { review }),
      run: () => form.send(),
      widen: (index) => this.widen(index),
      download: () => this.download(),
    };
    const choose = takeFiles(view, server.suffixes, (read) => this.open(read));
    form.fields.strength.addEventListener("change", () => state.rewrite.review?.settings && form.send());
    watch("rewrite", () => {
      const { file, review } = state.rewrite;
      showFile(form, file, review, choose, (file) => this.setFile(file));
      if (review) drawReview(outcome.content, review, actions);
      else outcome.content.replaceChildren(...empty);
    });
  }

  /** A file is shown before it is rewritten, and one that cannot be read changes nothing. */
  open(read) {
    this.outcome.run("Opening", async (signal) => {
      const file = await read(this.limits.file_bytes);
      const { file: old, review, typed } = state.rewrite;
      if (old?.name === file.name && !old.data && old.size === file.size) {
        change("rewrite", { file: { ...old, ...file } }); // it was too large to outlast a reload
      } else {
        const [{ style, to }] = this.form.aims;
        const cut = await call("parts", { style, to, file: upload(file) }, signal);
        change("rewrite", { file, review: reviewOf(cut, null, file.name), typed: old ? typed : review });
      }
      return `${file.name} is open.`;
    }, false);
  }

  setFile(file) {
    this.outcome.stop();
    change("rewrite", { file, review: file ? null : state.rewrite.typed });
    if (file) this.form.send();
  }

  run() {
    this.outcome.run("Rewriting", async (signal) => {
      const [{ file }, text, aim] = [state.rewrite, this.form.fields.text.value, this.form.asked()];
      if (!file && !text.trim()) throw new Error("Type or paste a text, or open a file.");
      if (!file) checkLength(text, this.limits.characters, "The text");
      const cut = await call("parts", { ...aim, ...(file ? { file: upload(file) } : { text }) }, signal);
      const settings = this.form.aim.tone ? aim : { ...aim, strength: this.form.fields.strength.valueAsNumber };
      change("rewrite", { review: reviewOf(cut, settings, file?.name ?? null, state.rewrite.review) });
      for (let round = 1; ; round++) {
        const waiting = state.rewrite.review.parts.flatMap((part, index) => (part.results ? [] : [index]));
        if (!waiting.length) break;
        await this.ask(waiting.slice(0, Math.min(Math.ceil(round / 2), MOST_AT_ONCE)), 1, signal);
      }
      return `Done. ${plural(editedRows(state.rewrite.review).flatMap((row) => row.edits).length, "edit")}.`;
    });
  }

  async ask(indices, samples, signal) {
    const { parts, settings } = state.rewrite.review;
    const spans = indices.flatMap((index, row) => parts[index].keep.map((span) => ({ ...span, row })));
    if (spans.length > this.limits.list_entries) throw new Error("Too many words are locked. Unlock some.");
    const body = { texts: indices.map((index) => parts[index].text), ...settings, samples, keep_spans: spans, parts: true, on_fail: "best" };
    const { results } = await call("transfer", body, signal);
    let { review } = state.rewrite;
    indices.forEach((index, row) => {
      const known = review.parts[index].results ?? [];
      const fresh = results.filter((result) => result.row === row && !known.some(({ output }) => output === result.output));
      review = withPart(review, index, { results: [...known, ...fresh], widened: samples > 1 });
    });
    change("rewrite", { review });
  }

  widen(index) {
    this.outcome.run("Looking for other wordings", async (signal) => {
      await this.ask([index], ALTERNATIVES, signal);
      return plural(state.rewrite.review.parts[index].results.length, "wording");
    });
  }

  async download() {
    const { file, review } = state.rewrite;
    const rows = editedRows(review);
    if (!file) return save(new Blob([rows[0].output]), "text.txt");
    const edits = rows.flatMap((row) => row.edits).map(({ row, start, end, new: text }) => ({ row, start, end, new: text }));
    try {
      save(await call("export", { file: upload({ ...file, column: review.column }), edits }), file.name);
      announce("Downloaded.");
    } catch (error) {
      this.outcome.run("Downloading", () => Promise.reject(error), false);
    }
  }
}
