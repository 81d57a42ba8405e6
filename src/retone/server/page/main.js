// Starting the page: the token if one is needed, then the view that the address names.

import { watchActivity } from "./activity.js";
import { call, setToken } from "./api.js";
import { ContinueView } from "./continue.js";
import { Outcome } from "./outcome.js";
import { RewriteView } from "./rewrite.js";
import { SamplerView } from "./sampler.js";

const VIEWS = { rewrite: RewriteView, continue: ContinueView, sampler: SamplerView };
const section = (name) => document.querySelector(`[data-view=${name}]`);

const start = new Outcome(document.getElementById("start"), () => location.reload());
start.run("Connecting", async (signal) => {
  const server = await describeServer(signal);
  for (const [name, View] of Object.entries(VIEWS)) new View(section(name), server);
  start.node.hidden = true;
  addEventListener("hashchange", showView);
  showView();
  watchActivity();
  return "Ready";
});

async function describeServer(signal) {
  for (let refused = false; ; refused = true) {
    try {
      return await call("styles", undefined, signal);
    } catch (error) {
      if (error.status !== 401) throw error;
      setToken(await askForToken(refused));
    }
  }
}

async function askForToken(refused) {
  const form = document.getElementById("sign-in");
  form.querySelector(".notice").hidden = !refused;
  [form.hidden, start.node.hidden] = [false, true];
  form.elements.token.focus();
  form.elements.token.select();
  await new Promise((resolve) => form.addEventListener("submit", (event) => resolve(event.preventDefault()), { once: true }));
  [form.hidden, start.node.hidden] = [true, false];
  return form.elements.token.value;
}

function showView() {
  const wanted = location.hash.slice(1);
  const current = Object.hasOwn(VIEWS, wanted) ? wanted : "rewrite";
  for (const name of Object.keys(VIEWS)) {
    section(name).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).setAttribute("aria-current", name === current && "page");
  }
}
