// The one owner of the page's state. Views read it, change it only through `change`, and are drawn from it.
// It is kept for the tab, so it outlasts a reload and goes when the tab closes.

const KEY = "retone-state-1";
const FRESH = {
  rewrite: { form: {}, file: null, review: null, typed: null }, // `typed` is the text's review while a file is open
  continue: { form: {}, seed: 0, results: null },
  sampler: { form: {}, traced: null },
};
const watchers = {};

export const state = { ...FRESH, ...JSON.parse(sessionStorage.getItem(KEY)) };

/** `draw` runs now, and after each change to more than the view's form. */
export function watch(view, draw) {
  (watchers[view] = draw)();
}

export function change(view, changes) {
  state[view] = { ...state[view], ...changes };
  if (Object.keys(changes).some((key) => key !== "form")) watchers[view]?.();
}

addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save);

function save() {
  const { file } = state.rewrite;
  const smaller = { ...state, rewrite: { ...state.rewrite, file: file && { ...file, data: null } } };
  for (const kept of [state, smaller]) {
    try {
      return sessionStorage.setItem(KEY, JSON.stringify(kept));
    } catch {
      // A browser keeps only a few megabytes, which a file may be over.
    }
  }
}
