// Calls to the server. A failure is an Error with a message fit to show, and the HTTP status if there is one.

import { pressEnded } from "./update.js";

const TOKEN = "retone-token";

export function setToken(token) {
  sessionStorage.setItem(TOKEN, token.trim());
}

/** The server's messages serve the command line too, so a sentence that names one of its flags is left out. */
export function inOwnTerms(message) {
  const sentences = message.replace(/(Raise|, or lower) --tokens/, "$1 the length").split(/(?<=\.) (?=[A-Z])|; (?=[^;]* --|--)/);
  return sentences.filter((sentence, index) => !index || !/(^|\s)--[a-z]|`retone |RETONE_/.test(sentence)).join(" ");
}

export async function call(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const token = sessionStorage.getItem(TOKEN);
  if (token) headers.Authorization = `Bearer ${token}`;
  let response;
  try {
    response = await fetch(`v1/${route}`, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal });
  } catch (error) {
    throw signal?.aborted ? error : Object.assign(new Error("The server does not answer. Is retone serve still running?"), { unanswered: true });
  }
  const reply = await (!response.ok ? response.json().catch(() => ({})) : route === "export" ? response.blob() : response.json());
  await pressEnded();
  signal?.throwIfAborted();
  if (response.ok) return reply;
  const message = inOwnTerms(reply.detail ?? `The server failed with status ${response.status}. Its log has the cause.`);
  throw Object.assign(new Error(message), { status: response.status });
}

/** Throws unless `text` fits. Nothing is ever cut to fit. */
export function checkLength(text, limit, what) {
  const length = Array.from(text).length;
  if (length > limit) throw new Error(`${what} has ${length.toLocaleString()} characters, and the limit is ${limit.toLocaleString()}. Shorten it.`);
}
