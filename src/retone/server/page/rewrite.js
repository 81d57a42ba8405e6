// The first view: it turns what the user does into changes to the review, and draws the sheet that follows from it.

import { call, checkLength } from "./api.js";
import { exported, fillIn, place, widen } from "./asking.js";
import { announce } from "./dom.js";
import { read, save, showFile, takeFiles, upload } from "./files.js";
import { Form } from "./form.js";
import { checkGlossary, glossaryOf } from "./glossary.js";
import { Outcome } from "./outcome.js";
import { released, reviewOf, runWith } from "./review.js";
import { reviewView, summary, unfinishedNote } from "./review_view.js";
import { outputOf, sheetOf } from "./sheet.js";
import { act, change, same, state, watch } from "./store.js";
import { alters } from "./text.js";
import { update } from "./update.js";

export class RewriteView {
  #widening = new Set();
  #placing = false;
  #run = null; // "starting" until its review is made, and then "filling"
  #drawn = [];
  #fileDrawn = [];

  constructor(view, server) {
    Object.assign(this, { view, limits: server.limits });
    this.form = new Form(view, server, () => this.run(true));
    this.outcome = new Outcome(view.querySelector(".outcome"), () => this.run(), "rewrite");
    this.actions = {
      act: (label, changed) => {
        act("rewrite", label, { review: changed(state.rewrite.review) });
        announce(summary(sheetOf(state.rewrite)));
      },
      run: () => this.run(),
      widen: (sentence) => this.widen(sentence),
      download: () => this.download(),
      choose: takeFiles(view, server.suffixes, (files) => this.open(files)),
      close: () => this.close(),
      reread: (label, file) => this.reread(label, file),
    };
    this.form.fields.strength.addEventListener("change", () => state.rewrite.review?.settings && this.run());
    view.querySelector("details").open = this.settings.glossary.length > 0;
    watch("rewrite", () => this.draw());
    if (state.rewrite.resumes) this.run();
  }

  /** The form's settings, as a request's fields. */
  get settings() {
    const { aims, fields } = this.form;
    return { ...aims.fields, ...(aims.chosen.tone ? {} : { strength: fields.strength.valueAsNumber }), glossary: glossaryOf(fields.glossary.value) };
  }

  draw() {
    const [{ review }, running] = [state.rewrite, this.#run !== null];
    const sheet = sheetOf(state.rewrite);
    const stale = Boolean(review?.settings) && !(same(review.settings, this.settings) && (review.file || review.rows[0].text === this.form.fields.text.value));
    this.view.querySelector(".strength").hidden = this.form.aims.chosen.tone;
    this.outcome.showing(Boolean(review), stale && this.#run !== "starting");
    if (!same(this.#fileDrawn, (this.#fileDrawn = [review?.file]))) showFile(this.form, review, this.actions);
    const drawn = [sheet, stale, running, this.#widening.size, state.rewrite.uploads];
    if (drawn.every((value, index) => value === this.#drawn[index])) return;
    this.#drawn = drawn;
    update(this.outcome.content, sheet ? reviewView(sheet, { stale, running, widening: this.#widening }, this.actions) : []);
    if (!this.#placing && sheet?.rows.some(({ unchecked }) => unchecked)) {
      this.#placing = true;
      this.outcome.aside(null, () => place().finally(() => (this.#placing = false)));
    }
  }

  /** `reveal` scrolls to the result, which is wanted only when the form is sent. */
  run(reveal = false) {
    const work = async (signal) => {
      const [file, text, settings] = [state.rewrite.review?.file ?? null, this.form.fields.text.value, this.settings];
      this.form.aims.check();
      checkGlossary(settings.glossary, this.limits.glossary_entries);
      if (!file && !text.trim()) throw new Error("Type or paste a text, or open a file.");
      if (!file) checkLength(text, this.limits.characters, "The text");
      this.#run = "starting";
      change("rewrite", { resumes: true });
      const reply = await this.#cut(settings, file ? { file: upload(file) } : { text }, signal);
      if (!same(file, state.rewrite.review?.file ?? null)) return ""; // the user has turned to another file or column
      this.#run = "filling";
      act("rewrite", "the rewrite", { review: runWith(reviewOf(reply, file, withNewLocksFreed()), settings) });
      await fillIn(this.limits, signal);
      return state.rewrite.review ? summary(sheetOf(state.rewrite)) : "";
    };
    this.outcome.run("Rewriting", work, (failure) => {
      this.#run = null;
      change("rewrite", { resumes: Boolean(failure?.unanswered) }); // as a reload begins, some browsers fail every request
    });
    if (reveal) this.outcome.reveal();
  }

  /** A file is shown before it is rewritten, and one that cannot be read changes nothing. */
  open([first, ...others]) {
    this.outcome.aside("Opening", async () => {
      const { data, ...file } = await read(first, this.limits.file_bytes);
      const reply = state.rewrite.review?.file?.id === file.id ? null : await this.#cut(null, { file: upload({ ...file, data }) });
      change("rewrite", { uploads: { ...state.rewrite.uploads, [file.id]: data } });
      if (reply) {
        const { review, typed } = state.rewrite;
        this.outcome.stop();
        act("rewrite", `opening ${file.name}`, { review: reviewOf(reply, file), typed: review?.file ? typed : review });
      }
      if (others.length) throw new Error(`${file.name} is open. One file is reviewed at a time, so ${others.map(({ name }) => name).join(", ")} ${others.length > 1 ? "were" : "was"} not opened.`);
      return `${file.name} is open.`;
    });
  }

  close() {
    this.outcome.stop();
    act("rewrite", `closing ${state.rewrite.review.file.name}`, { review: state.rewrite.typed });
  }

  /** Read the open file again, with other columns or another header. */
  reread(label, file) {
    this.outcome.aside("Opening", async () => {
      try {
        const reply = await this.#cut(state.rewrite.review.settings, { file: upload(file) });
        const { review } = state.rewrite;
        if (review?.file?.id === file.id) act("rewrite", label, { review: reviewOf(reply, file, review) });
      } finally {
        showFile(this.form, state.rewrite.review, this.actions);
      }
    });
  }

  widen(sentence) {
    this.#widening.add(sentence.key);
    this.draw();
    this.outcome.aside(null, async () => {
      try {
        await widen(sentence);
        const found = sheetOf(state.rewrite)?.sentences.find(({ key }) => key === sentence.key);
        return found?.offers?.length > 1 ? `${found.offers.length} wordings.` : "No other wording was found.";
      } finally {
        this.#widening.delete(sentence.key);
        this.draw();
      }
    });
  }

  download() {
    this.outcome.aside("Preparing the download", async () => {
      await place();
      const sheet = sheetOf(state.rewrite);
      const { file, settings } = sheet.review;
      save(file ? await exported(sheet) : new Blob([outputOf(sheet)]), file?.name ?? "text.txt");
      return `Downloaded. ${settings && sheet.waiting.length ? unfinishedNote(sheet) : ""}`;
    });
  }

  /** Cut a text or a file into paragraphs. Only headings depend on the style, so any will do until one is chosen. */
  #cut(settings, source, signal) {
    const { style, to, describe } = settings ?? this.form.aims.served[0];
    return call("parts", { style, to, describe, ...source }, signal);
  }
}

/** The review, in which each sentence that a new lock has spoilt may take the wording that the next run finds. */
function withNewLocksFreed() {
  const sheet = sheetOf(state.rewrite);
  if (!sheet) return null;
  const isNew = (lock) => !sheet.review.kept.some((kept) => same(kept, lock));
  const isSpoilt = ({ row, groups }) => {
    const { text, locks } = sheet.rows[row];
    return locks.filter(isNew).some((lock) => groups.some(({ edits }) => edits.some((edit) => alters(text, edit, lock))));
  };
  return released(sheet.review, sheet.sentences.filter(isSpoilt));
}
