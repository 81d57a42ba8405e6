// The one owner of the page's state. Views read it, change it only through this module, and are drawn from it.
// It is kept for the tab, so it outlasts a reload and goes when the tab closes.

const KEY = "retone-state-2";
const MOST_STEPS = 100; // that can be undone
const NO_STEPS = { past: [], future: [] };
const FRESH = {
  rewrite: {
    form: {},
    review: null, // see review.js
    typed: null, // the typed text's review, while a file is open
    answers: {}, // what the server said of each paragraph. Undo leaves these, so it never loses a reply
    refusals: {}, // for a set of edits to a row, those that its file cannot hold
    uploads: {}, // each file's bytes, in Base64
    resumes: false, // a run is under way, so a reload starts it again
    ...NO_STEPS,
  },
  continue: { form: {}, seed: 0, written: null, ...NO_STEPS },
  sampler: { form: {}, traced: null, ...NO_STEPS },
};
const watchers = { rewrite: [], continue: [], sampler: [] };

export const state = { ...FRESH, ...JSON.parse(sessionStorage.getItem(KEY)) };

/** `draw` runs now, and after each change to the view's state. */
export function watch(view, draw) {
  watchers[view].push(draw);
  draw();
}

export function change(view, changes) {
  state[view] = { ...state[view], ...changes };
  for (const draw of watchers[view]) draw();
}

/** A change that can be undone. `label` completes "Undo …". */
export function act(view, label, changes) {
  const before = valuesOf(view, changes);
  if (same(before, changes)) return;
  change(view, { ...changes, past: [...state[view].past, { label, values: before }].slice(-MOST_STEPS), future: [] });
}

export const undo = (view) => travel(view, "past", "future");
export const redo = (view) => travel(view, "future", "past");

export function same(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

function travel(view, from, to) {
  const step = state[view][from].at(-1);
  if (!step) return undefined;
  const back = { label: step.label, values: valuesOf(view, step.values) };
  change(view, { ...step.values, [from]: state[view][from].slice(0, -1), [to]: [...state[view][to], back] });
  return step.label;
}

function valuesOf(view, like) {
  return Object.fromEntries(Object.keys(like).map((key) => [key, state[view][key]]));
}

addEventListener("beforeunload", (event) => save() || event.preventDefault());
addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save);

function save() {
  for (const rewrite of smallerAndSmaller(state.rewrite)) {
    try {
      sessionStorage.setItem(KEY, JSON.stringify({ ...state, rewrite }));
      return true;
    } catch {
      // A browser keeps only a few megabytes.
    }
  }
  return false;
}

/** What only Undo needs goes first, and then the open file's bytes. */
function* smallerAndSmaller(whole) {
  yield whole;
  const { review, typed, answers, uploads } = whole;
  const texts = [review, typed].flatMap((one) => one?.rows ?? []).map(({ text }) => text).join("\n");
  const current = (own) => Object.fromEntries(Object.entries(own).filter(([key]) => texts.includes(JSON.parse(key)[0])));
  const id = review?.file?.id;
  const needed = {
    ...whole,
    ...NO_STEPS,
    answers: Object.fromEntries(Object.entries(answers).map(([settings, own]) => [settings, current(own)])),
    uploads: id in uploads ? { [id]: uploads[id] } : {},
  };
  yield needed;
  yield { ...needed, uploads: {} };
}
