// A line that says which model the server is downloading or loading.

import { call } from "./api.js";

const MILLISECONDS = 1000;

/** It asks at first, and after that only while a model loads or a view is waiting. */
export async function watchActivity(wanted = true) {
  const line = document.getElementById("activity");
  if (wanted || document.querySelector("[aria-busy=true]")) {
    const { loading, downloaded } = await call("activity").catch(() => ({}));
    line.hidden = !loading;
    line.textContent = downloaded
      ? `Downloading ${loading}: ${Math.round(downloaded / 1e6).toLocaleString()} MB so far. This is needed only once.`
      : `Getting ${loading} ready.`;
  }
  setTimeout(() => watchActivity(!line.hidden || performance.now() < 10 * MILLISECONDS), MILLISECONDS);
}
